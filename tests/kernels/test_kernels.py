"""Every kernel in this folder gets the verdicts in its comments, and no others."""

from pathlib import Path

import pytest

from tests.kernels.expectations import mismatches

FOLDER = Path(__file__).parent
KERNELS = sorted(FOLDER.rglob("*.h"))


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda path: path.relative_to(FOLDER).as_posix())
def test_kernel(kernel, tmp_path):
    wrong = mismatches(kernel.read_text(encoding="utf-8"), tmp_path)
    assert not wrong, "\n".join(wrong)
