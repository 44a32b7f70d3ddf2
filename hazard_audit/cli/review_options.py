"""The options for the configuration file, suppressions, the baseline and the base revision.

Each decorator hands its callback one parameter, `request: ReviewOptions`.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hazard_audit.analysis.findings import HAZARD, UNCERTAIN
from hazard_audit.review.options import ReviewOptions

_Callback = Callable[..., Any]
_Decorator = Callable[[_Callback], _Callback]
_FILE = click.Path(dir_okay=False, path_type=Path)
_FAILING_VERDICTS = {"hazard": (HAZARD,), "uncertain": (HAZARD, UNCERTAIN), "never": ()}
_CONFLICTS = (
    ("config", "no_config"),
    ("write_baseline", "prune_baseline"),
    ("write_baseline", "no_suppressions"),
    ("prune_baseline", "no_suppressions"),
)

_CONFIG = (
    click.option("--config", type=_FILE, help="Use this file instead of the nearest hazard-audit.toml."),
    click.option("--no-config", is_flag=True, help="Read no configuration file."),
)
_POLICY = (
    click.option(
        "--fail-on",
        type=click.Choice(list(_FAILING_VERDICTS)),
        help="The mildest verdict that makes the exit code 1.  [default: hazard]",
    ),
    click.option("--baseline", type=_FILE, help="Accept the findings that this file lists."),
    click.option("--no-suppressions", is_flag=True, help="Disregard suppression comments and the baseline."),
)
_WORKING_TREE = (
    click.option("--base", metavar="REV", help="Report only what is new since the merge base with this revision."),
    click.option("--write-baseline", is_flag=True, help="Make the baseline list the findings that fail today."),
    click.option("--prune-baseline", is_flag=True, help="Drop the baseline's unused entries, and add none."),
    click.option(
        "--suggest/--no-suggest",
        default=None,
        help="Give each hazard a re-audited edit, in JSON and SARIF.  [default: with --base]",
    ),
)


def _request(values: dict[str, Any]) -> ReviewOptions:
    """Takes its options out of `values`."""
    for one, other in _CONFLICTS:
        if values.get(one) and values.get(other):
            raise click.UsageError(f"--{one} and --{other} exclude each other".replace("_", "-"))
    context = click.get_current_context()
    given = (name for name in context.params if context.get_parameter_source(name) == ParameterSource.COMMANDLINE)
    write, prune = values.pop("write_baseline", False), values.pop("prune_baseline", False)
    return ReviewOptions(
        config=values.pop("config"),
        use_config=not values.pop("no_config"),
        explicit=frozenset(name for name in given if context.params[name]),
        base=values.pop("base", None),
        baseline=values.pop("baseline", None),
        baseline_action="write" if write else "prune" if prune else "read",
        use_suppressions=not values.pop("no_suppressions", False),
        fail_on=_FAILING_VERDICTS.get(values.pop("fail_on", None)),
        suggest=values.pop("suggest", None),
    )


def _bundle(*options: _Decorator) -> _Decorator:
    def decorate(callback: _Callback) -> _Callback:
        @functools.wraps(callback)
        def with_request(**values: Any) -> Any:
            request = _request(values)
            return callback(request=request, **values)

        command: _Callback = with_request
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


config_options = _bundle(*_CONFIG)  # for a command that only calls `configure`
policy_options = _bundle(*_CONFIG, *_POLICY)  # for one that judges findings, but has no working tree to compare
review_options = _bundle(*_CONFIG, *_POLICY, *_WORKING_TREE)
