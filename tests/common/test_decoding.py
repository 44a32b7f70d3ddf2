"""Bytes to text: UTF-8 is never doubted, and any other reading is named."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.common import inputs
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text, decoded

WESTERN = ["name,dur\ncafé,1\n", "op,µs\nConv,12\n", "Größe;Zeit\nüber;1,5\n", "a,b\nRéseau,2\n", "“a” – 5 €\n", "é"]  # noqa: RUF001
CHINESE = [
    "op name,cycles\n矩阵乘法,12\n",
    "op\n多头自注意力矩阵乘法融合算子\n",
    "名称,时间\n卷积,12\n",
    "name\n核\n",
    "op,us\n" + "conv,1\n" * 900 + "矩阵乘法,2\n" + "conv,1\n" * 900,
]
GUESSED = [(text, "cp1252", "Windows-1252") for text in WESTERN] + [(text, "gbk", "GBK") for text in CHINESE]


@pytest.fixture(autouse=True)
def nothing_read_yet():
    inputs.reset()


@pytest.mark.parametrize(("text", "encoding", "name"), GUESSED, ids=range(len(GUESSED)))
def test_a_guess_is_right_and_named(text, encoding, name):
    assert decode_text(text.encode(encoding), "a.csv") == text
    (warning,) = inputs.guess_warnings()
    assert warning.startswith(f"a.csv: not UTF-8, so it was read as {name};")


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")), st.sampled_from(["8", "8-sig", "16", "32"])
)
def test_unicode_is_read_exactly_and_in_silence(text, form):
    assert decode_text(text.encode(f"utf-{form}"), "a.h") == text
    assert not inputs.guess_warnings()


@given(st.binary().map(lambda data: b"// " + data))
def test_any_bytes_come_back_as_they_were(data):
    reading = decoded(data)
    assert str(reading).encode(reading.encoding) == data


@pytest.mark.parametrize("data", [b"a\0b", "text".encode("utf-16-le"), "text".encode("utf-16")[:-1]])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(UserError, match=r"^a\.csv: a binary file, or UTF-16"):
        decode_text(data, "a.csv")
