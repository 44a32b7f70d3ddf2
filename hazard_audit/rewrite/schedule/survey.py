"""What is issued around each instruction of a file, on every path, and which replays play it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from hazard_audit.analysis.cycles.walk import Loop, window_of
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import Location, SiteKey
from hazard_audit.analysis.state import State
from hazard_audit.audit.graph import Graph
from hazard_audit.audit.streams import NotFollowedError, Streams, followed
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.operands import FIRST_CONSTANT, LANE_CONFIG, MAD_CLASS
from hazard_audit.rewrite.sources import Sources
from hazard_audit.source.syntax.declarations import Function

REACH = 3  # the longest gap that a rule on neighbouring instructions asks for
SLOW_OR_IDLE = frozenset({*MAD_CLASS, "SFPSWAP", "SFPSHFT2", "SFPNOP", "NOP"})
_MACRO_REACH = 10
USES_REPLAY = rb"\blltt\b|\b(?:record|replay)\s*[<(]|load_replay_buf|_REPLAY\b"
_STORES_CODE = re.compile(USES_REPLAY + rb"|\bTT(?:I|_OP)?_SFPLOADMACRO")

Neighbour = tuple[int, Effects | None]  # the slots in between, and the instruction; None is code out of sight


class Window(NamedTuple):
    """What one REPLAY records or plays. `earlier` is what lies before that in the same recording."""

    at: Location
    records: bool
    slots: range
    words: tuple[Effects, ...]
    earlier: tuple[Effects, ...] = ()


class _Recent(NamedTuple):
    issued: tuple[Effects | None, ...] = (None,)  # the newest first
    macro_slots: int = 0


class Survey:
    """On one architecture. It is the observer of its own walks, and locations have the tree's keys."""

    def __init__(self, streams: Streams, arch: Arch) -> None:
        self.streams, self.arch, self.machine = streams, arch, streams.machine(arch)
        self.separation = cache(self.machine.pairs.separation)
        self.opens = cache(self._opens)
        self.variants: dict[SiteKey, set[Effects]] = defaultdict(set)
        self.before: dict[SiteKey, set[Neighbour]] = defaultdict(set)
        self.after: dict[SiteKey, set[Neighbour]] = defaultdict(set)
        self.barred: set[SiteKey] = set()
        self.pinned: set[SiteKey] = set()  # recorded words that may be copied, but must stay in their slots
        self.windows: set[Window] = set()
        self.unresolved: set[tuple[Location, range | None]] = set()
        self.issuers: dict[SiteKey, set[Function]] = defaultdict(set)
        self.issued_by: dict[Function, set[Effects | None]] = {}  # None is code out of sight
        self.lost: set[Function] = set()
        self.walked: set[Function] = set()
        self.recorded: set[SiteKey] = set()
        self._issued: set[Effects | None] = set()

    def _opens(self, effects: Effects) -> bool:
        """Whether some rule has it as its producer."""
        return any(row.opened_by(effects) for row in self.machine.pairs.rows_opened_by(effects.mnemonic))

    def add(self, functions: Iterable[Function]) -> None:
        for function in (each for each in functions if each not in self.walked):
            self.walked.add(function)
            self._issued = self.issued_by[function] = set()
            try:
                for seen in self.streams.walk(function, self.arch, self, _Recent()):
                    self._meet(seen, None)
            except NotFollowedError:
                self.lost.add(function)
            sites = {each.location.site for each in self._issued if each}
            has_macro = any(mark.mnemonic == "SFPLOADMACRO" for mark in function.sites)
            if function in self.lost or function.faults or has_macro:
                self.bar(function)
            if (function in self.lost or function.faults) and _STORES_CODE.search(function.text):
                self.barred |= sites
                self.unresolved.add((Location(*function.key[:2], "REPLAY"), None))
            for site in sites:
                self.issuers[site].add(function)

    def functions_in(self, path: str) -> list[Function]:
        return [each for each in self.walked if each.file.path == path]

    def issued_in(self, path: str | None = None) -> set[Effects | None]:
        """By the functions of this file, or of any, and their callees."""
        return set().union(*(own for each, own in self.issued_by.items() if path in (None, each.file.path)))

    def bar(self, function: Function) -> None:
        self.barred.update((mark.path, mark.line, mark.column, "", 0) for mark in function.sites)

    def _meet(self, seen: _Recent, effects: Effects | None) -> tuple[Effects | None, ...]:
        for distance, earlier in enumerate(seen.issued):
            if earlier:
                self.after[earlier.location.site].add((distance, effects))
            if effects:
                self.before[effects.location.site].add((distance, earlier))
        return (effects, *seen.issued[: REACH - 1]) if effects else (None,)

    def issued(self, seen: _Recent, effects: Effects) -> _Recent:
        if not effects.slots:
            return seen
        effects = self.machine.decode(effects.instruction)
        self._issued.add(effects)
        self.variants[site := effects.location.site].add(effects)
        left = max(seen.macro_slots - effects.mnemonic.startswith("SFP"), 0)
        if effects.mnemonic == "SFPLOADMACRO":
            self.barred.update(each.location.site for each in seen.issued if each)
            left = _MACRO_REACH
        if seen.macro_slots or effects.instruction.expanded:
            self.barred.add(site)
        return _Recent(self._meet(seen, effects), left)

    def unseen(self, seen: _Recent, what: str, at: Location) -> _Recent:
        self._issued.add(None)
        return _Recent(self._meet(seen, None), seen.macro_slots)

    def pushed(self, word: Effects, before: State, after: State, is_doubtful: bool) -> None:
        if is_doubtful:
            self.barred.add(word.location.site)
        if before.recorder:
            self.recorded.add(word.location.site)
        if word.mnemonic == "REPLAY" and (before.recorder or word.operand("load_mode") == 0):
            self._played(word, before)
        elif word.mnemonic == "REPLAY" and (is_doubtful or window_of(word) is None):
            self.unresolved.add((word.location, None))
        elif before.recorder and not is_doubtful and after.recorder is None:
            words = (*filter(None, before.recorder.slots), word)
            if slots := window_of(before.recorder.replay):
                self.windows.add(Window(before.recorder.replay.location, True, slots, words))

    def _played(self, replay: Effects, state: State) -> None:
        slots = None if state.recorder else window_of(replay)
        played = state.setup.play(slots.start, len(slots)) if slots else [None]
        words = tuple(filter(None, played))
        if slots is None or len(words) < len(played):
            self.pinned.update(each.location.site for each in words)
            self.unresolved.add((replay.location, slots))
            return
        tape = words[0].recording
        earlier = state.setup.play(tape.start, slots.start - tape.start) if tape and tape.start < slots.start else []
        is_one_tape = tape and tape.start >= 0 and all(each and each.recording == tape for each in (*earlier, *words))
        if replay.instruction.expanded or not is_one_tape:
            self.pinned.update(each.location.site for each in (*filter(None, earlier), *words))
        self.windows.add(Window(replay.location, False, slots, words, tuple(filter(None, earlier))))

    def next_pass(self, seen: _Recent, loop: Loop, is_any: bool) -> _Recent:
        return seen

    def again(self, seen: _Recent, times: int) -> _Recent:
        return seen

    def leave(self, seen: _Recent, depth: int, loop: Loop | None) -> _Recent:
        return seen

    def context(self, seen: _Recent) -> Hashable:
        return seen

    def finish(self) -> None:
        """Pins the words of recordings that something out of sight may play, or that were never seen whole."""
        resolved = {(each.at, each.slots) for each in self.windows if not each.records}
        doubts = [slots for at, slots in self.unresolved if (at, slots) not in resolved]
        whole = {each.at for each in self.windows if each.records}
        self.pinned |= self.recorded - {word.location.site for each in self.windows for word in each.words}
        for window in self.windows:
            is_doubted = any(slots is None or not set(slots).isdisjoint(window.slots) for slots in doubts)
            if is_doubted or any(each.recording and each.recording.location not in whole for each in window.words):
                self.pinned.update(each.location.site for each in window.words)


