"""How the cycles of each function differ from those at the base revision."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from hazard_audit.audit.cycles import Figures, FunctionCycles, count_cycles, countable_files
from hazard_audit.audit.incremental import IncrementalAudit, Progress
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.isa.arch import Arch
from hazard_audit.report.cycles import in_words
from hazard_audit.report.model import CycleChange
from hazard_audit.review.base import BaseTree
from hazard_audit.review.scope import relative

_Key = tuple[str, str, Arch, int]


def base_of(head: IncrementalAudit, tree: BaseTree) -> IncrementalAudit | None:
    """None if it has none of the paths."""
    options = head.options
    if tree.reverted:
        return IncrementalAudit(options, head.rules, head.store, tree.reverted, head.tree)
    paths = [Path(relative(options.base / path, options.base)) for path in options.paths]
    if not (paths := [path for path in paths if (tree.folder / path).exists()]):
        return None
    earlier = replace(options, paths=tuple(paths), base=tree.folder, fence=options.fence and tree.snapshot.folder)
    try:
        return IncrementalAudit(earlier, head.rules)
    except NoVerdictError:
        return None


def all_changes(
    now: Iterable[FunctionCycles], base: IncrementalAudit | None, only: str | None, progress: Progress | None
) -> list[CycleChange]:
    return changes(count_cycles(base, countable_files(base), only, progress).functions if base else (), now)


def changes_in_changed_files(head: IncrementalAudit, tree: BaseTree) -> list[CycleChange]:
    """Counting a whole checkout twice would take longer than its audit."""
    try:
        base = base_of(head, tree)
    except UserError:  # the comparison of the findings has warned of it
        return []
    texts = [
        {side.workspace.shown(key): side.tree.files[key] for key in countable_files(side)} if side else {}
        for side in (base, head)
    ]
    changed = {path for path in texts[0].keys() | texts[1].keys() if texts[0].get(path) != texts[1].get(path)}
    before, after = (
        count_cycles(side, [key for key in countable_files(side) if side.workspace.shown(key) in changed]).functions
        if side
        else []
        for side in (base, head)
    )
    return changes(before, after)


def changes(before: Iterable[FunctionCycles], after: Iterable[FunctionCycles]) -> list[CycleChange]:
    """The largest first. Overloads, and a function's loops, are paired in the order in which they are written."""
    old, new = _by_key(before), _by_key(after)
    found = [change for key in old | new for change in _differences(old.get(key), new.get(key))]
    return sorted(found, key=lambda each: (-abs(each.change or 0), each.path, each.line, each.arch))


def _by_key(functions: Iterable[FunctionCycles]) -> dict[_Key, FunctionCycles]:
    seen: Counter[tuple[str, str, Arch]] = Counter()
    keyed = {}
    for each in functions:
        seen[name := (each.path, each.function, each.arch)] += 1
        keyed[(*name, seen[name])] = each
    return keyed


def _differences(old: FunctionCycles | None, new: FunctionCycles | None) -> Iterator[CycleChange]:
    if old is None or new is None:
        for each in filter(None, (old, new)):
            words = in_words(each.figures)
            head = each.path, each.line, each.function, each.arch
            yield CycleChange(*head, None, words if old else None, words if new else None, None)
        return
    parts: list[tuple[int, str | None, Figures | None, Figures | None]] = [(new.line, None, old.figures, new.figures)]
    if [each.kind for each in old.repetitions] == [each.kind for each in new.repetitions]:
        for was, now in zip(old.repetitions, new.repetitions, strict=True):
            parts.append((now.line, "loop pass" if now.kind == "loop" else "replay", was.figures, now.figures))
    for line, part, before, after in parts:
        if in_words(before) != in_words(after):
            change = after.most - before.most if before and after and before.is_whole == after.is_whole else None
            yield CycleChange(new.path, line, new.function, new.arch, part, in_words(before), in_words(after), change)
