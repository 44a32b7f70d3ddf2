"""Reads `using` directives, `using` declarations and namespace aliases."""

import re
from enum import Enum, auto
from typing import TYPE_CHECKING

from msgspec import Struct, field
from tree_sitter import Node as Tree

from hazard_audit.analysis.conditions import Condition

if TYPE_CHECKING:
    from hazard_audit.source.syntax.parsed_file import ParsedFile

GLOBAL = ""  # the first part of a name that starts with `::`
_USING = re.compile(rb"(?:using\s+(namespace\s|enum\s)?|namespace\s+(\w+)\s*=)([\w:\s<>,]+(?:operator[^;]+)?);")
# Whatever lets code use `MEMBER` without writing its namespace, `NAME`.
OPENS_NAMESPACE = (
    rb"(?:using\s+namespace\s+[\w:]*|inline\s+namespace\s+|namespace\s+\w+\s*=[\s\w:]*)\bNAME\s*[;{]"
    rb"|using\s[\s\w:]*\bNAME\s*::\s*MEMBER\b|#\s*define\s+\w+[ \t]+[\w:]*\bNAME\b"
)
OPENS_LLTT = re.compile(OPENS_NAMESPACE.replace(b"NAME", b"lltt").replace(b"MEMBER", rb"\w+"))


class LinkKind(Enum):
    NAMESPACE = auto()
    INLINE = auto()
    ALIAS = auto()
    DIRECTIVE = auto()
    DECLARATION = auto()
    ENUMERATION = auto()


class Link(Struct, eq=False):
    """What opens a namespace, or lets one namespace find the names of another."""

    kind: LinkKind
    home: tuple[str, ...]
    name: str  # the one that it declares there, if any
    target: tuple[str, ...]  # as written
    file: "ParsedFile"
    tree: Tree
    condition: Condition
    is_assumed: bool = False  # it stands in no one place, so its condition says all


class Usings(Struct, frozen=True):
    namespaces: list[tuple[str, ...]] = field(default_factory=list)
    enumerations: list[tuple[str, ...]] = field(default_factory=list)
    short_names: dict[str, tuple[str, ...]] = field(default_factory=dict)


def usings_in(text: bytes) -> Usings:
    usings = Usings()
    for found in _USING.finditer(text) if b"using" in text or b"namespace" in text else ():
        kind, alias, written = found.groups(b"")
        parts = tuple("".join(part.split()) for part in written.decode().split("::"))
        if kind.startswith(b"enum"):
            usings.enumerations.append(parts)
        elif kind:
            usings.namespaces.append(parts)
        else:
            usings.short_names[alias.decode() or parts[-1]] = parts
    return usings