def configures_lanes(effects: Effects | None) -> bool:
    """Clearing LaneConfig does not count."""
    if effects is None or effects.mnemonic != "SFPCONFIG" or LANE_CONFIG not in effects.values_of("D"):
        return False
    return (effects.operand("imm16"), effects.operand("mod")) != (0, 1)


def registers_of(effects: Effects | None) -> Iterator[int]:
    """The LRegs that it may touch."""
    if effects is None:
        yield from range(FIRST_CONSTANT)
        return
    for register in (*effects.reads, *effects.writes):
        yield from (register,) if isinstance(register, int) else range(FIRST_CONSTANT)
    if effects.mnemonic == "SFPSWAP":  # it may move index registers too
        yield from (4 + each % 4 for each in effects.reads if isinstance(each, int))


def may_waste(function: Function) -> bool:
    """Whether it has a NOP or a slow instruction of its own, and something else."""
    own = [mark.mnemonic for mark in function.sites if mark.kind != "TT_OP" and not mark.in_macro]
    is_sfpu_code = sum(each.startswith("SFP") for each in own) > 1 and "SFPLOADMACRO" not in own
    return is_sfpu_code and not SLOW_OR_IDLE.isdisjoint(own)


class Surveyor:
    """For one version of the files. Methods raise `NotFollowedError`."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.streams = sources, Streams(sources.tree, sources.settings)
        self._surveys: dict[str, dict[Arch, Survey]] = {}

    def glance(self, path: str) -> dict[Arch, Survey]:
        """Only enough to tell whether there is anything to gain."""
        surveys: dict[Arch, Survey] = {}
        for arch in (each for each in self.sources.arches if each != "qsr"):
            own = self.streams.functions(self.sources.keys[path], arch)
            surveys[arch] = survey = Survey(self.streams, arch)
            survey.add(filter(may_waste, own))
            if survey.windows or survey.unresolved:
                survey.add(own)
            survey.finish()
        return surveys

    def of(self, path: str) -> dict[Arch, Survey]:
        """With the code of other files that may record it, play it, or run a macro around it."""
        if path not in self._surveys:
            surveys = {arch: self._survey(path, arch) for arch in self.sources.arches}
            self._surveys[path] = {arch: each for arch, each in surveys.items() if each.walked}
        return self._surveys[path]

    def _survey(self, path: str, arch: Arch) -> Survey:
        survey, key = Survey(self.streams, arch), self.sources.keys[path]
        survey.add(own := self.streams.functions(key, arch))
        if own:
            graph = Graph(self.streams.program(arch), self.sources.issuing)
            callers = followed(lambda: graph.ancestors([each for each in own if each.sites]))
            keys = {each.file.path for each in callers} | self._naming_lengths(path, survey)
            storing = {each for each in keys - {key} if _STORES_CODE.search(self.sources.tree.stored[each])}
            is_recording = any(window.records for window in survey.windows)
            survey.add(each for each in callers if each.file.path in storing)
            for other in sorted(storing) if is_recording else ():
                survey.add(each for each in self.streams.functions(other, arch) if _STORES_CODE.search(each.text))
            if blind := {each for each in survey.lost if _STORES_CODE.search(each.text)}:
                for function in own:
                    if not blind.isdisjoint(followed(partial(graph.ancestors, [function]))):
                        survey.bar(function)
        survey.finish()
        return survey

    def _naming_lengths(self, path: str, survey: Survey) -> set[str]:
        """The files that name a constant with which this one records."""
        sources, code = self.sources, self.sources.code(path)
        names: set[str] = set()
        for window in survey.windows:
            if window.records and window.at.path == sources.keys[path]:
                start = code.offset(window.at.line or 1)
                names.update(re.findall(r"[A-Za-z_]\w*", code.bare[start : code.bare.find(";", start)]))
        constants = re.findall(r"\bconst(?:expr)?\b[\w:\s]*\b(\w+)\s*=", code.bare)
        macros = re.findall(r"define\s+(\w+)", code.bare)
        return {key for name in names.intersection((*constants, *macros)) for key in sources.tree.mentions(name)}
