"""Follows a file's braces without parsing it, to tell where its includes and namespaces stand."""

import os
import re
from typing import NamedTuple

from hazard_audit.source.preprocess.text_search import LITERAL

Scope = tuple[str, ...]
NAMELESS = "(nameless)"
OTHER_BLOCK = "{"  # in a scope, for a class, a function or an initialiser
_NO_NAMES = ("inline", "__attribute__")
_ATTRIBUTES = rb"(?:\s*\[\[[^][]*\]\]|\s*__attribute__\s*\([^{};]*\))?"
_NAMESPACE = re.compile(rb"namespace\b%b(?P<names>[\w:\s]*)(?:\(\([^{};]*\)\)\s*)?(?P<sign>[{=])" % _ATTRIBUTES)
_TOKEN = re.compile(
    rb'(?P<inline>inline\s+)?%b|extern\s*"C\+*"\s*\{|[{}]'
    rb'|#[ \t]*(?:include[ \t]*["<](?P<file>[^">\n]+).|(?P<keyword>if|el|endif)|define(?:[^\n\\]|\\\s*)*)|%b'
    % (_NAMESPACE.pattern, LITERAL)
)


class _Block(NamedTuple):
    scope: Scope = ()
    home: Scope = ()  # with the inline and nameless namespaces


def blocks_in(code: bytes) -> tuple[list[tuple[str, Scope]], frozenset[Scope]]:
    """What it includes inside braces, with the scope; and the namespaces that it opens or gives as an alias."""
    last_include = max(code.rfind(b"include"), 0)
    ends = [each.end() for each in _NAMESPACE.finditer(code)]
    end = max(0, *ends[-1:], last_include * (code.find(b"{", 0, last_include) >= 0))
    enclosed, namespaces = list[tuple[str, Scope]](), set[Scope]()
    blocks = [_Block()]
    groups: list[list[_Block]] = []  # the blocks that were open at each `#if`
    for found in _TOKEN.finditer(code) if end else ():
        if found.start() >= end:
            break
        scope, home = blocks[-1]
        if found[0] == b"}":
            del blocks[max(len(blocks) - 1, 1) :]
        elif found["keyword"] == b"if":
            groups.append(blocks.copy())
        elif found["keyword"] and groups:
            blocks = groups[-1].copy() if found["keyword"] == b"el" else blocks
            del groups[len(groups) - (found["keyword"] == b"endif") :]
        elif found["sign"]:
            names = tuple(each for each in re.findall(r"\w+", found["names"].decode()) if each not in _NO_NAMES)
            namespaces.update(home + names[: count + 1] for count in range(len(names)))
            inner = _Block(scope if found["inline"] else scope + names, home + (names or (NAMELESS,)))
            blocks += [inner] * (found["sign"] == b"{")
        elif found[0].endswith(b"{") and not found[0].startswith(b"#"):
            blocks.append(_Block((*scope, OTHER_BLOCK), (*home, OTHER_BLOCK)) if found[0] == b"{" else blocks[-1])
        elif found["file"] and scope:
            enclosed.append((os.fsdecode(found["file"]), scope))
    return enclosed, frozenset(each for each in namespaces if OTHER_BLOCK not in each)
