from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from hazard_audit.review.identity import Identity, fingerprints
from hazard_audit.review.matching import match

ONE = Identity("a.h", "f", "wh", "WH-MAD", "LATENCY-HAZARD", "TTI_SFPMAD(3)", "TTI_SFPSTORE(3)", missing=1)
identities = st.lists(
    st.builds(
        replace,
        st.just(ONE),
        path=st.sampled_from(["a.h", "b.h"]),
        function=st.sampled_from("fg"),
        arch=st.sampled_from(["wh", "bh"]),
        missing=st.integers(1, 2),
        conditional=st.booleans(),
        occurrence=st.sampled_from([(1, 1), (1, 2), (2, 2)]),
    ),
    max_size=12,
)


def is_old(earlier, current):
    return bool(match([earlier], [current], lambda old: True))


def test_a_hazard_that_got_worse_is_new_and_one_that_got_better_is_not():
    wider, conditional = replace(ONE, missing=2), replace(ONE, conditional=True)
    assert (is_old(ONE, wider), is_old(conditional, ONE)) == (False, False)
    assert (is_old(wider, ONE), is_old(ONE, conditional)) == (True, True)


@given(identities, st.randoms())
def test_the_same_findings_in_any_order_are_all_old(earlier, random):
    current = random.sample(earlier, len(earlier))
    assert len(match(earlier, current, lambda old: True)) == len(current)
    assert len(set(fingerprints(current))) == len(current)


@given(identities, identities, st.booleans())
def test_an_earlier_finding_covers_one_finding_on_its_architecture(earlier, current, stays):
    pairs = match(earlier, current, lambda old: stays, lambda new: stays)
    assert len(set(pairs.values())) == len(pairs)
    assert all(current[new].arch == earlier[old].arch for new, old in pairs.items())


def test_fingerprints_do_not_change_between_releases():
    """Posted reviews and uploaded SARIF hold them."""
    assert fingerprints([ONE]) == ["636b5210e6b2357c"]
