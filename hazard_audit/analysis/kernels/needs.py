"""What a tile call needs of its own init, and whether another writer's values will do. Kernels share the answers."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, renew_budget, same
from hazard_audit.analysis.kernels.accesses import Accesses
from hazard_audit.analysis.kernels.bits import Bits
from hazard_audit.analysis.kernels.calls import Operation, Role
from hazard_audit.analysis.kernels.contents import DEFAULT_CONSTANTS, Run, Table, Write
from hazard_audit.analysis.kernels.items import Item
from hazard_audit.analysis.kernels.unknowns import Elimination, RoleOf, is_of_the_build
from hazard_audit.analysis.machine import NOWHERE
from hazard_audit.analysis.terms import Atom, unknown
from hazard_audit.isa.operands import MINUS_ONE

_SET_BY_FIRMWARE: dict[Item, Table] = {
    Item("LReg", MINUS_ONE): {Write(Bits(DEFAULT_CONSTANTS[MINUS_ONE]), NOWHERE, ()): TRUE}
}


class Difference(NamedTuple):
    """Conditions on the build. Where the item is `same`, it is so only if both calls were given the same `inputs`."""

    certain: Condition
    possible: Condition
    same: Condition = FALSE
    inputs: frozenset[Atom] = frozenset()
    write: Write | None = None  # one that differs


class Needs:
    """On one thread. With `only_sfpu`, a tile call that issues no SFPU instruction needs nothing."""

    def __init__(self, accesses: Accesses, role_of: RoleOf, only_sfpu: bool) -> None:
        self._accesses, self._remember, self._only_sfpu = accesses, accesses.remember, only_sfpu
        self.role_of = role_of
        self._loose = Elimination(lambda atom: not is_of_the_build(role_of, atom))
        self._free = Elimination(self._is_free)

    def _is_free(self, atom: Atom) -> bool:
        return any(self.role_of(each) is Role.FREE for each in atom.symbols)

    def run(self, operation: Operation) -> Run:
        found: Run = self._remember((self, operation), partial(self._run, operation))
        return found

    def _run(self, operation: Operation, before: dict[Item, Table] | None = None) -> Run:
        renew_budget()  # or what fits in it would hang on which calls other kernels have had run
        return Run(self._accesses, operation.resolve()[0], before)

    def is_judged(self, operation: Operation) -> bool:
        if operation.kind != "tile":
            return False
        run = self.run(operation)
        return bool(run.read) and (run.uses_sfpu or not self._only_sfpu) and operation.own_init() is not None

    def builds(self, operation: Operation) -> Condition:
        """Those in which none of its assertions fails."""
        return self._loose.some(self.run(operation).returns)

    def writes(self, operation: Operation) -> dict[Item, Condition]:
        """Where that hangs on something of the run, one unknown stands for all of it."""

        def compute() -> dict[Item, Condition]:
            run, chance = self.run(operation), same(unknown(f"what {operation.name} does at run time", 0, 1), 1)
            invalid = ~self.builds(operation)
            return {
                item: invalid | self._loose.every(when, run.returns) | self._loose.some(when & run.returns) & chance
                for item, when in run.written.items()
            }

        found: dict[Item, Condition] = self._remember((self, "writes", operation), compute)
        return found

    def inits(self, operation: Operation) -> dict[Operation, Condition]:
        """Itself, if it is one, and those that it calls."""
        inner = {init: self._loose.some(when) for init, when in self.run(operation).inits.items()}
        return {operation: TRUE} | inner if operation.kind == "init" else inner

    def after(self, init: Operation, tile: Operation) -> Run:
        """The tile call, run straight after the init."""
        found: Run = self._remember((self, init, tile), lambda: self._run(tile, self.run(init).tables))
        return found

    def needed(self, init: Operation, tile: Operation) -> dict[Item, Condition]:
        def compute() -> dict[Item, Condition]:
            written, run = self.run(init).written, self.after(init, tile)
            needs = {item: when & written.get(item, FALSE) & run.returns for item, when in run.read.items()}
            return {item: when for item, when in needs.items() if when is not FALSE}

        found: dict[Item, Condition] = self._remember((self, "needed", init, tile), compute)
        return found

    def difference(self, init: Operation, tile: Operation, writer: Operation | None, item: Item) -> Difference:
        """Between what the init leaves and what the writer does. With no writer, the item is as the kernel found it."""
        key: Hashable = (self, init, tile, writer, item)
        found: Difference = self._remember(key, partial(self._difference, init, tile, writer, item))
        return found

    def _difference(self, init: Operation, tile: Operation, writer: Operation | None, item: Item) -> Difference:
        need, wanted = self.needed(init, tile).get(item, FALSE), self.run(init).tables.get(item, {})
        held = self.run(writer).tables.get(item, {}) if writer else _SET_BY_FIRMWARE.get(item)
        if need is FALSE:
            return Difference(FALSE, FALSE)
        differs, doubted, culprit = (TRUE if held is None else FALSE), FALSE, None
        inputs: set[Atom] = set()
        for write, when in (held or {}).items():
            for own, also in wanted.items():
                if (both := when & also) is FALSE:
                    continue
                answer = write.bits.equals(own.bits)
                if answer is False:
                    differs, culprit = differs | both, culprit or write
                elif answer:
                    inputs |= both.symbols | own.bits.symbols
                elif not any(map(self._is_free, own.bits.symbols)):
                    doubted |= both
        written = TRUE if held is None else any_of(held.values())
        if writer:
            written &= self.run(writer).returns
        valid = self.run(init).returns
        certain, possible = (self._free.every(need & each, valid) & written for each in (differs, differs | doubted))
        within = self._free.some(need & valid) & written
        return Difference(
            self._loose.every(certain, within),
            self._loose.some(possible),
            self._loose.some(within),
            frozenset(inputs),
            culprit or next(iter(held or ()), None),
        )
