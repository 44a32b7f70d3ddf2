"""What `--diff` prints."""

import sys
from collections.abc import Iterable

from hazard_audit.cli.output import emit
from hazard_audit.common.escape import terminal
from hazard_audit.rewrite.files import StoredFile


def print_patch(files: Iterable[StoredFile]) -> None:
    """Byte for byte, so that it applies; but a terminal gets no control characters."""
    patch = b"".join(file.diff() for file in files)
    if sys.stdout.isatty():
        emit("\n".join(terminal(line.decode(errors="replace")) for line in patch.splitlines()))
    else:
        sys.stdout.buffer.write(patch)
        sys.stdout.buffer.flush()
