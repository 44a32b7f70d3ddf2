"""The tree as one architecture sees it, and what evaluating a function in it gives."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.stream import Instruction, Routine
from hazard_audit.analysis.terms import Atom, Term, term_of
from hazard_audit.isa.arch import Arch
from hazard_audit.source.evaluate.values import ANY_TYPE, Enumerated, TypeName, Value
from hazard_audit.source.names.additions import Additions
from hazard_audit.source.names.lookup import Names
from hazard_audit.source.names.meanings import Meanings
from hazard_audit.source.preprocess.lexing import SiteMark
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.preprocessor import Preprocessor
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function

if TYPE_CHECKING:
    from hazard_audit.source.evaluate.kernels.program import KernelProgram


class Instance(Struct, eq=False):
    """One function, evaluated for one set of arguments."""

    function: Function | None
    routine: Routine | None = None
    constants: tuple[tuple[str, int], ...] = ()  # the arguments that are known numbers
    result: Value | None = None  # None: an unknown of its own at each call
    is_vague: bool = False  # that unknown stands for something that was not worked out
    issued: set[Location] = field(default_factory=set)
    unknown_words: set[Location] = field(default_factory=set)
    escaped: set[str] = field(default_factory=set)  # functions called, or handed on, out of sight
    lost_lambdas: set[nodes.Lambda] = field(default_factory=set)  # stored where their calls are not followed
    skips_code: bool = False  # some that is in sight, and runs unnamed for an object, is not followed
    callees: list["Instance"] = field(default_factory=list)
    open_symbols: list[Atom] = field(default_factory=list)  # its own, where the caller can still see them
    writes_memory: int = 0  # the widest reach of what it writes outside itself
    result_type: TypeName = ANY_TYPE
    issuing_calls: int = 0  # those that may lead to an instruction
    changes_this: bool = False  # or lets its address out
    reusable: bool = True


def with_callees(instances: Iterable[Instance]) -> list[Instance]:
    seen = set(order := list(dict.fromkeys(instances)))
    for instance in order:
        order += [each for each in dict.fromkeys(instance.callees) if each not in seen]
        seen.update(instance.callees)
    return order


def lost_sites(instances: Iterable[Instance]) -> set[SiteMark]:
    parts = (part for instance in instances for each in instance.lost_lambdas for part in nodes.walk(each))
    return {part.site for part in parts if type(part) is nodes.Word}


class Program:
    def __init__(
        self, tree: SourceTree, arch: Arch, defines: Mapping[str, str | None], memo: Memo | None = None
    ) -> None:
        self.tree, self.arch = tree, arch
        self.memo = Memo() if memo is None else memo
        self.kernels: KernelProgram | None = None  # itself, if it evaluates compute kernels as wholes
        self.marks_loops = False  # for counting: passes are marked, and more of them are unrolled
        self.preprocessor = Preprocessor(tree, arch, self.memo, defines)
        self.names = Names(tree, arch, self.memo, self.preprocessor)
        self.encodings = tree.encodings(arch)
        self.instructions: dict[tuple[object, ...], Instruction] = {}
        self.active: list[object] = []  # what is being evaluated, outermost first
        self._runaways: set[object] = set()
        self.objects: dict[Term, TypeName] = {}  # unknowns of a type that may be a class
        self.additions = Additions(tree, self.memo, self.names)
        self.meanings = Meanings(tree, self.memo, self.preprocessor, self.names)

        self.steps = 0
        self.forks_left = math.inf
        self._symbols: dict[tuple[object, ...], Term] = {}

    def rests_on(self, function: Function) -> None:
        """What is being worked out depends on the function's body."""
        self.memo.use("outline", function.file.path)
        self.memo.use("function", function.name)

    def symbol(
        self, name: str, low: int, high: int, values: tuple[int, ...] | None = None, owner: object = None
    ) -> Term:
        """An unknown that is the same wherever it is named: a parameter of an entry point, or an undeclared name."""
        key = (name, low, high, values, owner)
        if key not in self._symbols:
            self._symbols[key] = term_of(Atom(name, low, high, values))
        return self._symbols[key]

    def enumerated(self, name: str, span: tuple[int, int], usual: tuple[int, ...], owner: object) -> Term:
        key = (name, span, usual, owner)
        if key not in self._symbols:
            atom = Enumerated(name, *span)
            atom.usual = usual
            self._symbols[key] = term_of(atom)
        return self._symbols[key]

    def runs_away(self, callee: object, most: int = limits.CALL_DEPTH) -> bool:
        """Whether a call would nest too deeply, or is a further one in a recursion that has.

        Without the second part, a function that calls itself twice would be followed to the limit on every branch.
        """
        if self.active.count(callee) >= most or len(self.active) >= limits.CALL_DEPTH:
            self._runaways.update(each for each, depth in Counter(self.active).items() if depth > 1)
            return True
        return callee in self._runaways and not self._runaways.isdisjoint(self.active)

    def enter(self, callee: object) -> None:
        if self._runaways and self._runaways.isdisjoint(self.active):
            self._runaways.clear()
        self.active.append(callee)
