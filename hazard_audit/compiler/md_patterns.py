"""The instruction patterns of a machine description, after iterator expansion."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hazard_audit.compiler.md_iterators import Iterators, conjunction
from hazard_audit.compiler.md_syntax import DescriptionError, Form, Node, walk
from hazard_audit.compiler.md_templates import template_alternatives

MAX_ALTERNATIVES = 64

# The attribute vector is optional, and a split has another vector that must not be taken for it.
_FIELDS_BEFORE_ATTRIBUTES = {"define_insn": 4, "define_insn_and_split": 6, "define_insn_and_rewrite": 5}


class Pattern(NamedTuple):
    name: str
    location: str
    condition: str
    template: str
    alternatives: int
    settings: list[Node]


def is_pattern(form: Form) -> bool:
    match form:
        case Form(code, [str(), list(), str(), str(), *_]):
            return code in _FIELDS_BEFORE_ATTRIBUTES
    return False


def expand_patterns(forms: Iterable[Form], iterators: Iterators) -> Iterator[Pattern]:
    for form in filter(is_pattern, forms):
        for copy, iterator_condition in iterators.expand(form):
            yield _pattern(copy, iterator_condition)


def _pattern(form: Form, iterator_condition: str) -> Pattern:
    name, rtl, condition, template = form.operands[:4]
    assert isinstance(name, str) and isinstance(condition, str) and isinstance(template, str)
    alternatives = max(template_alternatives(template), _constraint_alternatives(rtl))
    if alternatives > MAX_ALTERNATIVES:
        raise DescriptionError(f"{form.location}: more than {MAX_ALTERNATIVES} alternatives")
    trailing = form.operands[_FIELDS_BEFORE_ATTRIBUTES[form.code] :]
    vectors = [field if isinstance(field, list) else [field] for field in trailing if not isinstance(field, str)]
    return Pattern(
        name=str(name) or "(unnamed)",
        location=form.location,
        condition=conjunction([condition, iterator_condition]),
        template=template,
        alternatives=alternatives,
        settings=[setting for vector in vectors for setting in vector],
    )


def _constraint_alternatives(rtl: Node) -> int:
    counts = [1]
    for node in walk(rtl):
        match node:
            case Form(code, [_, _, str(constraint)]) if code.startswith("match_operand"):
                counts.append(constraint.count(",") + 1)
    return max(counts)
