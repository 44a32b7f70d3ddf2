"""Most scalar code leaves empty blocks behind. This drops them, so that the analysis has less to walk."""

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.analysis.stream import Block, Call, Forget, Op, Routine

EXIT = 1  # the index of the returning block, until `tidy` moves it to the end


def issues_nothing(blocks: list[Block]) -> bool:
    returns = any(target == EXIT for block in blocks for _, target in block.edges)
    return returns and all(isinstance(op, Forget) for block in blocks for op in block.ops)


def tidy(blocks: list[Block]) -> Routine:
    # Later blocks first, so that a chain of empty ones collapses in one sweep.
    shortcuts: dict[int, int] = {}
    for index in range(len(blocks) - 1, EXIT, -1):
        block = blocks[index]
        ways: dict[int, Condition] = {}
        for condition, target in block.edges:
            if target != index or block.ops:  # a loop that only waits changes nothing
                end = shortcuts.get(target, target)
                ways[end] = ways.get(end, FALSE) | condition
        block.edges = [(condition, target) for target, condition in ways.items()]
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
