"""Whether a kernel cannot be compiled for an architecture, since it needs a name of another one's library."""

import re
from functools import partial

from tree_sitter import Node as Tree

from hazard_audit.analysis.conditions import FALSE
from hazard_audit.common.errors import UserError
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.declarers import Declarers
from hazard_audit.source.preprocess.switches import THREADS, on_thread
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.lower_statements import condition_of
from hazard_audit.source.syntax.parsed_file import ParsedFile

_CALLED_OR_QUALIFIED = re.compile(rb"(?<![\w.>])(?:(\w+)\s*::\s*|(?=\w+\s*[<(]))([A-Za-z_]\w*)\b(?!\s*::)")
# Inside these, a name need not be declared: it may be looked up late, or only be tested for.
_LENIENT = ("template_declaration", "lambda_expression", "requires_expression", "ERROR")
_USES = ("call_expression", "template_function", "qualified_identifier")


def needs_another_library(program: Program, path: str) -> bool:
    """Whether every build uses a name that this architecture's files lack and another's library declares."""
    if not layout.belongs_to_a_kernel(path) or layout.folder_arches(path) is not None:
        return False
    return program.memo.get(("name", "needs", path), partial(_needs_another_library, program, path))


def _needs_another_library(program: Program, path: str) -> bool:
    if not _has_whole_library(program):
        return False
    program.memo.use("file", path)
    try:
        file = program.names.parsed(path)
    except UserError:
        return False
    for function in () if file.fault else file.functions:
        for found in _CALLED_OR_QUALIFIED.finditer(function.text):
            qualifier, name = (each.decode() for each in found.groups(b""))
            if (
                program.memo.get(("name", "foreign", qualifier, name), partial(_is_foreign, program, qualifier, name))
                and _is_always_compiled(function, found.start(2))
                and _only_uses(file, name)
                and not _may_have_its_own(program, path, name)
            ):
                return True
    return False


def _has_whole_library(program: Program) -> bool:
    """LLK's own repository lacks tt-metal's half, which may hold the name."""
    headers = (layout.ENCODINGS_HEADER, layout.WRAPPERS_HEADER)
    for name in headers:
        program.memo.use("file-name", name)
    return all((program.arch,) in map(layout.folder_arches, program.tree.named(name)) for name in headers)


def _is_foreign(program: Program, qualifier: str, name: str) -> bool:
    """The qualifier counts, as the host makes up the members of `args` and the like."""
    homes = [(path, arches) for path in program.tree.mentions(name) if (arches := layout.folder_arches(path))]
    if own := next((path for path, arches in homes if program.arch in arches), None):
        program.memo.use("match", f"{own}\0\\b{name}\\b")
        return False
    program.memo.use("foreign", name)
    libraries = [path for path, _ in homes if layout.is_library(path) and not layout.is_test(path)]
    parts = (qualifier, name) if qualifier else (name,)
    declared = program.names.named(program.names.declarers(libraries, parts), name)
    if not any(
        each.scope[-1:] == (qualifier,) if qualifier else isinstance(each, Function) and each.owner is None
        for each in declared
    ):
        return False
    program.memo.use("name", name)
    return True


def _only_uses(file: ParsedFile, name: str) -> bool:
    """So it is no parameter or variable there."""
    for found in re.finditer(rb"\b%s\b" % name.encode(), file.source):
        node = file.root.descendant_for_byte_range(*found.span())
        if node is None or node.type != "identifier" or node.parent is None or node.parent.type not in _USES:
            return False
    return True


def _may_have_its_own(program: Program, path: str, name: str) -> bool:
    """In a file for no one architecture, or through a macro."""
    tree, includes = program.tree, program.preprocessor.includes
    around = (each for each in sorted(program.names.may_have(name)) if program.names.is_built(each))
    return name in tree.macro_definers or any(
        each not in tree.may_mention(name) or tree.derived(Declarers).may_declare_anywhere(each, name.encode())
        for each in around
        if each == path or includes.share_a_unit(path, each)
    )


def _is_always_compiled(function: Function, offset: int) -> bool:
    """On some thread, and in a place where the name must be declared."""
    start, compiled = function.tree.start_byte + offset, function.condition
    node: Tree | None = function.tree.descendant_for_byte_range(start, start + 1)
    if function.is_template or function.has_type_parameters or node is None or function.tree.has_error:
        return False
    while (outer := node.parent) is not None:
        if outer.type in _LENIENT:
            return False
        if outer.type in ("preproc_if", "preproc_elif") and node != outer.child_by_field_name("alternative"):
            compiled &= condition_of(outer, function.file.preprocessed)
        node = outer
    return any(on_thread(each) & ~compiled is FALSE for each in THREADS)
