"""A kernel's calls of the library. Those that differ only in buffers, indices or unknown arguments share a routine."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.analysis.kernels.calls import Kind, Operation, OwnInit, Role, Use, is_init, is_variant_of_an_init
from hazard_audit.analysis.stream import Deferred, Routine
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import Request, Signature, enter_signature, instance_for
from hazard_audit.source.evaluate.kernels import handles
from hazard_audit.source.evaluate.kernels.host import FIRST_STAND_IN
from hazard_audit.source.evaluate.parameters import unknown_argument
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.values import (
    Argument,
    Callee,
    Choice,
    Record,
    Spelled,
    Value,
    next_serial,
    parts_of,
    symbols_in,
)
from hazard_audit.source.names.additions import WHOLE_PROGRAM
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Parameter

_BUFFER = re.compile(r"(?:^|_)(?:[io]?cb(?:id|\d)?|dfb|operand[AB]?|output)(?:$|_(?!tile|gran))")
_INDEX = re.compile(r"(?:^|_)(?:[io]dst\d?|ifrom_dst|itile\d?|dst_index|dst_idx|tile_index|tile_idx|call_line)(?:$|_)")
_COUNT = re.compile(r"(?:^|_)(?:[crkn]t_dim|n?tiles|pages|entries|block)$")
_SPECIALISATION = re.compile(rb"template\s*<\s*>")
_LARGEST_INDEX = 1023
_MOST_BUILDS = 8
_FORMER_BUFFERS = 8  # an `old_operand` is numbered from here, so that the new one is the first in every call


class Instantiation(Struct, eq=False):
    signature: Signature
    request: Request


def kind_of(function: Function) -> Kind:
    if layout.is_compute_api(function.file.path):
        return "init" if is_init(function.name) else "tile"
    return "variant" if is_variant_of_an_init(function.name) else "other"


class LibraryCalls:
    def __init__(self, program: Program, own_init: Callable[[Operation], OwnInit | None]) -> None:
        self._program, self._own_init = program, own_init
        self._specialises = cache(self._has_specialisations)
        self.instantiations: dict[Operation, Instantiation] = {}

    def defer(self, frame: Frame, signature: Signature, request: Request, line: int) -> bool:
        """False if it is no call of the library by a kernel, nor one of the compute API."""
        function = signature.function
        if not layout.is_library(function.file.path) or not _returns_nothing(function):
            return False
        if signature.owner and not handles.is_buffer(signature.owner):
            return False
        if layout.is_library(frame.entity.file.path) and not layout.is_compute_api(function.file.path):
            return False
        parts = (part for value in (*request.templates, *request.values) for part in parts_of(value))
        handed_on = [each for part in parts if type(part) is Callee for each in part.overloads]
        if not all(layout.is_library(each.file.path) for each in handed_on):
            return False
        self._emit(frame, signature, request, line, frozenset((function, *handed_on)))
        frame.instance.issuing_calls += 1
        return True

    def _emit(
        self, frame: Frame, signature: Signature, request: Request, line: int, functions: frozenset[Hashable]
    ) -> int:
        """An argument that an `#if` chooses keeps its value: the call is made once for each."""
        if len(builds := _builds(signature, request)) > 1:
            arms = (
                (when, partial(self._emit, frame, signature, _under(request, when), line, functions)) for when in builds
            )
            frame.branch(arms, next_serial())
            return 0
        values, given = self.stand_ins(frame, signature, request.values)
        own = (path for path in request.build or () if not layout.is_library(path) and self._specialises(path))
        operation = self.operation(signature, Request(request.templates, values, request.types), frozenset(own))
        location = frame.location(line, signature.function.name)
        frame.flow.emit(Deferred(operation.resolve, location, frame.entity, functions, Use(operation, given)))
        return 0

    def _has_specialisations(self, path: str) -> bool:
        return path != WHOLE_PROGRAM and bool(_SPECIALISATION.search(self._program.tree.code(path)))

    def stand_ins(
        self, frame: Frame, signature: Signature, values: Sequence[Argument]
    ) -> tuple[tuple[Argument, ...], dict[Hashable, Hashable]]:
        passed, buffers = list(values), [0, _FORMER_BUFFERS]
        given: dict[Hashable, Hashable] = {}
        moves_pages = signature.owner is not None or signature.function.name.startswith("cb_")
        for index, (parameter, value) in enumerate(zip(signature.parameters, values, strict=False)):
            name = parameter.name
            if parameter.is_pack or not isinstance(value, (int, Term, Choice, Spelled)):
                continue
            if _BUFFER.search(name):
                passed[index] = FIRST_STAND_IN + buffers["old" in name]
                buffers["old" in name] += 1
                given[passed[index]] = value
            elif (
                _INDEX.search(name)
                or name == "block"
                or moves_pages
                or (type(value) is not int and symbols_in([value]))
            ):
                passed[index] = self.unknown(frame, signature, parameter, Role.ARGUMENT)
                given.update(dict.fromkeys(symbols_in([passed[index]]), value))
        return tuple(passed), given

    def unknown(self, frame: Frame, signature: Signature, parameter: Parameter, role: Role) -> Value:
        name, program = parameter.name, self._program
        if _INDEX.search(name) or _COUNT.search(name):
            return program.symbol(name, int(not _INDEX.search(name)), _LARGEST_INDEX, owner=role)

        def of_its_type() -> Value:
            with frame.inside(signature.function):
                enter_signature(frame, Signature(signature.function, None, (), ()), ())
                return frame.value_of(unknown_argument(frame, parameter, role))

        return program.memo.get((signature.function, name, role), of_its_type)

    def is_buffer(self, parameter: Parameter) -> bool:
        return bool(_BUFFER.search(parameter.name))

    def operation(self, signature: Signature, request: Request, own_files: frozenset[str] = frozenset()) -> Operation:
        """`own_files` are the kernel's that specialise templates."""
        function, program = signature.function, self._program

        def new() -> Operation:
            build = program.additions.build_of(function.file.path) | own_files | {WHOLE_PROGRAM}
            frame, owner = Frame(program, function, Instance(None)), signature.owner
            this = handles.any_object(frame, owner) if owner else None
            whole = Request(
                request.templates, request.values, request.types, build, this if type(this) is Record else None
            )

            def resolve() -> tuple[Routine | None, Instance]:
                instance = program.memo.get((operation, "instance"), partial(instance_for, program, signature, whole))
                return instance.routine, instance

            def own_init() -> OwnInit | None:
                return program.memo.get((operation, "own init"), partial(self._own_init, operation))

            operation = Operation(function.name, kind_of(function), resolve, own_init)
            self.instantiations[operation] = Instantiation(signature, whole)
            return operation

        return program.memo.get(("operation", function, request, own_files), new)

    def template_arguments(self, operation: Operation) -> dict[str, Value]:
        """By name, with their defaults."""
        signature, request = self.instantiations[operation].signature, self.instantiations[operation].request

        def bound() -> dict[str, Value]:
            frame = Frame(self._program, signature.function, Instance(None))
            values = enter_signature(frame, signature, request.templates)
            return {each.name: value for each, value in zip(signature.templates, values, strict=False)}

        return self._program.memo.get((operation, "templates"), bound)


def _is_chosen_by_the_build(value: Value) -> TypeGuard[Choice]:
    return type(value) is Choice and all(atom.lasting for when, _ in value.options for atom in when.symbols)


def _builds(signature: Signature, request: Request) -> list[Condition]:
    """Those that give it different arguments, unless they are too many."""
    builds = [TRUE]
    for value in filter(_is_chosen_by_the_build, (*request.templates, *request.values)):
        builds = [both for each in builds for when, _ in value.options if (both := each & when) is not FALSE]
        if len(builds) > _MOST_BUILDS or kind_of(signature.function) == "other":
            return [TRUE]
    return builds


def _under(request: Request, build: Condition) -> Request:
    def one(value: Value) -> Value:
        options = value.options if _is_chosen_by_the_build(value) else ()
        return next((each for when, each in options if when.meets(build)), value)

    return replace(request, templates=tuple(map(one, request.templates)), values=tuple(map(one, request.values)))


def _returns_nothing(function: Function) -> bool:
    written = function.tree.child_by_field_name("type")
    return written is not None and written.text == b"void" and not function.return_type.pointer
