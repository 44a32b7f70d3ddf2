"""What the verdicts leave out: which recordings hold some code, and who plays them, anywhere in the checkout."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, partial
from itertools import takewhile

from hazard_audit.analysis.findings import Location, SiteKey
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.isa.arch import Arch
from hazard_audit.report.wording import place
from hazard_audit.rewrite.buffer import Follower, Play, Tape, Trace
from hazard_audit.rewrite.sources import Sources
from hazard_audit.rewrite.streams import TOO_INVOLVED, Routines
from hazard_audit.source.preprocess.text_search import has_word, words_of
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.usings import OPENS_LLTT

_BUFFER_WORDS = ("lltt", "load_replay_buf", "TTI_REPLAY", "TT_REPLAY", "TT_OP_REPLAY")
_MAY_RECORD = re.compile(rb"\brecord\b|\bload_replay_buf\b|_REPLAY\b|__issue_|ttinsn|instrn_buffer")
_RECORDS = re.compile(r"\brecord\b|\bload_replay_buf\b|_REPLAY\s*\([^;]*,\s*(?:1|true)\s*\)")


class Observed:
    """On one architecture, over every path of some entry points."""

    def __init__(
        self, sources: Sources, arch: Arch, entries: Iterable[Function], plays: bool, others: Iterable[Function] = ()
    ) -> None:
        """`others` are run only until an entry point reaches a limit, since that forbids any change of a window."""
        self.sources, self.arch, self.has_plays = sources, arch, plays
        self.routines = Routines(sources.program(arch))
        self.traces: dict[Function, Trace] = dict.fromkeys(entries, Trace())
        self.unfollowed: dict[Function, str] = {}  # those that reached a limit, as a message names them
        self._doubts: dict[tuple[str, str], str | None] = {}
        # It takes seconds to reach a limit, so that is done once: None stands for it.
        self._known = sources.program(arch).memo.get(("traces", plays), dict[Function, Trace | None])
        self._follow(list(self.traces), ())
        others = sorted(others, key=lambda each: self._known.get(each, True) is not None)
        self._follow((each for each in takewhile(lambda _: not self.unfollowed, others) if each not in self.traces), ())
        # Where a body is shorter than its length, what the recording goes on to swallow is not meant to be in it.
        complete = {tape.recording for tape in self._events() if isinstance(tape, Tape) and tape.spare <= 0}
        self.unfinished = {tape for trace in self.traces.values() for tape in trace.unfinished}
        short = {tape for tape in self._events() if isinstance(tape, Tape) and tape.spare > 0 and tape.words}
        if short := short | {tape for tape in self.unfinished if tape.recording not in complete}:
            self._follow([each for each, trace in self.traces.items() if trace.events or trace.unfinished], short)
        self.unfinished -= short
        self.tapes = list(dict.fromkeys(each for each in self._events() if isinstance(each, Tape)))
        self.plays = list(dict.fromkeys(each for each in self._events() if isinstance(each, Play)))
        self._unbounded = {at.site: by for trace in self.traces.values() for at, by in trace.unbounded.items()}

    def _follow(self, entries: Iterable[Function], short: Collection[Tape]) -> None:
        follower = Follower(self.routines, self.sources.published, self.has_plays, short)
        for function in entries:
            trace = self._known.get(function)
            if function not in self._known or (trace and short):
                try:
                    trace = follower.follow(function)
                except TOO_INVOLVED:
                    trace = None
                if not (trace and short):
                    self._known[function] = trace
            if trace:
                self.traces[function] = trace
            else:
                where = f"{self.sources.shown(function.file.path)}:{function.key[1]}"
                self.unfollowed[function] = f"{function.name} at {where}"

    def _events(self) -> Iterable[Tape | Play]:
        return (event for trace in self.traces.values() for event in trace.events)

    @cached_property
    def recorded(self) -> dict[SiteKey, list[tuple[Tape, Location]]]:
        """The tapes that hold each site, with its use there."""
        holders = defaultdict(list)
        for tape in self.tapes:
            for word in tape.words:
                holders[word.location.site].append((tape, word.location))
        return dict(holders)

    @cached_property
    def orphans(self) -> list[Play]:
        """The replays that no path in sight ties to a recording."""
        resolved = {(play.location, play.window) for play in self.plays if play.is_resolved}
        return [play for play in self.plays if (play.location, play.window) not in resolved]

    def doubt_about(self, at: Location) -> str | None:
        """Why it is not known which recordings hold the instruction, if it is not."""
        if recorder := self._unbounded.get(at.site):
            return f"it may lie in the recording at {place(recorder)}, whose length is not a known constant"
        if self.unfollowed and (key := ((at.expanded_at or at).path, at.function)) not in self._doubts:
            self._doubts[key] = on_deep_stack(lambda: self._unfollowed_recorder(*key))
        return self._doubts.get(((at.expanded_at or at).path, at.function))

    def _unfollowed_recorder(self, path: str, name: str) -> str | None:
        own = [each for each in self.sources.functions(path, self.arch) if each.name == name]
        for function in self.sources.graph(self.arch).ancestors(own):
            if function in self.unfollowed and _may_record(self.sources, self.arch, function):
                return f"{self.unfollowed[function]} may record it, and is too involved to follow"
        return None

    def spare_around(self, at: Location) -> int:
        """The slots that a recording of the instruction has beyond its body."""
        return max((tape.spare for tape, _ in self.recorded.get(at.site, ())), default=0)


def watch(sources: Sources, arch: Arch, paths: Collection[str], *, plays: bool) -> Observed:
    """Runs the functions of `paths`, and each entry point that may reach them with a recording open."""

    return on_deep_stack(lambda: Observed(sources, arch, _recorders(sources, arch, paths), plays))


def _recorders(sources: Sources, arch: Arch, paths: Collection[str]) -> list[Function]:
    own = sources.written_in(paths, arch) if _users(sources, arch) else []
    callers = sources.graph(arch).ancestors(own)[len(own) :]
    return [*own, *(each for each in callers if _may_record(sources, arch, each))]


def watch_everywhere(sources: Sources, arch: Arch, paths: Collection[str]) -> Observed:
    """Runs each entry point that can reach the code of `paths`, and the replays of their neighbours."""

    def run() -> Observed:
        graph, folders = sources.graph(arch), set(map(posixpath.dirname, paths))
        near = {
            each
            for each in _users(sources, arch)
            if posixpath.dirname(each) in folders or records_nothing(sources, each)
        }
        entries = graph.ancestors(sources.written_in(paths, arch))
        entries += [each for path in sorted(near) for each in sources.functions(path, arch) if each.is_defined]
        observe = partial(Observed, sources, arch, _recorders(sources, arch, paths), True)
        seen = observe(entries)
        unexplained = {play.location.path for play in seen.orphans} & near.difference(paths)
        if unexplained and not seen.unfollowed:
            return observe(entries + graph.ancestors(sources.written_in(unexplained, arch)))
        return seen

    return on_deep_stack(run)


def _users(sources: Sources, arch: Arch) -> list[str]:
    """The files that name the buffer, or a macro that leads to it."""
    tree, keys = sources.tree, set[str]()
    known = fresh = {word.encode() for word in _BUFFER_WORDS}
    if any(OPENS_LLTT.search(tree.files[key]) for key in tree.mentions("lltt")):
        known |= {b"record", b"replay", b"replay_insn"}
    while fresh:
        keys.update(found := tree.mentioning(fresh))
        fresh = {
            name for key in found for name, body in tree.definitions(key).items() if fresh & words_of(body)
        } - known
        known = known | fresh
    return [path for path in map(sources.shown, sorted(keys)) if sources.is_visible(path, arch)]


def _may_record(sources: Sources, arch: Arch, function: Function) -> bool:
    """Whether a recording may be open while it makes a call."""
    callers = partial(sources.program(arch).memo.get, "open recordings", partial(_above_open_recordings, sources, arch))
    return bool(_MAY_RECORD.search(function.text)) or function in callers()


def _above_open_recordings(sources: Sources, arch: Arch) -> set[Function]:
    """The callers of each function that returns with a recording open, or records what its caller gives it."""
    follower = Follower(Routines(sources.program(arch)), sources.published, plays=False, short=())
    functions = (each for path in _users(sources, arch) for each in sources.functions(path, arch))
    order = [each for each in functions if _MAY_RECORD.search(each.text)]
    callers: set[Function] = set()
    for function in order:
        try:
            trace = follower.follow(function)
        except TOO_INVOLVED:
            continue
        handed_on = function in callers and function.parameters and trace.unseen
        if trace.spills or handed_on or any(has_word(function.head_text, name.encode()) for name in trace.unseen):
            fresh = [each for each in sources.graph(arch).referrers(function).functions if each not in callers]
            callers.update(fresh)
            order += fresh
    return callers


def records_nothing(sources: Sources, path: str) -> bool:
    """Then its replays play what another file has recorded."""
    return not _RECORDS.search(sources.code(path).bare)
