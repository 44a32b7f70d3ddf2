"""Runs the analysis again to see what the verdicts leave out: what is in the replay buffer, and who plays it."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.engine import Analysis
from hazard_audit.analysis.findings import Location, Recording, SiteKey, SourceLine
from hazard_audit.analysis.setup import REPLAY_SLOTS
from hazard_audit.analysis.state import Recorder, State
from hazard_audit.analysis.stream import Compiled, Instruction, Opaque
from hazard_audit.audit.graph import Graph
from hazard_audit.audit.runs import Entry, Runner
from hazard_audit.common.errors import UserError
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.isa.arch import Arch
from hazard_audit.report.wording import place
from hazard_audit.rewrite.sources import Sources
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.syntax.declarations import Function

FILLERS = ("SFPNOP", "NOP")
_USES_REPLAY = re.compile(r"\blltt\b|\bload_replay_buf\b|\bTT(?:I|_OP)?_REPLAY\b")


class Play(Struct, frozen=True):
    """A replay. `slots` gives each one's recording and its index there, and is None if one is out of sight."""

    location: Location
    window: range | None  # None: its operands are not constant
    slots: tuple[tuple[Recording, int], ...] | None


class Observed(Struct):
    """On one architecture, over every path."""

    separation: Callable[[Effects, Effects], int | None]
    recordings: dict[Recording, dict[int, set[Location]]] = field(default_factory=dict)  # what each slot may hold
    recorded: set[SiteKey] = field(default_factory=set)
    plays: set[Play] = field(default_factory=set)
    unbounded: dict[SiteKey, Location] = field(default_factory=dict)  # sites that this recording may or may not hold
    interrupted: set[Recording] = field(default_factory=set)  # by code whose instructions are out of sight
    contents: set[tuple[object, ...]] = field(default_factory=set)  # all that is recorded or played, less the fillers
    near_macro: set[SiteKey] = field(default_factory=set)  # issued while an SFPLOADMACRO's work is pending
    decoded: dict[SiteKey, set[Effects]] = field(default_factory=lambda: defaultdict(set))
    unfollowed: list[Location] = field(default_factory=list)  # functions that use the buffer and reached a limit

    def doubt_about(self, at: Location) -> str | None:
        """Why it is not known which recordings hold the instruction, if it is not."""
        if recorder := self.unbounded.get(at.site):
            return f"it may lie in the recording at {place(recorder)}, whose length is not a known constant"
        function = (at.expanded_at or at).path, at.function
        if any((each.path, each.function) == function for each in self.unfollowed):
            return f"{at.function} uses the replay buffer, and is too involved to follow"
        return None

    def is_plainly_issued(self, at: Location) -> bool:
        """Whether some path issues it, none with a macro at work around it, and any recording of it is known."""
        return at.site in self.decoded and at.site not in self.near_macro and self.doubt_about(at) is None


def replaying_files(sources: Sources, paths: Collection[str], arch: Arch) -> set[str]:
    """Those that may record or replay the code of `paths`."""
    return {path for path in sources.related(paths, arch) if _USES_REPLAY.search(sources.code(path).bare)}


def watch(sources: Sources, arch: Arch, paths: Collection[str]) -> Observed:
    """Runs each function of these files."""
    return on_deep_stack(lambda: _watch(sources, arch, paths))


def _watch(sources: Sources, arch: Arch, paths: Collection[str]) -> Observed:
    program = Program(sources.tree, arch, sources.settings.defines)
    graph = Graph(program, sources.issuing)
    watcher = _Watcher(sources, program)
    runner = Runner(program, watcher, graph)
    for path in sorted(paths):
        with contextlib.suppress(UserError, RecursionError):  # the audit has reported the file as unreadable
            for function in program.names.parsed(sources.keys[path]).functions:
                if (
                    not graph.is_plain_kernel_code(function)
                    and runner.run(Entry(function)).cut_short
                    and _uses_replay(function)
                ):
                    watcher.seen.unfollowed.append(Location(path, function.key[1], "", function.name))
    return watcher.seen


def _uses_replay(function: Function) -> bool:
    return bool(_USES_REPLAY.search(function.text.decode("latin-1")))


class _Watcher(Analysis):
    def __init__(self, sources: Sources, program: Program) -> None:
        settings = sources.settings
        super().__init__(program.arch, settings.rules[program.arch], settings.authority, program.memo.get)
        self.seen = Observed(self.machine.pairs.separation)
        self._shown = cache(partial(_published, sources.workspace.shown))
        self._handlers[Instruction] = self._push
        for kind in (Opaque, Compiled):
            self._handlers[kind] = partial(self._interrupt, self._handlers[kind])

    def _recording(self, recorder: Recorder) -> Recording:
        return replace(recorder.recording, location=self._shown(recorder.replay.location))

    def _interrupt(self, handle: Callable[[State, Any], State], state: State, op: Opaque | Compiled) -> State:
        """The code may issue nothing, so the recording may hold as many later instructions as it has slots left."""
        after = handle(state, op)
        if not (state.recorder and state.recorder.length and op.location.path):
            return after
        self.seen.interrupted.add(self._recording(state.recorder))
        return replace(after, recorder=state.recorder)

    def _push(self, state: State, instruction: Instruction) -> State:
        seen, recorder, location = self.seen, state.recorder, self._shown(instruction.location)
        decoded = self.machine.decode(instruction)
        seen.decoded[location.site].add(decoded)
        if state.pipeline or state.blind_slots:
            seen.near_macro.add(location.site)
        if instruction.mnemonic == "REPLAY":
            if decoded.operand("load_mode") == 0:
                self._play(state, decoded, location)
        elif recorder and recorder.length is None:
            seen.unbounded.setdefault(location.site, self._shown(recorder.replay.location))
        elif recorder:
            seen.recorded.add(location.site)
            slots = seen.recordings.setdefault(self._recording(recorder), {})
            slots.setdefault(len(recorder.slots), set()).add(location)
            if len(recorder.slots) + 1 == recorder.length:
                self._note_content("recorded", recorder.replay.location, [*recorder.slots, decoded])
        return self.machine.push(state, instruction)

    def _play(self, state: State, replay: Effects, location: Location) -> None:
        start, count = replay.operand("start_idx"), replay.operand("len")
        if not (isinstance(start, int) and isinstance(count, int) and count <= REPLAY_SLOTS):
            self.seen.plays.add(Play(location, None, None))
            return
        window = range(start, start + (count or REPLAY_SLOTS))
        played = state.setup.play(start, len(window))
        slots = tuple(
            (replace(tape, location=self._shown(tape.location)), (slot - tape.start) % REPLAY_SLOTS)
            for slot, decoded in zip(window, played, strict=True)
            if decoded and (tape := decoded.recording)
        )
        is_whole = len(slots) == len(window)
        self.seen.plays.add(Play(location, window, slots if is_whole else None))
        if is_whole:
            self._note_content("played", location, played)

    def _note_content(self, how: str, at: Location, slots: Iterable[Effects | None]) -> None:
        words = (each.instruction.word for each in slots if each and each.mnemonic not in FILLERS)
        self.seen.contents.add((how, at.path, at.function, *words))


def _published(shown: Callable[[str], str], location: Location) -> Location:
    use = location.expanded_at and SourceLine(shown(location.expanded_at.path), location.expanded_at.line)
    return replace(location, path=shown(location.path), column=location.column or None, expanded_at=use)
