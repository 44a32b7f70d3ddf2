"""Where one parsed file has a name: in which functions' bodies, and in which declarations that hand it on."""

import re
from collections.abc import Iterator

from msgspec import Struct

from hazard_audit.source.preprocess.text_search import find_word, has_word, words_of
from hazard_audit.source.syntax.declarations import Class, Entity, Function, TypeAlias, Variable
from hazard_audit.source.syntax.parsed_file import ParsedFile

_LAMBDA, _CALLED_AT_ONCE = re.compile(rb"\]\s*[({]"), re.compile(rb"\}[\s)]*\(")


class _Index(Struct):
    in_bodies: dict[bytes, list[Function]]
    in_heads: dict[bytes, list[tuple[Entity, bytes]]]  # by each word of the head, and by the name of its owner


def _index(file: ParsedFile) -> _Index:
    if "index" not in file.notes:
        in_bodies: dict[bytes, list[Function]] = {}
        for function in file.functions:
            for word in words_of(function.body_text):
                in_bodies.setdefault(word, []).append(function)
        in_heads: dict[bytes, list[tuple[Entity, bytes]]] = {}
        for entity in file.declarations():
            for word in words_of(head) | {_owner_name(entity).encode()} if (head := head_of(entity)) else ():
                in_heads.setdefault(word, []).append((entity, head))
        file.notes["index"] = _Index(in_bodies, in_heads)
    index: _Index = file.notes["index"]
    return index


def head_of(entity: Entity) -> bytes:
    """The part of a declaration that is no function's body."""
    if isinstance(entity, Function):
        return entity.head_text + b" " + signature_of(entity)
    text = entity.tree.text or b"" if isinstance(entity, (Variable, TypeAlias, Class)) else b""
    return entity.template_text + (text.partition(b"{")[0] if isinstance(entity, Class) else text)


def signature_of(function: Function) -> bytes:
    return function.text[: len(function.text) - len(function.body_text)]


def result_of(function: Function) -> bytes:
    """What is written before its name."""
    signature = signature_of(function)
    return signature[: max(find_word(signature, function.name.encode()), 0)] or signature


def _owner_name(entity: Entity) -> str:
    return entity.owner.name if entity.owner else entity.scope[-1] if entity.scope else ""


def bodies_with(file: ParsedFile, name: str) -> list[Function]:
    return _index(file).in_bodies.get(name.encode(), [])


def holders(file: ParsedFile, name: str, may_be_type: bool) -> Iterator[Entity]:
    """The declarations that have the name in a type, an initialiser or a default argument."""
    word = name.encode()
    for entity, head in _index(file).in_heads.get(word, ()):
        is_method = may_be_type and _owner_name(entity) == name and isinstance(entity, Function)
        may_hold = not isinstance(entity, Function) or may_be_type or b"=" in entity.head_text
        if is_method or (may_hold and entity.name != name and has_word(head, word)):
            yield entity
    yield from (function for function in bodies_with(file, name) if function.returns_its_own_choice)


def stand_in(holder: Entity, name: str, by_arguments: bool) -> Entity | None:
    """What code may name instead, and still reach what the holder holds. For a member, that is its class.

    `by_arguments` is for a constructor or destructor, which a call runs for an argument that it converts.
    """
    if _owner_name(holder) == name:
        return None
    if isinstance(holder, Function) and not by_arguments:
        signature, word = signature_of(holder), name.encode()
        is_default = any(has_word(part.partition(b",")[0], word) for part in holder.head_text.split(b"=")[1:])
        is_returned = has_word(result_of(holder), word)
        is_chosen = holder.returns_its_own_choice and b"::" not in signature.partition(b"(")[0]
        if not (is_default or is_returned or is_chosen):
            return None
    return holder.owner or holder


def is_called_at_start(holder: Entity, name: str) -> bool:
    """By the initialiser of a global, after which any other may run."""
    if not isinstance(holder, Variable) or holder.owner or has_word(head := head_of(holder), b"constexpr"):
        return False
    is_called = re.search(rb"\b%s\s*(?:<[^;]*>\s*)?\(" % re.escape(name.encode()), head)
    return bool(is_called and (not _LAMBDA.search(head) or _CALLED_AT_ONCE.search(head)))


def is_built_at_start(holder: Entity) -> bool:
    """For one that holds a class. The constructor of any other global may run next."""
    if not isinstance(holder, Variable) or holder.owner:
        return False
    declared = holder.declaration
    return not (declared.is_extern or declared.is_constexpr or declared.type.pointer or declared.type.reference)


def is_in_stray_code(file: ParsedFile, name: str) -> bool:
    return any(has_word(tree.text or b"", name.encode()) for tree in file.stray)
