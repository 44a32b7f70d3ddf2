"""STATE-CLOBBER and STATE-MISSING: whether each tile call finds what its own init leaves.

A walk back from the tile call, with no conditions, nearly always shows that nothing else has written what it needs.
Only where something may have is that item followed, with its conditions, through the nodes of that walk.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypeVar

from hazard_audit.analysis.cases import FindBuild
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, renew_budget
from hazard_audit.analysis.findings import SEVERITY, Finding
from hazard_audit.analysis.kernels.calls import Operation, OwnInit
from hazard_audit.analysis.kernels.faults import Fault, Reference, finding_for, past_a_limit, use_at
from hazard_audit.analysis.kernels.items import Item
from hazard_audit.analysis.kernels.needs import Difference, Needs
from hazard_audit.analysis.kernels.outline import Node, Step, take_apart
from hazard_audit.analysis.kernels.paths import Branching, Move, Paths
from hazard_audit.analysis.kernels.pruning import contracted, has_one_between
from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.analysis.stream import Opaque
from hazard_audit.analysis.terms import Atom
from hazard_audit.isa.arch import Arch

_Any = TypeVar("_Any", bound=Hashable)
_NO_DIFFERENCE = Difference(FALSE, FALSE)


class _State(NamedTuple):
    reference: Reference | None
    writer: Node | None  # the entry if the item is unwritten, and None if no value can be a fault


class _Stretch(NamedTuple):
    """All that may run between a tile call and the own inits, or the entry, before it."""

    nodes: set[Node]
    starts: list[Node]


class StateRules:
    """For one kernel on one thread. `input_of` gives the key in `Use.given` of the argument that a symbol hangs on."""

    def __init__(self, arch: Arch, nodes: list[Node], needs: Needs, input_of: Callable[[Atom], Hashable]) -> None:
        self._arch, self._needs, self._input_of = arch, needs, input_of
        operations = dict.fromkeys(node.part.use.operation for node in nodes if type(node.part) is Step)
        self._judged = set(filter(needs.is_judged, operations))
        self._writes = {each: needs.writes(each) for each in operations} if self._judged else {}
        self._inits = {each: inits for each in self._writes if (inits := needs.inits(each))}
        matter = {each for each, writes in self._writes.items() if writes or needs.builds(each) is not TRUE}
        matter.update(self._judged, self._inits)
        self._nodes = contracted(nodes, lambda step: step.use.operation in matter) if matter else []
        self._steps = {node: node.part.use.operation for node in self._nodes if type(node.part) is Step}
        self._references = cache(self._references_for)
        self._arrivals: dict[Hashable, dict[Node, dict[Any, Condition]]] = {}

    @cached_property
    def _branching(self) -> Branching:
        return Branching(self._nodes, self._needs)

    def findings(self, builds: FindBuild) -> list[Finding]:
        """One for each tile call, however many ways lead to it. It can be asked for once."""
        worst: dict[object, Finding] = {}
        for node, tile in self._steps.items():
            if tile in self._judged and type(node.part) is Step and (own := tile.own_init()):
                known = worst.get(node.part.location)
                if known and known.reason_code in (None, "limit"):
                    continue
                try:
                    found = self._judge(node, tile, own, builds)
                except LimitExceededError as error:
                    found = past_a_limit(self._arch, node, error)
                if found:
                    worst[node.part.location] = max(known or found, found, key=lambda each: SEVERITY[each.verdict])
        take_apart(self._nodes)
        return list(worst.values())

    def _references_for(self, own: OwnInit) -> dict[Node, list[tuple[Operation, Condition]]]:
        """The nodes that may run the own init. The conditions of one node's exclude each other."""
        by_operation = {}
        for operation, inits in self._inits.items():
            options, rest = [], TRUE
            for init, when in inits.items():
                if (holds := rest & when & own.is_it(init)) is not FALSE:
                    options.append((init, holds))
                    rest &= ~holds
            if options:
                by_operation[operation] = options
        return {node: by_operation[each] for node, each in self._steps.items() if each in by_operation}

    def _stretch(self, tile: Node, own: OwnInit) -> _Stretch:
        references = self._references(own)
        places = [node.index for node in references]
        stretch, todo = _Stretch({tile}, []), list(tile.before)
        seen = set(todo)
        for node in todo:
            if not node.index or (node in references and references[node][0][1] is TRUE):
                stretch.starts.append(node)
            elif not (node.end and _skips_one(node, places)):
                stretch.nodes.add(node)
                todo += [each for each in node.before if each not in seen]
                seen.update(node.before)
        return stretch

    def _is_excused(self, writer: Operation, own: OwnInit) -> bool:
        other = writer.own_init() if writer.kind == "tile" else None
        return writer.kind == "variant" or bool(other and other.family == own.family)

    def _difference(self, state: _State, tile: Operation, own: OwnInit, item: Item) -> Difference:
        reference, writer = state
        if writer is None or (reference and reference.node is writer and reference.init is self._steps[writer]):
            return _NO_DIFFERENCE
        found = self._needs.difference(
            reference.init if reference else own.stand_in(), tile, self._steps.get(writer), item
        )
        if reference and writer.index and reference.node is not writer:
            mine, theirs = (use_at(each).given for each in (reference.node, writer))
            if any(mine.get(key) != theirs.get(key) for key in map(self._input_of, found.inputs)):
                return found._replace(possible=found.possible | found.same)
        return found

    def _suspects(self, stretch: _Stretch, tile: Operation, own: OwnInit) -> dict[Item, None]:
        """The items that some writer in the stretch may leave otherwise than some reference there."""
        known = self._references(own)
        inside = sorted((*stretch.starts, *stretch.nodes), key=lambda node: node.index)
        references: list[Reference | None] = [
            Reference(node, init) for node in inside for init, _ in known.get(node, ())
        ]
        references += [None] * (self._nodes[0] in stretch.starts)
        writers = [node for node in inside if node in self._steps and self._writes[self._steps[node]]]
        writers = [node for node in writers if not self._is_excused(self._steps[node], own)]
        foreign = [node for node in writers if node in stretch.nodes]
        suspects: dict[Item, None] = {}
        for reference in references:
            is_wrapped = reference and reference.init is not self._steps[reference.node]
            rivals = [
                *foreign,
                *([reference.node] if reference and is_wrapped else [] if reference else self._nodes[:1]),
            ]
            init = reference.init if reference else own.stand_in()
            for writer in rivals:
                written = self._needs.run(init).written.keys()
                if writer.index:
                    written &= self._writes[self._steps[writer]].keys()  # type: ignore[assignment]
                for item in self._needs.needed(init, tile) if written else ():
                    if item not in written or item in suspects:
                        continue
                    if self._difference(_State(reference, writer), tile, own, item).possible is not FALSE:
                        suspects[item] = None
        return suspects

    def _judge(self, node: Node, tile: Operation, own: OwnInit, builds: FindBuild) -> Finding | None:
        renew_budget()
        stretch = self._stretch(node, own)
        operations = list(dict.fromkeys(self._steps.values()))
        alike: dict[Hashable, list[Item]] = {}
        for item in self._suspects(stretch, tile, own):
            alike.setdefault(tuple(self._writes[each].get(item) for each in operations), []).append(item)
        references = [each for each in (*stretch.starts, *stretch.nodes) if each in self._references(own)]
        faults: list[Fault] = []
        is_coarse = False
        for items in alike.values():
            # Most suspects are cleared by the branches around the inits alone. If not, the writers' count too.
            tested = self._branching.deciding((node, *references))
            if not self._may_be_overwritten(node, own, stretch, items, self._branching.paths(tested)):
                continue
            while True:
                paths = self._branching.paths(tested)
                states = self._states_at(node, own, stretch, items[0], paths)
                found = list(self._faults(states, tile, own, items))
                more = self._branching.deciding(state.writer for state in states if state.writer)
                if any(state.writer is None for state in states):
                    more |= self._branching.deciding(self._excusing(stretch, own, items[0]))
                more = more.union(*(self._branching.atoms_of(each.possible) for each in found))
                if not found or more <= tested:
                    break
                tested |= more
            faults, is_coarse = faults + found, is_coarse or paths.is_coarse
        if not faults:
            return None
        return finding_for(self._arch, node, own, faults, self._branching, is_coarse, builds)

    def _may_be_overwritten(self, tile: Node, own: OwnInit, stretch: _Stretch, items: list[Item], paths: Paths) -> bool:
        """Tells only whether the last writer is the own init, which takes two states."""
        references, call = self._references(own), self._steps[tile]
        places = [node.index for node in references]

        def move(node: Node, is_foreign: bool, when: Condition) -> Iterator[tuple[bool, Condition]]:
            for init, holds in references.get(node, ()):
                state = _State(Reference(node, init), node)
                yield (
                    any(self._difference(state, call, own, each).possible is not FALSE for each in items),
                    when & holds,
                )
                when &= ~holds
            writes = self._writes[self._steps[node]].get(items[0], FALSE) if node in self._steps else FALSE
            if not (node.end and _skips_one(node, places)):
                yield True, when & writes
                yield is_foreign and type(node.part) is not Opaque, when & ~writes

        leaving = partial(_leaving, stretch, lambda _: TRUE, move, lambda _: True)
        return True in self._arriving(tile, stretch, (call, *items), paths, leaving, move)

    def _arriving(
        self,
        tile: Node,
        stretch: _Stretch,
        question: Hashable,
        paths: Paths,
        leaving: Callable[[], dict[Node, dict[_Any, Condition]]],
        move: Move[_Any],
    ) -> dict[_Any, Condition]:
        """A stretch holds that of each like tile call inside it, so one walk answers for them all."""
        known = self._arrivals.setdefault((question, paths), {})
        if tile not in known:
            arrived, call = paths.flow(leaving(), stretch.nodes, move), self._steps[tile]
            known.update({each: arrived.get(each, {}) for each in stretch.nodes if self._steps.get(each) is call})
        return known[tile]

    def _excusing(self, stretch: _Stretch, own: OwnInit, item: Item) -> Iterator[Node]:
        for node in stretch.nodes:
            operation = self._steps.get(node)
            if type(node.part) is Opaque or (
                operation and item in self._writes[operation] and self._is_excused(operation, own)
            ):
                yield node

    def _faults(
        self, states: dict[_State, Condition], tile: Operation, own: OwnInit, items: list[Item]
    ) -> Iterator[Fault]:
        reached = any_of(states.values()) & self._needs.builds(tile)
        for state, when in states.items():
            for item in items:
                found = self._difference(state, tile, own, item)
                if state.writer and (possible := when & found.possible & reached) is not FALSE:
                    certain = possible & found.certain
                    yield Fault(item, state.reference, state.writer, found.write, certain, possible, reached)

    def _states_at(
        self, tile: Node, own: OwnInit, stretch: _Stretch, item: Item, paths: Paths
    ) -> dict[_State, Condition]:
        references = self._references(own)
        writers = {node: when for node, each in self._steps.items() if (when := self._writes[each].get(item))}
        places = sorted({node.index for node in (*references, *writers)} | set(self._unseen))

        def move(node: Node, state: _State, when: Condition) -> Iterator[tuple[_State, Condition]]:
            if type(node.part) is Opaque:
                yield _State(state.reference, None), when
            elif node not in references and node not in writers:
                if not (node.end and _skips_one(node, places)):
                    yield state, when
            else:
                writes = writers.get(node, FALSE)
                writer = None if self._is_excused(self._steps[node], own) else node
                for init, holds in references.get(node, ()):
                    yield _State(Reference(node, init), writer), when & holds & writes
                    yield _State(Reference(node, init), None), when & holds & ~writes
                    when &= ~holds
                yield _State(state.reference, writer), when & writes
                yield state, when & ~writes

        leaving = partial(_leaving, stretch, lambda start: paths.reached.get(start, FALSE), move, partial(_State, None))
        return self._arriving(tile, stretch, (own, item), paths, leaving, move)

    @cached_property
    def _unseen(self) -> list[int]:
        return [node.index for node in self._nodes if type(node.part) is Opaque]


def _leaving(
    stretch: _Stretch, reached: Callable[[Node], Condition], move: Move[_Any], unwritten: Callable[[Node], _Any]
) -> dict[Node, dict[_Any, Condition]]:
    renew_budget()
    leaving: dict[Node, dict[_Any, Condition]] = {start: {} for start in stretch.starts}
    for start, states in leaving.items():
        for state, when in move(start, unwritten(start), reached(start) if start.index else TRUE):
            states[state] = states.get(state, FALSE) | when
    return leaving


def _skips_one(skip: Node, places: list[int]) -> bool:
    """A loop of unknown count runs at least once. A path that skips one is followed only if that changes nothing."""
    return has_one_between(places, skip.index, skip.end)
