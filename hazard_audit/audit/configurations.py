"""The preprocessor configurations in which a file, or one of its functions, reads differently."""

from collections.abc import Iterable
from itertools import product

from hazard_audit.analysis import limits
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess.directives import Region
from hazard_audit.source.preprocess.macro_lookup import INCLUDER, THREAD, THREADS
from hazard_audit.source.preprocess.memo import Configuration, Setting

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


def variants(program: Program, path: str) -> dict[Configuration, str]:
    """The text in enough configurations for every line that can be compiled to be in one, the default first."""

    def explore() -> dict[Configuration, str]:
        kept: dict[Configuration, str] = {}
        shown: list[list[str]] = []
        for configuration in _covering(live_pieces(program, path)):
            todo = [configuration]
            for each in todo:
                with program.memo.under(each):
                    preprocessed = program.preprocessor.preprocess(path)
                    if not shown or any(map(_has_new_line, preprocessed.pieces, zip(*shown, strict=True))):
                        shown.append(preprocessed.pieces)
                        kept[each] = preprocessed.text
                # What a macro expands to varies too, as MATH() does with the thread.
                uses = (
                    region for region in preprocessed.regions if each is configuration and region.first == region.last
                )
                settings = sorted({setting for region in uses for setting in region.alternatives})
                todo += [wider for setting in settings if (wider := extended(each, [setting])) != each]
        return kept

    return program.memo.get(("variants", path), explore)


def _has_new_line(text: str, earlier: tuple[str, ...]) -> bool:
    if text in earlier or text.isspace():
        return False
    lines = set(enumerate(text.split("\n"))).difference(*(enumerate(each.split("\n")) for each in earlier))
    return any(line.strip(" ;") for _, line in lines)


def live_pieces(program: Program, path: str) -> dict[Configuration, set[int]]:
    todo: list[Configuration] = [()]
    tried: set[Region] = set()
    built: dict[Configuration, set[int]] = {}
    refused: dict[Configuration, set[int]] = {}
    for configuration in todo:
        with program.memo.under(configuration):
            own = program.preprocessor.macros.directives(path)
        (refused if own.refuses else built)[configuration] = own.live
        regions = [region for region in own.regions if region not in tried]
        tried.update(regions)
        everything = tuple(dict(sorted(setting for region in regions for setting in region.alternatives)).items())
        for settings in (*(each for region in regions for each in _together(region.alternatives)), everything):
            if (wider := extended(configuration, settings)) not in todo and len(todo) < 4 * limits.CONFIGURATIONS:
                todo.append(wider)
    return built or refused


def _covering(live: dict[Configuration, set[int]]) -> list[Configuration]:
    chosen = [next(iter(live))]
    seen = set(live[chosen[0]])
    while live[best := max(live, key=lambda each: (len(live[each] - seen), -len(each)))] - seen:
        chosen.append(best)
        seen |= live[best]
    return chosen
