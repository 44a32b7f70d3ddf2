"""Builds one routine's blocks while its function is evaluated. A block starts only where something is issued."""

from msgspec import Struct

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.analysis.stream import Block, Op, Routine

# Loose ends: for each block, the condition under which control goes on from it to the current point.
Frontier = dict[int, Condition]


class Checkpoint(Struct, frozen=True):
    frontier: Frontier
    blocks: int
    emitted: int
    sizes: dict[int, tuple[int, int]]


def narrowed(frontier: Frontier, condition: Condition) -> Frontier:
    return {index: guard for index, held in frontier.items() if (guard := held & condition) is not FALSE}


def united(first: Frontier, second: Frontier) -> Frontier:
    return first | {index: guard | first.get(index, FALSE) for index, guard in second.items()}


class Flow:
    def __init__(self) -> None:
        self.blocks = [Block()]
        self.frontier: Frontier = {0: TRUE}
        self.emitted = 0

    def _open_block(self) -> Block | None:
        if len(self.frontier) == 1:
            ((index, guard),) = self.frontier.items()
            if guard is TRUE and not self.blocks[index].edges:
                return self.blocks[index]
        return None

    def last_op(self) -> Op | None:
        block = self._open_block()
        return block.ops[-1] if block and block.ops else None

    def emit(self, op: Op) -> None:
        self.emitted += bool(self.frontier)
        self.note(op)

    def note(self, op: Op) -> None:
        """For an op that by itself does not make the code one that issues something."""
        if self.frontier:
            (self._open_block() or self.blocks[self.start_block()]).ops.append(op)

    def start_block(self) -> int:
        self.blocks.append(Block())
        index = len(self.blocks) - 1
        self.jump(index)
        self.frontier = {index: TRUE}
        return index

    def gather(self) -> None:
        """Without a common block here, a row of optional arms needs an edge from each to every later one."""
        if len(self.frontier) > 1:
            self.start_block()

    def jump(self, target: int) -> None:
        for index, guard in self.frontier.items():
            self.blocks[index].edges.append((guard, target))
        self.frontier = {}

    def checkpoint(self) -> Checkpoint:
        sizes = {index: (len(self.blocks[index].ops), len(self.blocks[index].edges)) for index in self.frontier}
        return Checkpoint(self.frontier, len(self.blocks), self.emitted, sizes)

    def roll_back(self, checkpoint: Checkpoint) -> None:
        del self.blocks[checkpoint.blocks :]
        for index, (ops, edges) in checkpoint.sizes.items():
            del self.blocks[index].ops[ops:], self.blocks[index].edges[edges:]
        self.frontier, self.emitted = checkpoint.frontier, checkpoint.emitted

    def finish(self) -> Routine | None:
        """None if nothing is ever issued."""
        if not self.emitted:
            return None
        if self._open_block() is not self.blocks[-1]:
            self.start_block()
        return Routine(self.blocks)
