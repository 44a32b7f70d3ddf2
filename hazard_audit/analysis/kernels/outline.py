"""A kernel on one thread as a single graph: its helpers are spread out, and each call of the library is one node."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.kernels.accesses import Path, callee_of
from hazard_audit.analysis.kernels.calls import Operation, Use, is_variant_of_an_init
from hazard_audit.analysis.kernels.unknowns import Assignment
from hazard_audit.analysis.stream import (
    Block,
    Call,
    Compiled,
    Deferred,
    Forget,
    Instruction,
    MopWrite,
    Op,
    Opaque,
    Passes,
    Routine,
)

_NO_INIT = re.compile(r"(?:has_)?value(?:_or)?|size|get\w*|(?:wait|pop)_front|(?:reserve|push)_back|Hash\d+_CT")
OWN_CODE = "the kernel's own code"


class Step(Struct, eq=False):
    """A call of the library, or a stretch of instructions with no such call among them."""

    use: Use
    location: Location | None  # of the call
    own: frozenset[str] = frozenset()  # the mnemonics of a stretch that holds some of the kernel's own


class Descent(NamedTuple):
    routine: Routine
    location: Location | None
    repeats: bool


Part = Step | Opaque | Forget | Passes


class Node(Struct, eq=False):
    index: int
    part: Part | None
    path: Path  # the calls of helpers that lead here
    edges: list[tuple[Condition, "Node"]] = field(default_factory=list)
    before: list["Node"] = field(default_factory=list)
    end: int = 0  # on the path that skips a loop: the index at which the loop ends


class _Content(NamedTuple):
    has_structure: bool  # it holds a call of the library, or one that is out of sight
    mnemonics: frozenset[str]
    is_own: bool


_Stretch = tuple[list[Part | Descent], list[tuple[Condition, int]]]


class Outlines:
    """For one kernel. `is_library` tells by its path whether a file is; `on_use` is told when its own code is run."""

    def __init__(self, thread: Assignment, is_library: Callable[[str], bool], on_use: Callable[[], None]) -> None:
        self._thread, self._is_library, self._on_use = thread, is_library, on_use
        self._open: set[Routine] = set()
        self._stretches, self._content = cache(self._stretches_of), cache(self._content_in)

    def of(self, routine: Routine) -> list[Node]:
        """In the order of the text. The first node is the entry."""
        nodes = [Node(0, None, ())]
        self._spread(routine, (), nodes[0], nodes)
        skips: list[Node] = []
        for node in nodes:
            if type(node.part) is Passes and node.part.kind == "none":
                skips.append(node)
            elif type(node.part) is Passes and node.part.kind == "end" and skips:
                skips.pop().end = node.index
        return nodes

    def _spread(self, routine: Routine, path: Path, start: Node, nodes: list[Node]) -> Node | None:
        """Gives the node at which it returns."""
        if len(nodes) > limits.OUTLINE_NODES or len(path) > limits.CALL_DEPTH:
            raise limits.LimitExceededError("calls, with the helpers spread out", limits.OUTLINE_NODES)

        def add(part: Part | None, after: Node | None) -> Node:
            nodes.append(Node(len(nodes), part, path))
            if after:
                _link(after, TRUE, nodes[-1])
            return nodes[-1]

        stretches = self._stretches(routine)
        ends: dict[int, tuple[Node, Node | None]] = {}
        for index, (parts, _) in stretches.items():
            first = start if len(stretches) == 1 else add(None, None if index else start)
            last: Node | None = first
            for part in parts:
                if last and isinstance(part, Descent):
                    head = add(None, last) if part.repeats else last
                    last = self._spread(part.routine, (*path, part.location) if part.location else path, head, nodes)
                    if last and part.repeats:
                        _link(last, TRUE, head)
                        last = add(None, last)
                elif last and not isinstance(part, Descent):
                    last = add(part, last)
            ends[index] = first, last
        returned = None
        for index, (_, edges) in stretches.items():
            for guard, target in edges if (last := ends[index][1]) else ():
                if target < 0:
                    returned = last
                elif last:
                    _link(last, guard, ends[target][0])
        return returned

    def _stretches_of(self, routine: Routine) -> dict[int, _Stretch]:
        """The blocks that the thread reaches, with those that simply follow one another joined. -1 is the return."""
        blocks, edges = routine.blocks, self._live_edges(routine)
        entries = [target for own in edges.values() for _, target in own]
        counts = dict.fromkeys(entries, 0)
        for target in entries:
            counts[target] += 1
        stretches, joined = {}, set()
        for index in sorted(edges):
            if index not in joined:
                ops, own = list(blocks[index].ops), edges[index]
                while len(own) == 1 and own[0][0] is TRUE and (target := own[0][1]) > index and counts[target] == 1:
                    joined.add(target)
                    ops, own = ops + blocks[target].ops, edges[target]
                stretches[index] = list(self._parts(ops)), own
        return stretches

    def _live_edges(self, routine: Routine) -> dict[int, list[tuple[Condition, int]]]:
        edges: dict[int, list[tuple[Condition, int]]] = {}
        for index in (todo := [0]):
            if index not in edges:
                guards = ((self._thread(guard), target) for guard, target in routine.blocks[index].edges)
                edges[index] = [each for each in guards if each[0] is not FALSE]
                todo += [target for _, target in edges[index]]
                edges[index] += [(TRUE, -1)] * (index == len(routine.blocks) - 1)
        return edges

    def _parts(self, ops: list[Op]) -> Iterator[Part | Descent]:
        stretch: list[Op] = []
        for op in ops:
            content = self._content_of(op)
            is_variant = (
                isinstance(op, (Call, Deferred)) and op.location and is_variant_of_an_init(op.location.instruction)
            )
            if not (content.has_structure or is_variant or isinstance(op, (Forget, Passes))):
                stretch += [op] * bool(content.mnemonics)
                continue
            yield from self._as_step(stretch)
            stretch = []
            if type(op) is Deferred and isinstance(op.use, Use):
                yield Step(op.use, op.location)
            elif isinstance(op, (Opaque, Forget, Passes)):
                yield op
            elif not content.has_structure:
                yield from self._as_step([op], is_variant=True)
            elif isinstance(op, (Call, Deferred)) and (callee := callee_of(op)):
                yield Descent(callee, op.location, type(op) is Call and op.times > 1)
        yield from self._as_step(stretch)

    def _as_step(self, ops: list[Op], is_variant: bool = False) -> Iterator[Step]:
        if ops:
            routine, contents = Routine([Block(ops)]), list(map(self._content_of, ops))
            resolve = partial(_resolved, routine, self._on_use)
            operation = Operation(OWN_CODE, "variant" if is_variant else "other", resolve, lambda: None)
            mnemonics = frozenset().union(*(each.mnemonics for each in contents))
            yield Step(Use(operation, {}), None, mnemonics if any(each.is_own for each in contents) else frozenset())

    def _content_of(self, op: Op) -> _Content:
        if isinstance(op, (Instruction, Compiled, MopWrite)):
            name = op.mnemonic if isinstance(op, Instruction) else type(op).__name__
            return _Content(False, frozenset({name}), not self._is_library(op.location.path))
        if type(op) is Opaque:
            is_own = not self._is_library(op.location.path)
            return _Content(is_own and _may_be_an_init(op), frozenset({"INSN"} if op.is_site else ()), is_own)
        if type(op) is Deferred and op.use:
            return _Content(True, frozenset(), False)
        callee = callee_of(op)
        if callee is None or callee in self._open:
            return _Content(callee is not None, frozenset(), False)
        return self._content(callee)

    def _content_in(self, routine: Routine) -> _Content:
        self._open.add(routine)
        try:
            inner = [self._content_of(op) for index in self._live_edges(routine) for op in routine.blocks[index].ops]
        finally:
            self._open.discard(routine)
        return _Content(
            any(each.has_structure for each in inner),
            frozenset().union(*(each.mnemonics for each in inner)),
            any(each.is_own and each.mnemonics for each in inner),
        )


def _resolved(routine: Routine, on_use: Callable[[], None]) -> tuple[Routine, None]:
    on_use()
    return routine, None


def _may_be_an_init(unseen: Opaque) -> bool:
    is_call = unseen.reason_code != "unresolved-word" and not unseen.is_implicit
    return is_call and not _NO_INIT.fullmatch(unseen.location.instruction)


def take_apart(nodes: list[Node]) -> None:
    """A graph without edges is freed at once, which is many times quicker than a garbage collection."""
    for node in nodes:
        node.edges.clear()
        node.before.clear()


def _link(source: Node, guard: Condition, target: Node) -> None:
    source.edges.append((guard, target))
    target.before.append(source)
