"""Puts an edited file's new functions into its parse, so that what was worked out from the others stays.

It goes by the rules of `outlines`. Results quote lines, so a function that has only moved counts as edited.
"""

import re
from collections.abc import Collection, Iterable

from tree_sitter import Node as Tree

from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.audit.outlines import is_free, learnt_from_bodies
from hazard_audit.common.errors import UserError
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess.memo import Kind
from hazard_audit.source.syntax.declarations import Entity, Function
from hazard_audit.source.syntax.parsed_file import ParsedFile

_ARM = re.compile(rb"(?:(?<=#if )|(?<=#elif ))(\d+)")
_OF_THE_PARSE = ("outline", "entity")


def forget(program: Program, changed: Iterable[tuple[Kind, str]], edited: Collection[str]) -> None:
    """What rests on these, which the edits of those files may touch."""
    memo, changed = program.memo, list(changed)
    memo.forget(each for each in changed if each[0] not in _OF_THE_PARSE)
    seem_declared_differently = program.names.forget(edited)
    replaced = _graft(program, *edited) if len(edited) == 1 else None
    if replaced is None:
        memo.forget(changed)
    else:
        memo.forget([*(("function", name) for name in replaced), *(("entity", it) for it in seem_declared_differently)])


def _graft(program: Program, path: str) -> set[str] | None:
    """The names of the functions that were replaced. None if more than their bodies has changed."""
    memo = program.memo
    file: ParsedFile | None = memo.kept(("parsed", path))
    if file is None:
        return None
    memo.discard(("preprocessed", path))
    memo.used = 0
    try:
        later = program.names.parse(path)
    except (UserError, LimitExceededError, RecursionError):
        return None
    if memo.rests_on_more(("parsed", path)) or _outline(file) != _outline(later):
        return None
    pairs = list(zip(later.declarations(), file.declarations(), strict=True))
    kept = {new: old for new, old in pairs if _in_its_place(new) == _in_its_place(old)}
    replaced = [new for new, _ in pairs if new not in kept]
    if not all(isinstance(each, Function) and is_free(each) for each in replaced):
        return None
    file.become(later, kept)
    return {each.name for each in replaced}


def _outline(file: ParsedFile) -> tuple[object, ...]:
    """All that may be learnt of it but from a free function's body, or from where its declarations lie."""
    bodies = filter(None, (each.tree.child_by_field_name("body") for each in file.functions if is_free(each)))
    borders = [0, *sorted(at for body in bodies for at in body.byte_range), len(file.source)]
    between = (file.source[start:stop] for start, stop in zip(borders[::2], borders[1::2], strict=True))
    return (
        [_with_conditions(file, b" ".join(text.split())) for text in between],
        [
            (type(it), it.name, it.scope, it.condition, it.is_weak, _stretch(file, it.tree))
            for it in file.declarations()
        ],
        [(it.kind, it.home, it.name, it.target, it.condition, _stretch(file, it.tree)) for it in file.links],
        (file.fault, file.preprocessed.compiles, file.garbled, file.instantiated, [it.text for it in file.stray]),
        (bool(file.at_start), bool(file.cleanup_at), learnt_from_bodies(file)),
    )


def _stretch(file: ParsedFile, tree: Tree) -> tuple[int, int]:
    """Among the file's includes."""
    return file.includes_before(tree.start_point[0]), file.includes_before(tree.end_point[0])


def _with_conditions(file: ParsedFile, text: bytes) -> list[object]:
    """Their numbers depend on what stands before."""
    parts, conditions = _ARM.split(text), file.preprocessed.conditions
    return [conditions[int(part) :][:1] if index % 2 else part for index, part in enumerate(parts)]


def _in_its_place(entity: Entity) -> tuple[object, ...]:
    file, (first, last), text = entity.file, entity.lines, entity.tree.text or b""
    lines = list(map(file.line, range(first, last + 1)))
    written = file.written_lines[lines[0] - 1 : lines[-1]]
    return first, lines, written, entity.template_text, text, _with_conditions(file, text)
