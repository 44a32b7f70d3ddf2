"""Most scalar code leaves empty blocks behind. This drops them, so that the analysis has less to walk."""

from hazard_audit.analysis.conditions import TRUE
from hazard_audit.analysis.stream import Block, Call, Forget, Instruction, MopWrite, Op, Routine
from hazard_audit.analysis.terms import Atom, Integer, symbols_of

EXIT = 1  # the index of the returning block, until `tidy` moves it to the end


def _values(op: Op) -> list[Integer]:
    if isinstance(op, MopWrite):
        return _values(op.value) if isinstance(op.value, Instruction) else [op.value]
    return [part.value for part in op.unknown] if isinstance(op, Instruction) else []


def symbols_used(blocks: list[Block]) -> frozenset[Atom]:
    """Not counting called routines."""
    in_words = symbols_of(value for block in blocks for op in block.ops for value in _values(op))
    return in_words.union(*{condition.symbols for block in blocks for condition, _ in block.edges})


def tidy(blocks: list[Block], used: frozenset[Atom]) -> Routine | None:
    """None if nothing is issued and the routine can return."""
    returns = any(target == EXIT for block in blocks for _, target in block.edges)
    if returns and all(isinstance(op, Forget) for block in blocks for op in block.ops):
        return None
    for block in blocks:
        ops = (Forget(op.symbols & used) if isinstance(op, Forget) else op for op in block.ops)
        block.ops = [op for op in ops if not isinstance(op, Forget) or op.symbols]
    # Later blocks first, so that a chain of empty ones collapses in one sweep.
    shortcuts: dict[int, int] = {}
    for index in range(len(blocks) - 1, EXIT, -1):
        block = blocks[index]
        block.edges = [(condition, shortcuts.get(target, target)) for condition, target in block.edges]
        if len(block.edges) == 2 and block.edges[0] == (~block.edges[1][0], block.edges[1][1]):
            block.edges = [(TRUE, block.edges[0][1])]
        if not block.ops and len(block.edges) == 1 and block.edges[0][0] is TRUE:
            target = block.edges[0][1]
            if target > index or target == EXIT:
                shortcuts[index] = target
    kept = [index for index in range(len(blocks)) if index != EXIT and index not in shortcuts] + [EXIT]
    numbers = {index: number for number, index in enumerate(kept)}
    for index in kept:
        edges = blocks[index].edges
        blocks[index].edges = [(condition, numbers[shortcuts.get(target, target)]) for condition, target in edges]
    return Routine([blocks[index] for index in kept])


def ops_within(routine: Routine) -> list[Op]:
    """Those of the routine and of all that it calls."""
    ops: list[Op] = []
    seen, waiting = {routine}, [routine]
    while waiting:
        own = [op for block in waiting.pop().blocks for op in block.ops]
        ops += own
        callees = {op.routine for op in own if isinstance(op, Call)} - seen
        seen |= callees
        waiting += callees
    return ops
