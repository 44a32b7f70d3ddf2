"""Makes the analysis forget each unknown after its last test. Path conditions would otherwise grow without bound."""

import itertools
from collections.abc import Mapping

from msgspec import Struct

from hazard_audit.analysis.conditions import TRUE
from hazard_audit.analysis.stream import Block, Call, Forget, Instruction, MopWrite, Op, Routine
from hazard_audit.analysis.terms import Atom, Integer, symbols_of


def _values(op: Op) -> list[Integer]:
    if isinstance(op, MopWrite):
        return _values(op.value) if isinstance(op.value, Instruction) else [op.value]
    return [part.value for part in op.unknown] if isinstance(op, Instruction) else []


class Mentions(Struct, frozen=True):
    """The symbols that matter to a routine's caller."""

    tested: frozenset[Atom]
    in_words: frozenset[Atom]  # these keep their identity for good, because a word may be replayed much later


def limit_lifetimes(blocks: list[Block], callees: Mapping[Routine, Mentions]) -> Mentions:
    """On entry, the blocks define each of their own symbols by a `Forget`."""
    in_words = symbols_of(value for block in blocks for op in block.ops for value in _values(op))
    in_words = in_words.union(*(mentions.in_words for mentions in callees.values()))
    defined = [frozenset[Atom]().union(*(op.symbols for op in each.ops if isinstance(op, Forget))) for each in blocks]
    tested = [
        frozenset[Atom]().union(
            *(condition.symbols for condition, _ in block.edges),
            *(callees[op.routine].tested for op in block.ops if isinstance(op, Call)),
        )
        for block in blocks
    ]
    ever_tested, own = frozenset[Atom]().union(*tested), frozenset[Atom]().union(*defined)
    live = _live_on_entry(blocks, [(symbols & own) - in_words for symbols in tested], defined)
    dying: list[list[frozenset[Atom]]] = []
    for index, block in enumerate(blocks):
        later = in_words.union(*(live[target] for _, target in block.edges)) if tested[index] else frozenset()
        is_only_test = tested[index] <= defined[index] and tested[index].isdisjoint(later)
        if is_only_test and not any(isinstance(op, Call) for op in block.ops):
            block.edges = [(TRUE, target) for _, target in block.edges]
            tested[index] = frozenset()
        held = (tested[index] & own).union(live[index]) - in_words
        dying.append([held - live[target] for _, target in block.edges])
        ops = (Forget(op.symbols & in_words) if isinstance(op, Forget) else op for op in block.ops)
        block.ops = [op for op in ops if not isinstance(op, Forget) or op.symbols]
    _forget_on_edges(blocks, dying)
    return Mentions(ever_tested - own, in_words)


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


def _live_on_entry(
    blocks: list[Block], tested: list[frozenset[Atom]], defined: list[frozenset[Atom]]
) -> list[set[Atom]]:
    predecessors: list[list[int]] = [[] for _ in blocks]
    for index, block in enumerate(blocks):
        for _, target in block.edges:
            predecessors[target].append(index)
    live = [set(symbols - own) for symbols, own in zip(tested, defined, strict=True)]
    waiting = [(index, set(symbols)) for index, symbols in enumerate(live) if symbols]
    while waiting:
        index, symbols = waiting.pop()
        for before in predecessors[index]:
            if more := symbols - defined[before] - live[before]:
                live[before] |= more
                waiting.append((before, more))
    return live
