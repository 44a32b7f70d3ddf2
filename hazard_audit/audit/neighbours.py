"""What else an audit of one file must run, to find the pairs that an audit of their other end would."""

import contextlib
from collections.abc import Iterator
from functools import partial

from hazard_audit.analysis import limits
from hazard_audit.analysis.stream import Call, Deferred, Op, Routine
from hazard_audit.audit.plan import Plan
from hazard_audit.audit.runs import Entry, Runner
from hazard_audit.audit.seeds import has_sfpu_code
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax.declarations import Function


class Neighbours:
    def __init__(self, runner: Runner, plan: Plan, seeds: list[Function]) -> None:
        self._runner, self._graph, self._plan, self._seeds = runner, runner.graph, plan, seeds
        self._seen: set[Function] = set()

    def entries(self, path: str) -> list[Entry]:
        above = self._graph.ancestors(self._seeds)
        joined = sorted(set(self._joined()), key=lambda each: each.key)
        between = self._plan.needed(list(filter(self._may_meet_them, joined)), within={*above, *joined})
        around = (Entry(each) for each in above if not self._graph.is_plain(each))
        return [*self._plan.needed([*self._seeds, *self._with_vectors(path)]), *between, *around]

    def _with_vectors(self, path: str) -> list[Function]:
        """The file's sfpi code that calls raw instructions."""
        own = (each for each in self._runner.program.names.parsed(path).functions if each.uses_sfpi)
        return [each for each in own if any(word.startswith("SFP") for word in self._runner.footprints.of(each))]

    def _may_meet_them(self, function: Function) -> bool:
        """Whether a plan for its own file would run it, and then those of its callers that go on to them."""
        if self._graph.is_plain(function):
            return self._graph.issues(function)
        entry = Entry(function)
        return self._runner.run(entry).takes_setup or any(
            each.basis == "none" for each in self._plan.for_callers(entry)
        )

    def _joined(self) -> Iterator[Function]:
        """Their plain callers, and what those call before them; also after them, if they leave something stored."""
        graph, seeds, memo = self._graph, self._seeds, self._runner.program.memo
        stores = any(self._runner.run(self._plan.entry(each)).stored for each in seeds)
        is_own = any(not layout.is_library(each.file.path) for each in seeds)
        # What the library leaves unfinished in other units than the SFPU is not followed into kernels.
        in_kernels = is_own or any(map(has_sfpu_code, seeds))
        for callee in (order := list(seeds)):
            for caller in () if graph.is_public(callee) else graph.referrers(callee).functions:
                is_kernel = graph.is_plain(caller) and not layout.is_library(caller.file.path)
                if is_kernel and (not in_kernels or len(caller.text) > limits.KERNEL_BYTES):
                    if not is_own:
                        continue
                    yield from self._named_in(caller)
                elif graph.is_plain(caller):
                    key = caller, callee, stores
                    if (beside := memo.get(("beside", *key), partial(self._called_beside, *key))) is None:
                        continue
                    yield from (caller, *beside)
                if caller not in order:
                    order.append(caller)

    def _called_beside(self, caller: Function, callee: Function, also_after: bool) -> set[Function] | None:
        """None if it makes no such call."""
        ops_beside = partial(self._runner.footprints.ops_beside, caller, callee)
        self._runner.program.rests_on(caller)
        if (before := ops_beside(is_after=False)) is None:
            return None
        return set(self._called_in([*before, *((also_after and ops_beside(is_after=True)) or ())]))

    def _named_in(self, kernel: Function) -> list[Function]:
        """For one that takes too long to evaluate. The library's classes move data, and issue nothing."""
        graph = self._graph
        for function in (order := [kernel]):
            if graph.is_plain(function) and function not in self._seen:
                self._seen.add(function)
                named = (each for each in graph.named_by(function) if not graph.is_public(each))
                order += [each for each in named if not (each.owner and layout.is_library(each.file.path))]
        return order

    def _called_in(self, ops: list[Op]) -> Iterator[Function]:
        """Down to the first functions that are not plain. What the API leaves pending is followed no further."""
        seen: set[Routine] = set()
        for op in ops:
            named = op.functions if type(op) is Deferred else (op.routine.origin,) if type(op) is Call else ()
            callees = [each for each in named if isinstance(each, Function)]
            yield from (joined := [each for each in callees if not self._graph.is_public(each)])
            routine = op.routine if type(op) is Call else None
            if callees and not any(map(self._graph.is_plain, joined)):
                continue
            if type(op) is Deferred:
                with contextlib.suppress(limits.LimitExceededError, RecursionError):  # its caller's run would say so
                    routine = op.resolve()[0]
            if routine and routine not in seen:
                seen.add(routine)
                ops += [each for block in routine.blocks for each in block.ops]
