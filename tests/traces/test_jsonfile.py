import codecs
import gzip
import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.common.errors import UserError
from hazard_audit.traces.jsonfile import WrongShapeError, decode_json, dump_json, load_json, read_json


class Sample(msgspec.Struct):
    name: str
    value: float | None = None


TEXT = '{"name": "café",\r\n "value": 1.5}'


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        TEXT.encode("latin-1"),
        codecs.BOM_UTF8 + TEXT.encode("latin-1"),
        gzip.compress(TEXT.encode("utf-16"), mtime=0),
    ],
)
def test_any_encoding_gives_the_same_value(tmp_path, data):
    (tmp_path / "a.json").write_bytes(data)
    assert load_json(tmp_path / "a.json", Sample) == Sample("café", 1.5)


@pytest.mark.parametrize("word", ["NaN", "Infinity", "-Infinity", "-nan", "inf"])
def test_numbers_that_are_not_finite_are_null_and_strings_are_untouched(word):
    data = f'{{"name": "a \\" {word}", "value": {word}}}'.encode()
    assert decode_json(data, Sample, "a.json") == Sample(f'a " {word}', None)


def test_a_file_cut_anywhere_is_called_cut_off():
    data = b'{"name": "a\\u00e9", "other": [true, null, -1.5e-3, {"x": false}], "value": 12.5}'
    for size in range(1, len(data)):
        for padding in (b"", b"\n"):
            with pytest.raises(UserError, match=r"a\.json: the JSON is cut off"):
                decode_json(data[:size] + padding, Sample, "a.json")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"name,value\n", "not a JSON file"),
        (b'{"name": "a",\n "value": 1,}', "not valid JSON: trailing comma in object at line 2"),
        (b'{"name": "a"} x', "not valid JSON: trailing characters"),
        (b'{"name": 3}', r"not a sample: Expected `str`, got `int` - at `\$.name`"),
        (b'{"other": ' + b"[" * 200_000, "the JSON is nested too deeply"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-12], "the gzip file is cut off"),
        (b"\x1f\x8b" + b"x" * 30, "damaged gzip file"),
        (TEXT.encode("utf-16")[:-1], "not valid utf-16 text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(UserError, match=rf"a\.json: {cause}"):
        load_json(tmp_path / "a.json", Sample, "a sample")


def test_json_of_another_kind_can_be_told_from_broken_json():
    with pytest.raises(WrongShapeError):
        decode_json(b"[]", Sample, "a.json")


def test_the_size_limit_holds_after_decompression(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b" " * 5000))
    assert len(read_json(tmp_path / "a.gz", limit=5000)) == 5000
    with pytest.raises(UserError, match="expands past the limit of 4,999 bytes"):
        read_json(tmp_path / "a.gz", limit=4999)


@given(st.binary(max_size=40) | st.text('{}[]",:\\0123eE.-NaInfity \n', max_size=30).map(str.encode))
def test_any_input_gives_a_value_or_a_named_error(data):
    try:
        decode_json(data, Any, "a.json")
    except UserError as error:
        assert str(error).startswith("a.json: ")


def test_reports_keep_integers_exact_and_stay_valid_json():
    value = {"id": 2**63 + 1, "ticks": np.int64(3), "ratio": float("nan"), "path": Path("caf\udce9")}
    assert json.loads(dump_json(value)) == {"id": 2**63 + 1, "ticks": 3, "ratio": None, "path": "caf\\udce9"}
