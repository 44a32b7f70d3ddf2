"""The tree as the compute kernels of one architecture see it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from hazard_audit.analysis.kernels.calls import Role
from hazard_audit.analysis.terms import Atom, Term
from hazard_audit.isa.arch import Arch
from hazard_audit.source.evaluate import evaluator  # noqa: F401 (it registers the evaluators)
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import Request, Signature, instance_for
from hazard_audit.source.evaluate.kernels import chains, declaring, handles
from hazard_audit.source.evaluate.kernels.host import Host
from hazard_audit.source.evaluate.kernels.library_calls import LibraryCalls
from hazard_audit.source.evaluate.kernels.loops import KernelLoop, Lessons
from hazard_audit.source.evaluate.kernels.own_inits import OwnInits
from hazard_audit.source.evaluate.parameters import unknown_argument
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.templates import bind_templates
from hazard_audit.source.evaluate.values import Arguments, Record, TypeName, Value
from hazard_audit.source.names.additions import Additions
from hazard_audit.source.names.kernel_names import KernelNames
from hazard_audit.source.names.meanings import Meanings
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.kernel_contexts import KernelContexts
from hazard_audit.source.preprocess.kernel_memo import KernelMemo
from hazard_audit.source.preprocess.switches import Switch, Unseen
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function


class KernelProgram(Program):
    def __init__(self, tree: SourceTree, arch: Arch, defines: Mapping[str, str | None]) -> None:
        self.results = KernelMemo()
        super().__init__(tree, arch, defines, self.results)
        self.kernels = self
        self.contexts = self.preprocessor.contexts = KernelContexts(self.preprocessor.environment)
        self.names = KernelNames(tree, arch, self.memo, self.preprocessor, self.contexts)
        self.additions = Additions(tree, self.memo, self.names)
        self.meanings = Meanings(tree, self.memo, self.preprocessor, self.names)
        self.host = Host(defines)
        self.calls: LibraryCalls = LibraryCalls(self, lambda tile: self._own_inits.of(tile))
        self._own_inits = OwnInits(self, self.calls)
        self._roles: dict[Atom, Role] = {}
        self._kernel = ""
        self._lessons: dict[nodes.Loop, Lessons] = {}

    @contextmanager
    def building(self, kernel: str, own_files: Collection[str]) -> Iterator[None]:
        """What holds only for this kernel is dropped afterwards."""
        self._kernel = kernel
        self.contexts.turn_to(kernel, own_files)
        try:
            yield
        finally:
            self._lessons.clear()
            self.results.forget_files([kernel])

    def rests_on_the_kernel(self) -> None:
        """Says so of the results that are being computed."""
        self.memo.use("text", self._kernel)

    def symbol(
        self, name: str, low: int, high: int, values: tuple[int, ...] | None = None, owner: object = None
    ) -> Term:
        symbol = super().symbol(name, low, high, values, owner)
        self._roles[symbol.parts[0][0]] = owner if isinstance(owner, Role) else Role.BUILD
        return symbol

    def enumerated(self, name: str, span: tuple[int, int], usual: tuple[int, ...], owner: object) -> Term:
        return self.symbol(name, 0, 0, usual, owner)

    def role_of(self, symbol: Atom) -> Role:
        is_switch = isinstance(symbol, Switch) and not isinstance(symbol, Unseen)
        return Role.BUILD if is_switch else self._roles.get(symbol, Role.RUN_TIME)

    def run_loop(self, frame: Frame, node: nodes.Loop) -> bool:
        """False for one of the library's."""
        if layout.is_library(frame.entity.file.path):
            return False
        self.rests_on_the_kernel()  # whose other evaluations of the loop it learns from
        KernelLoop(frame, node, self._lessons.setdefault(node, Lessons())).evaluate()
        return True

    def run_if(self, frame: Frame, node: nodes.If) -> bool:
        """False for one that is evaluated like any other."""
        group = node.condition.of if type(node.condition) is nodes.Build else None
        return group is not None and not layout.is_library(frame.entity.file.path) and declaring.run_once(frame, group)

    def built(self, frame: Frame, of_type: TypeName, arguments: Arguments) -> Value | None:
        return handles.built(frame, of_type, arguments)

    def is_handle(self, record: Record) -> bool:
        return handles.is_buffer(record.layout.type)

    def either_type(self, test: Value, *types: Value) -> TypeName:
        return TypeName(handles.EITHER_TYPE, is_known=False, arguments=(test, *types))

    def call(self, frame: Frame, name: nodes.Name, node: nodes.Invoke) -> Value | None:
        """Of a function that is modelled."""
        return (chains.run_chain if name.parts[-1] == chains.NAME else self.host.call)(frame, name, node)

    def entry(self, function: Function) -> Instance:
        """A `TT_KERNEL` function takes its compile-time arguments as template parameters, and the others as its own."""
        self.steps = 0
        self.memo.use("operators", "")
        frame = Frame(self, function, Instance(None))
        templates = []
        for parameter in function.template_parameters:
            templates.append(frame.value_of(unknown_argument(frame, parameter, function, is_template=True)))
            bind_templates(frame, [parameter], templates[-1:])
        values = tuple(frame.value_of(unknown_argument(frame, each, Role.RUN_TIME)) for each in function.parameters)
        signature = Signature(function, None, function.template_parameters, function.parameters)
        return instance_for(self, signature, Request(tuple(templates), values))
