import pytest

from hazard_audit.compiler.pin import find_checkout_root, read_pin
from tests.compiler.descriptions import checkout, write_files


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("sfpi_version='7.69.0'\n", "7.69.0"),
        ("sfpi_version=7.9.0", "7.9.0"),
        ('export sfpi_version="v6.12.0" # tag\n', "v6.12.0"),
        ("\ufeffsfpi_version=7.62.0-const-48400\r\nsfpi_build=1\r\n", "7.62.0-const-48400"),
        ("# sfpi_version=1.0.0\nold_sfpi_version=2.0.0\nsfpi_version=3.0.0\nsfpi_version=4.0.0;\n", "4.0.0"),
    ],
)
def test_spellings(tmp_path, text, version):
    pin = read_pin(write_files(tmp_path, {"tt_metal/sfpi-version": text}))
    assert (pin.version, pin.warnings) == (version, ())


@pytest.mark.parametrize(
    "place",
    [
        "tt_metal/sfpi-version.sh",
        "tt_metal/tt-llk/tests/sfpi-version",
        "tt_metal/third_party/tt_llk/tests/sfpi-version",
        "tt_metal/third_party/tt_llk/tests/sfpi-version.sh",
        "tests/sfpi-version",
    ],
)
def test_places(tmp_path, place):
    write_files(tmp_path, {place: "sfpi_version=7.9.0"})
    assert find_checkout_root(tmp_path / place) == tmp_path
    assert read_pin(tmp_path).path == tmp_path / place


def test_where_pins_disagree_tt_metals_wins_with_a_warning(tmp_path):
    write_files(checkout(tmp_path, "7.35.3"), {"tt_metal/third_party/tt_llk/tests/sfpi-version": "sfpi_version=7.30.0"})
    pin = read_pin(tmp_path)
    [warning] = pin.warnings
    assert pin.version == "7.35.3"
    assert "says 7.30.0; 7.35.3 wins" in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no sfpi_version"),
        ("sfpi_version=$LATEST", "not a release tag"),
        ("sfpi_version=../7", "not a release tag"),
        ("<<<<<<< HEAD\nsfpi_version=1\n=======\nsfpi_version=2\n", "merge conflict"),
        (b"\0\1", "binary"),
    ],
)
def test_a_lesser_pin_does_not_stand_in_for_an_unusable_one(tmp_path, text, cause):
    write_files(tmp_path, {"tt_metal/sfpi-version": text, "tt_metal/tt-llk/tests/sfpi-version": "sfpi_version=7.9.0"})
    pin = read_pin(tmp_path)
    assert pin.version is None
    assert cause in pin.warnings[0]


def test_the_root_of_an_llk_submodule_is_tt_metal(tmp_path):
    llk = checkout(tmp_path / "métal dir", "7.69.0") / "tt_metal/tt-llk"
    write_files(llk, {".git": "", "tt_llk_quasar/a.h": ""})
    assert find_checkout_root(llk / "tt_llk_quasar/a.h") == tmp_path / "métal dir"


def test_a_clone_that_merely_lies_in_another_checkout_is_its_own_root(tmp_path):
    clone = write_files(checkout(tmp_path, "7.69.0") / "scratch/llk", {"tt_llk_quasar/a.h": ""})
    assert find_checkout_root(clone / "tt_llk_quasar") == clone


def test_an_installed_wheel_and_a_link_into_it(tmp_path):
    wheel = checkout(tmp_path / "site/ttnn", "7.69.0")
    (tmp_path / "link").symlink_to(wheel / "tt_metal")
    assert find_checkout_root(tmp_path / "site") == find_checkout_root(tmp_path / "link") == wheel


def test_a_loose_file_has_no_root(tmp_path):
    assert find_checkout_root(write_files(tmp_path, {".git": "", "a.h": ""}) / "a.h") is None
