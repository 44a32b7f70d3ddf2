"""The `hazard-audit` command: loads one subcommand on demand and turns errors into exit codes."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import click

from hazard_audit import __version__
from hazard_audit.cli.output import print_error, warn
from hazard_audit.common import inputs
from hazard_audit.common.errors import ExitCode, UserError

# Listed here so that `--help` imports none of them. Each module defines `command`.
COMMANDS = {
    "check": "Audit a checkout, folders, files or a compute kernel.",
    "table": "Write the per-architecture verdict table.",
    "pr": "Audit a GitHub pull request.",
    "fix": "Insert the missing NOPs and waits.",
    "cycles": "Count the cycles of each function, loop and replay.",
    "optimize": "Reorder instructions to save cycles.",
    "lsp": "Run the language server, for an editor.",
    "rules": "Show the rules derived from the pinned compiler.",
    "explain": "Show the trigger, fix and evidence of one rule.",
    "swimlane": "Find where a PyPTO run's time went.",
    "ascend": "Find why an Ascend kernel's main pipe is idle.",
    "htp": "Report and compare Qualcomm HTP cycle counts.",
}
_CLOSED_PIPE = 141
_TRACEBACK_SWITCH = "HAZARD_AUDIT_TRACEBACK"


class _Terminated(BaseException):
    """Unwinds the stack, so that temporary files are removed."""

    def __init__(self, number: int) -> None:
        self.number = number


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"hazard_audit.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_codes(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes(ctx), _naming_guesses():
            return super().invoke(ctx)


@contextmanager
def _naming_guesses() -> Iterator[None]:
    """After a failure too, which a wrong guess may have caused."""
    inputs.reset()
    try:
        yield
    finally:
        for warning in inputs.guess_warnings():
            warn(warning)


@contextmanager
def _exit_codes(ctx: click.Context) -> Iterator[None]:
    """Left to click, these would exit with 1, which means "hazards found"."""
    try:
        yield
    except UserError as error:
        _complain(str(error))
        ctx.exit(error.exit_code)
    except KeyboardInterrupt:
        _complain("interrupted")
        ctx.exit(ExitCode.INTERRUPTED)
    except _Terminated as stop:
        _complain("terminated")
        ctx.exit(128 + stop.number)
    except BrokenPipeError:
        _discard(sys.stdout, sys.stderr)
        ctx.exit(_CLOSED_PIPE)
    except OSError as error:
        _discard(sys.stdout)
        _complain(f"{error.filename or 'output'}: {error.strerror or error}")
        ctx.exit(ExitCode.BAD_INPUT)
    except MemoryError:
        _complain("out of memory")
        ctx.exit(ExitCode.BAD_INPUT)
    except EOFError as error:
        raise RuntimeError(f"unexpected end of input: {error}") from error


def _complain(message: str) -> None:
    try:
        print_error(message)
    except OSError:
        _discard(sys.stderr)


def _discard(*streams: TextIO) -> None:
    """Keep the interpreter's final flush from failing a second time."""
    for stream in streams:
        if stream in (sys.__stdout__, sys.__stderr__):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _report_defect(error: Exception) -> None:
    if os.environ.get(_TRACEBACK_SWITCH):
        import traceback

        advice = "".join(traceback.format_exception(error)).rstrip()
    else:
        advice = f"This is a fault in hazard-audit {__version__}. To report it, run again with {_TRACEBACK_SWITCH}=1."
    _complain(f"internal error: {type(error).__name__}: {str(error)[:200]}\n{advice}")


def _interrupt(*_: object) -> None:
    """A second Ctrl-C ends the process at once, instead of raising in the middle of the clean-up."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt


def _end_tidily_on(number: int) -> None:
    owner = os.getpid()

    def terminate(*_: object) -> None:
        if os.getpid() != owner:  # a forked worker must not unwind through its parent's clean-up
            os._exit(128 + number)
        signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice
        raise _Terminated(number)

    if signal.getsignal(number) == signal.SIG_DFL:
        signal.signal(number, terminate)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hazard-audit")
def cli() -> None:
    """Find missing NOPs, waits and inits in Tensix kernels, and analyse accelerator traces.

    Exit codes: 0 clean, 1 hazards found or a comparison refused, 2 bad usage or input, 3 no verdict possible.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            _end_tidily_on(getattr(signal, name))
    try:
        cli(prog_name="hazard-audit")
    except Exception as error:
        _report_defect(error)
        sys.exit(ExitCode.BAD_INPUT)
    finally:
        gc.freeze()  # or the interpreter takes an audit's objects apart one by one before it exits
