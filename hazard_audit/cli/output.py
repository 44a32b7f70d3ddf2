"""Results go to stdout or a file; warnings go to stderr."""

import sys
from pathlib import Path

from hazard_audit.common.escape import terminal
from hazard_audit.common.files import write_atomically
from hazard_audit.common.inputs import require_replaceable


def emit(text: str, output: Path | None = None) -> None:
    if text and not text.endswith("\n"):
        text += "\n"
    if output is None or str(output) == "-":
        sys.stdout.write(text)
        sys.stdout.flush()
    else:
        require_replaceable(output)
        write_atomically(output, text)


def warn(message: str) -> None:
    print(f"warning: {terminal(message)}", file=sys.stderr)


def print_error(message: str) -> None:
    print("error: " + "\n  | ".join(terminal(line) for line in message.split("\n")), file=sys.stderr)
