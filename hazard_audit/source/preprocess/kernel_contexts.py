"""Answers questions about files for the one kernel that is being built, and shares the answers that any would get."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.contexts import Contexts
from hazard_audit.source.preprocess.environment import Environment
from hazard_audit.source.preprocess.switches import Variants
from hazard_audit.source.preprocess.translation import Translation, Visit

_Answer = TypeVar("_Answer")


class KernelContexts(Contexts):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        environment.builds_one_kernel = True
        self._kernel = ""
        self.own: frozenset[str] = frozenset()  # the kernel's files outside the library
        self._present: set[str] = set()  # the files that some result takes the kernel to hold
        self._absent: set[str] = set()

    def turn_to(self, kernel: str, own_files: Collection[str]) -> None:
        """Drops the results that do not hold for it."""
        self._kernel, self.own = kernel, frozenset(own_files)
        gone, come = self._present - self.own, self._absent & self.own
        self._present, self._absent = self._present - gone, self._absent - come
        if gone or come:
            self._memo.forget([*(("present", each) for each in gone), *(("absent", each) for each in come)])

    def rests_on(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._present.add(path)
            self._memo.use("present", path)

    def rests_on_absence(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._absent.add(path)
            self._memo.use("absent", path)

    def in_the_program(self, paths: Iterable[str]) -> list[str]:
        """No other kernel's."""
        built = super().in_the_program(paths)
        kernels = set(filter(layout.belongs_to_a_kernel, built))
        self.rests_on(kernels & self.own)
        self.rests_on_absence(kernels - self.own)
        return [each for each in built if each in self.own or each not in kernels]

    def _with_includers(
        self, path: str, other: str, question: Callable[[Translation, Visit], Variants[bool]], alone: Variants[bool]
    ) -> Variants[bool]:
        if layout.is_library(path) and layout.is_library(other):
            return alone
        self.rests_on([self._kernel])
        return self._within(self._kernel, path, question) or alone

    def _everywhere(
        self,
        path: str,
        question: Callable[[Translation, Visit], Variants[_Answer]],
        possible: Callable[[], Iterable[_Answer]],
    ) -> Variants[_Answer]:
        alone = self.translation(path)
        alone.reads = set()
        answer = question(alone, alone.start)
        rivals = {each for read in tuple(alone.reads) for each in self._rivals(*read) if not layout.is_library(each)}
        rivals -= self._includes.closure(path)
        if path == self._kernel or not rivals:
            return answer
        if self.own.isdisjoint(rivals):
            self.rests_on_absence(rivals)
            return answer
        if all(layout.is_header(each) and path in self._includes.included_by(each) for each in rivals):
            # Each defines the macro and then includes the file, so the order of the kernel's includes plays no part.
            self.rests_on(rivals & self.own)
            self.rests_on_absence(rivals - self.own)
        else:
            self.rests_on([self._kernel])
        return self._within(self._kernel, path, question) or answer
