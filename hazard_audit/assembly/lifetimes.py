"""Makes the analysis forget each unknown after its last test. Path conditions would otherwise grow without bound."""

import itertools
from collections.abc import Mapping, Sequence

from msgspec import Struct

from hazard_audit.analysis.conditions import FALSE, TRUE
from hazard_audit.analysis.stream import Block, Call, Forget, Instruction, MopWrite, Op, Routine
from hazard_audit.analysis.terms import Atom, Integer, symbols_of


def _values(op: Op) -> list[Integer]:
    if isinstance(op, MopWrite):
        return _values(op.value) if isinstance(op.value, Instruction) else [op.value]
    return [part.value for part in op.unknown] if isinstance(op, Instruction) else []


class Mentions(Struct, frozen=True):
    """The symbols that some code tests, and those that its words depend on."""

    tested: frozenset[Atom] = frozenset()
    in_words: frozenset[Atom] = frozenset()


def _union(parts: Sequence[Mentions]) -> Mentions:
    empty = frozenset[Atom]()
    return Mentions(empty.union(*(part.tested for part in parts)), empty.union(*(part.in_words for part in parts)))


def _mentions(block: Block, callees: Mapping[Routine, Mentions]) -> Mentions:
    tested = frozenset[Atom]().union(*(condition.symbols for condition, _ in block.edges))
    own = Mentions(tested, symbols_of(value for op in block.ops for value in _values(op)))
    called = [callees[op.routine] for op in block.ops if isinstance(op, Call)]
    return _union([own, *called]) if called else own


def limit_lifetimes(blocks: list[Block], callees: Mapping[Routine, Mentions]) -> Mentions:
    """The blocks come with a `Forget` where each of their own symbols is defined. Returns the caller's symbols."""
    defined = [frozenset[Atom]().union(*(op.symbols for op in each.ops if isinstance(op, Forget))) for each in blocks]
    mentions = [_mentions(block, callees) for block in blocks]
    everywhere, own = _union(mentions), frozenset[Atom]().union(*defined)
    in_conditions, only_in_words = everywhere.tested & own, everywhere.in_words - everywhere.tested
    used = [(each.tested | each.in_words) & in_conditions for each in mentions]
    live = _live_on_entry(blocks, used, defined)
    dying: list[list[frozenset[Atom]]] = []
    for index, block in enumerate(blocks):
        tested = mentions[index].tested
        if tested <= defined[index] and all(tested.isdisjoint(live[target]) for _, target in block.edges):
            # The only test: there is nothing to correlate it with.
            block.edges = [(TRUE, target) for condition, target in block.edges if condition is not FALSE]
            if not any(isinstance(op, Call) for op in block.ops):
                used[index] &= mentions[index].in_words
        dying.append([used[index].union(live[index]) - live[target] for _, target in block.edges])
        ops = (Forget(op.symbols & only_in_words) if isinstance(op, Forget) else op for op in block.ops)
        block.ops = [op for op in ops if not isinstance(op, Forget) or op.symbols]
    _forget_on_edges(blocks, dying)
    return Mentions(everywhere.tested - own, everywhere.in_words - own)


def _forget_on_edges(blocks: list[Block], dying: list[list[frozenset[Atom]]]) -> None:
    """Before the paths join, where their conditions would multiply."""
    numbers = list(itertools.accumulate((1 + sum(map(bool, edges)) for edges in dying), initial=0))
    result: list[Block] = []
    for block, symbols_by_edge in zip(blocks, dying, strict=True):
        edges, block.edges = block.edges, []
        result.append(block)
        for (condition, target), symbols in zip(edges, symbols_by_edge, strict=True):
            block.edges.append((condition, len(result) if symbols else numbers[target]))
            if symbols:
                result.append(Block([Forget(symbols)], [(TRUE, numbers[target])]))
    blocks[:] = result


def _live_on_entry(blocks: list[Block], used: list[frozenset[Atom]], defined: list[frozenset[Atom]]) -> list[set[Atom]]:
    predecessors: list[list[int]] = [[] for _ in blocks]
    for index, block in enumerate(blocks):
        for _, target in block.edges:
            predecessors[target].append(index)
    live = [set(symbols - own) for symbols, own in zip(used, defined, strict=True)]
    waiting = [(index, set(symbols)) for index, symbols in enumerate(live) if symbols]
    while waiting:
        index, symbols = waiting.pop()
        for before in predecessors[index]:
            if more := symbols - defined[before] - live[before]:
                live[before] |= more
                waiting.append((before, more))
    return live
