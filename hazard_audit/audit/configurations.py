"""The preprocessor configurations in which a file, or one of its functions, reads differently."""

from collections.abc import Iterable
from itertools import product

from hazard_audit.analysis import limits
from hazard_audit.source.declarations import ParsedFile
from hazard_audit.source.memo import Configuration, Setting
from hazard_audit.source.preprocess import INCLUDER, THREAD, THREADS
from hazard_audit.source.program import Program

_MOST_COMBINED = 16


def extended(configuration: Configuration, settings: Iterable[Setting]) -> Configuration:
    return tuple(sorted((dict(settings) | dict(configuration)).items()))


def describe(configuration: Configuration) -> tuple[str, ...]:
    def one(name: str, value: int) -> str:
        if name == THREAD:
            return f"TRISC_{THREADS[value].upper()}"
        if name.startswith(INCLUDER):
            return f"includer {value + 1} of {name.rpartition('/')[2].removeprefix(INCLUDER)}"
        return name if value == 1 else f"{name}={value}"

    return tuple(one(name, value) for name, value in configuration)


def _together(settings: frozenset[Setting]) -> list[Configuration]:
    """Each setting alone, and for a condition such as `A && B` their combinations."""
    by_switch: dict[str, list[Setting | None]] = {}
    for setting in sorted(settings):
        by_switch.setdefault(setting[0], [None]).append(setting)
    combinations = (tuple(filter(None, each)) for each in product(*by_switch.values()))
    some = [each for each, _ in zip(combinations, range(_MOST_COMBINED), strict=False)]
    return [(setting,) for setting in sorted(settings)] + some


def variants(program: Program, path: str) -> list[tuple[Configuration, ParsedFile]]:
    """Enough configurations for every line that can be compiled to be in one of them, the default first."""

    def explore() -> list[tuple[Configuration, ParsedFile]]:
        todo: list[Configuration] = [()]
        tried: set[object] = set()
        found = []
        for configuration in todo:
            with program.memo.under(configuration):
                own = program.preprocessor.directives(path)
                found.append((configuration, own.refuses, frozenset(own.live)))
                regions = [region for region in program.preprocessor.preprocess(path).regions if region not in tried]
            tried.update(regions)
            for settings in dict.fromkeys(each for region in regions for each in _together(region.alternatives)):
                if (wider := extended(configuration, settings)) not in todo and len(todo) < 4 * limits.CONFIGURATIONS:
                    todo.append(wider)
        seen: set[int] = set()
        kept: list[tuple[Configuration, ParsedFile]] = []
        for configuration, _, live in [each for each in found if not each[1]] or found:
            if not kept or not live <= seen or any(name == THREAD for name, _ in configuration[-1:]):
                seen |= live
                with program.memo.under(configuration):
                    kept.append((configuration, program.names.parsed(path)))
        return kept

    return program.memo.get(("variants", path), explore)
