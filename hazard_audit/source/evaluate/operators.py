"""The operators and conversions that the code defines for classes and enums."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import TRUE, any_of
from hazard_audit.source.evaluate.builtin_types import is_enumeration, plain
from hazard_audit.source.evaluate.candidates import candidates_of
from hazard_audit.source.evaluate.classes import has_method_when, may_lack, methods
from hazard_audit.source.evaluate.dispatch import either, invoke_chosen, invoke_overloads
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import enter_signature
from hazard_audit.source.evaluate.invocation import invoke_unseen
from hazard_audit.source.evaluate.lifetimes import expire
from hazard_audit.source.evaluate.overloads import associated_types, select
from hazard_audit.source.evaluate.places import as_place
from hazard_audit.source.evaluate.scopes import bases_of, members, resolve
from hazard_audit.source.evaluate.static_types import argument_type
from hazard_audit.source.evaluate.templates import is_same_type
from hazard_audit.source.evaluate.values import Argument, Arguments, Callee, Choice, Record, TypeName
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import CONVERSION

_ONLY_MEMBERS = ("=", "()", "[]", "->")
_IN_SOME_BUILDS = "some builds may lack"


def apply_operator(frame: Frame, symbol: str, operands: Arguments, node: nodes.Node | None = None) -> Argument | None:
    """None if the code defines none that takes these operands."""
    name, first = f"operator{symbol}", frame.value_of(operands.values[0])
    runs = []
    if type(first) is Record and (callee := methods(frame, first.layout.type, name)):
        this, rest = as_place(operands.values[0]), Arguments(operands.values[1:], operands.line, operands.written[1:])
        if may_lack(frame, has_method_when(frame, first.layout.type, name)):
            return invoke_unseen(frame, name, operands, why=_IN_SOME_BUILDS)
        if type(callee) is Choice:
            runs.append(partial(invoke_overloads, frame, callee, rest, this))
        elif type(callee) is Callee:
            written = [each for each in candidates_of(frame, callee) if not each.function.is_defaulted]
            if options := select(frame, written, (), rest, this, must_fit=True):
                runs.append(partial(invoke_chosen, frame, options, rest, this))
    if symbol not in _ONLY_MEMBERS:
        types = [argument_type(frame, operands, index) for index in range(len(operands.values))]
        if named := associated_types(frame, types):
            free = frame.program.additions.operators_for(name, named, frame.entity.file.path, frame.build)
            candidates = candidates_of(frame, Callee(name, (), added=free))
            if options := select(frame, candidates, (), operands, None, must_fit=True):
                is_sure = any(each.of for each in types) or all(
                    each.ranks[0][1] == 0 or each.ranks[-2][1] == 0 for _, each in options
                )
                if not is_sure:
                    return invoke_unseen(frame, name, operands, why="may be overloaded")
                # Without it, only an enum or an object that converts to a number still compiles.
                is_needed = any(each.of and not methods(frame, each, CONVERSION) for each in types)
                if not is_needed and may_lack(frame, any_of(when for when, _ in options)):
                    return invoke_unseen(frame, name, operands, why=_IN_SOME_BUILDS)
                runs.append(partial(invoke_chosen, frame, options, operands, None))
    if not runs:
        return None
    is_member = frame.perhaps() if len(runs) > 1 else TRUE
    result = either(frame, list(zip((is_member, ~is_member), runs, strict=False)))
    if node:
        frame.types[node] = frame.result_type
    return returned(frame, result, operands.line)


def returned(frame: Frame, result: Argument, line: int) -> Argument:
    return expire(frame, result, result.layout.type, line) if type(result) is Record else result


def has_enumeration(frame: Frame, node: nodes.Node, operands: Arguments) -> bool:
    found = any(is_enumeration(argument_type(frame, operands, index)) for index in range(len(operands.values)))
    if not (
        found
        or frame.entity.has_type_parameters
        or (frame.owner and frame.owner.is_generic)
        or frame.instance.function is None
    ):
        frame.entity.without_enumerations.add(node)
    return found


def converted(frame: Frame, given: Argument, to: TypeName | None, line: int) -> Argument | None:
    """What the object's conversion function gives. None if it has none, or none to a class that is wanted."""
    record = frame.value_of(given)
    assert type(record) is Record
    of_type, this, arguments = record.layout.type, as_place(given), Arguments([], line)
    callee = methods(frame, of_type, CONVERSION)
    if callee is None:
        return None
    candidates = candidates_of(frame, callee) if type(callee) is Callee else []
    fitting = []
    for candidate in candidates:
        with frame.inside(candidate.function, candidate.owner):
            enter_signature(frame, replace(candidate, templates=()), ())
            result = resolve(frame, candidate.function.return_type)
        if to and not candidate.templates and is_same_type(frame, plain(result), plain(to)) is TRUE:
            fitting.append(candidate)
    is_generic = any(each.templates for each in candidates)
    if not fitting and to and to.of and not is_generic:
        return None
    hides = (
        of_type.of
        and CONVERSION in of_type.of.members
        and any(members(frame, each, CONVERSION) for each in bases_of(frame, of_type))
    )
    if not fitting and not is_generic and not hides:
        fitting = [each for each in candidates if b"explicit" not in each.specifiers] or candidates
    elif any(b"explicit" in each.specifiers for each in fitting) and len(candidates) > len(fitting):
        # Whether it may be used depends on the context, which is not known here.
        fitting = [each for each in candidates if each in fitting or b"explicit" not in each.specifiers]
    options = select(frame, fitting, (), arguments, this)
    if not options:
        return invoke_unseen(frame, "a conversion", arguments, this, "is not looked into", is_implicit=True)
    return returned(frame, invoke_chosen(frame, options, arguments, this), line)
