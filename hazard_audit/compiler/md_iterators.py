"""Expands the integer, mode and code iterators of a machine description."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hazard_audit.compiler.md_syntax import DescriptionError, Form, Node, String, walk

MAX_COPIES = 20_000

_DEFINITION = re.compile("define_(int|mode|code)_(iterator|attr)")
_REFERENCE = re.compile(r"<(?:(\w+):)?(\w+)>")


class _Choice(NamedTuple):
    kind: str
    value: str
    condition: str


class Iterators:
    def __init__(self, forms: Iterable[Form]) -> None:
        self._choices: dict[str, list[_Choice]] = {}
        self._attributes: dict[tuple[str, str], dict[str, str]] = {}
        self._copies = 0
        for form in forms:
            if definition := _DEFINITION.fullmatch(form.code):
                name, pairs = _read_definition(form)
                if definition[2] == "attr":
                    self._attributes[definition[1], name] = dict(pairs)
                else:
                    choices = (self._flatten(_Choice(definition[1], *pair)) for pair in pairs)
                    self._choices[name] = list(itertools.islice(itertools.chain(*choices), MAX_COPIES + 1))

    def _flatten(self, choice: _Choice) -> Iterator[_Choice]:
        """An iterator may list an earlier one."""
        if choice.value not in self._choices:
            yield choice
        for inner in self._choices.get(choice.value, ()):
            yield inner._replace(condition=conjunction([choice.condition, inner.condition]))

    def values(self) -> set[str]:
        return {choice.value for choices in self._choices.values() for choice in choices}

    def expand(self, form: Form) -> Iterator[tuple[Form, str]]:
        """One copy for each combination of the iterators in use, with the condition that they add."""
        used = list(dict.fromkeys(name for node in walk(form) for name in _names(node) if name in self._choices))
        self._copies += math.prod(len(self._choices[name]) for name in used)
        if self._copies > MAX_COPIES:
            raise DescriptionError(f"{form.location}: iterators expand to more than {MAX_COPIES:,} patterns")
        for combination in itertools.product(*(self._choices[name] for name in used)):
            chosen = dict(zip(used, combination, strict=True))
            copy = form._replace(operands=[self._substitute(operand, chosen) for operand in form.operands])
            yield copy, conjunction(choice.condition for choice in combination)

    def _substitute(self, node: Node, chosen: dict[str, _Choice]) -> Node:
        if not chosen:
            return node
        if isinstance(node, Form):
            return node._replace(operands=[self._substitute(operand, chosen) for operand in node.operands])
        if isinstance(node, list):
            return [self._substitute(item, chosen) for item in node]
        if node in chosen and not isinstance(node, String):
            return chosen[node].value
        return type(node)(_REFERENCE.sub(lambda reference: self._look_up(reference, chosen), node))

    def _look_up(self, reference: re.Match[str], chosen: dict[str, _Choice]) -> str:
        """What `<attribute>`, `<iterator:attribute>` or `<iterator>` stands for. Other text stays as it is."""
        only, name = reference.groups()
        if name in chosen:
            return chosen[name].value
        for iterator, (kind, value, _) in chosen.items():
            if only in (None, iterator):
                built_in = {kind: value.lower(), kind.upper(): value.upper()} if kind != "int" else {}
                if (text := self._attributes.get((kind, name), {}).get(value, built_in.get(name))) is not None:
                    return text
        return reference[0]


def conjunction(conditions: Iterable[str]) -> str:
    parts = list(dict.fromkeys(condition for condition in conditions if condition.strip()))
    return parts[0] if len(parts) == 1 else " && ".join(f"({part}\n)" for part in parts)


def _read_definition(form: Form) -> tuple[str, list[tuple[str, str]]]:
    match form.operands:
        case [str(name), list(items)]:
            return name, [_read_pair(item, form) for item in items]
    raise DescriptionError(f"{form.location}: {form.code} needs a name and a vector")


def _read_pair(item: Node, form: Form) -> tuple[str, str]:
    match item:
        case str():
            return item, ""
        case Form(value, [str(text)]):
            return value, text
    raise DescriptionError(f"{form.location}: {form.code} has an entry that is neither a value nor a pair")


def _names(node: Node) -> list[str]:
    """The words of one node that could name an iterator."""
    if isinstance(node, String):
        return [only or name for only, name in _REFERENCE.findall(node)]
    if isinstance(node, list):
        return []
    return re.findall(r"\w+", node.code if isinstance(node, Form) else node)
