"""The quick searches give what the plain regular expressions would."""

import re

from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.source.preprocess.text_search import AnyOf, find_word

PATTERNS = (rb"\brecord\b", rb"_REPLAY\$", rb"run\w*\s*\(", rb"mops?_cfg")
FRAGMENTS = [b"record", b"_REPLAY", b"$", b"run", b"(", b"mop", b"s", b"_cfg", b" ", b"_", b"1", b"\n", b"\xe9"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map(b"".join)


@given(texts, st.sampled_from([b"record", b"run", b"s", b"_cfg"]))
def test_find_word(text, word):
    expected = re.search(rb"\b%s\b" % word, text)
    assert find_word(text, word) == (expected.start() if expected else -1)


@given(texts)
def test_any_of(text):
    found, expected = AnyOf(*PATTERNS).search(text), re.search(b"|".join(PATTERNS), text)
    assert (found and found.span()) == (expected and expected.span())
