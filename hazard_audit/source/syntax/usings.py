"""Reads `using` directives, `using` declarations and namespace aliases."""

import re

from msgspec import Struct, field

_USING = re.compile(rb"(?:using\s+(namespace\s|enum\s)?|namespace\s+(\w+)\s*=)([\w:\s<>,]+(?:operator[^;]+)?);")
# Any of the three, for the namespace `NAME`.
OPENS_NAMESPACE = rb"(?:using\s+(?:namespace\s+)?|namespace\s+\w+\s*=\s*)(?:::)?NAME\b"


class Usings(Struct, frozen=True):
    namespaces: list[tuple[str, ...]] = field(default_factory=list)
    short_names: dict[str, tuple[str, ...]] = field(default_factory=dict)


def usings_in(text: bytes) -> Usings:
    usings = Usings()
    for is_directive, alias, written in _USING.findall(text) if b"using" in text or b"namespace" in text else ():
        parts = tuple("".join(part.split()) for part in written.decode().split("::") if part.strip())
        if is_directive:
            usings.namespaces.append(parts)
        elif parts:
            usings.short_names[alias.decode() or parts[-1]] = parts
    return usings
