"""Exit codes, and the errors that reach the user as one message instead of a traceback."""

from enum import IntEnum


class ExitCode(IntEnum):
    CLEAN = 0
    FOUND = 1
    BAD_INPUT = 2
    NO_VERDICT = 3
    INTERRUPTED = 130


class UserError(Exception):
    """Bad usage or bad input. The message names the file and the cause."""

    exit_code = ExitCode.BAD_INPUT


class NoVerdictError(UserError):
    """The input is fine, but there are no compiler rules or there is nothing to audit."""

    exit_code = ExitCode.NO_VERDICT
