"""The `hazard-audit` command: loads one subcommand on demand and turns errors into exit codes."""

import importlib
import io
import os
import sys
from typing import Any

import click

from hazard_audit import __version__
from hazard_audit.common.errors import ExitCode, UserError

# Listed here so that `--help` imports none of them. Each module defines `command`.
COMMANDS = {
    "check": "Audit a checkout, folders or files for latency hazards.",
    "table": "Write the per-architecture verdict table.",
    "pr": "Audit a GitHub pull request.",
    "fix": "Insert the missing NOPs.",
    "rules": "Show the rules derived from the pinned compiler.",
    "explain": "Show the trigger, fix and evidence of one rule.",
    "swimlane": "Find where a PyPTO run's time went.",
    "ascend": "Find why an Ascend kernel's main pipe is idle.",
    "htp": "Report and compare Qualcomm HTP cycle counts.",
}
_CLOSED_PIPE = 141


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

    def invoke(self, ctx: click.Context) -> Any:
        # Left to click, these would exit with 1, which means "hazards found".
        try:
            return super().invoke(ctx)
        except UserError as error:
            _stop(ctx, str(error), error.exit_code)
        except KeyboardInterrupt:
            _stop(ctx, "interrupted", ExitCode.INTERRUPTED)
        except BrokenPipeError:
            _discard_stdout()
            ctx.exit(_CLOSED_PIPE)
        except OSError as error:
            _discard_stdout()
            _stop(ctx, f"{error.filename or 'output'}: {error.strerror or error}", ExitCode.BAD_INPUT)
        except MemoryError:
            _stop(ctx, "out of memory", ExitCode.BAD_INPUT)


def _stop(ctx: click.Context, message: str, code: int) -> None:
    from hazard_audit.cli.output import print_error

    print_error(message)
    ctx.exit(code)


def _discard_stdout() -> None:
    """Keep the interpreter's final flush from failing a second time."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hazard-audit")
def cli() -> None:
    """Find missing NOPs in hand-written Tensix kernels, and analyse accelerator traces.

    Exit codes: 0 clean, 1 hazards found or a comparison refused, 2 bad usage or input, 3 no verdict possible.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    cli(prog_name="hazard-audit")
