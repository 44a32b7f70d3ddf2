"""Which architectures build a file although its folder is named for another."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from hazard_audit.analysis.conditions import FALSE
from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import ARCH_MACROS, ARCHES, Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.directives import Arm
from hazard_audit.source.preprocess.environment import Environment
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.preprocess.translation import Translation
from hazard_audit.source.preprocess.tree import SourceTree

_BORROWERS: WeakKeyDictionary[SourceTree, dict[str, list[Arch]]] = WeakKeyDictionary()


def borrowers(tree: SourceTree, path: str) -> list[Arch]:
    """Those whose own code includes it, at any distance."""
    known = _BORROWERS.setdefault(tree, {})  # an edit in place changes no directive
    if path not in known:
        others = (arch for arch in ARCHES if not layout.is_visible_on(path, arch))
        known[path] = sorted(arch for arch in others if _is_borrowed(tree, path, arch))
    return known[path]


def _is_borrowed(tree: SourceTree, path: str, arch: Arch) -> bool:
    for included in (order := [path]):
        for includer, written in tree.may_include(included):
            if includer in order or tree.find_include(written, includer, arch) != included:
                continue
            arches = layout.folder_arches(includer)
            if arch in arches if arches is not None else _includes_by_name(tree, includer, included, arch):
                return True
            if arches:
                order.append(includer)
    return False


def _includes_by_name(tree: SourceTree, includer: str, included: str, arch: Arch) -> bool:
    """Under an `#if` that names the architecture. A mere `#else` may be meant for the folder's own alone."""
    macro = ARCH_MACROS[arch].encode()
    if not has_word(tree.files[includer], macro):
        return False
    environment = Environment(tree, arch, Memo(), {})
    unit = Translation(environment, includer)
    try:
        return any(
            any(has_word(test.encode(), macro) for test in _tests(environment.outline(includer).arm_at[position]))
            and unit.live(unit.start, position) is not FALSE
            for position, named in environment.includes_of(includer)
            if any(each == included for _, each in named or ())
        )
    except (UserError, LimitExceededError):
        return False  # the includer's own audit reports that


def _tests(arm: Arm | None) -> Iterator[str]:
    """All that decide whether the arm is taken."""
    while arm:
        yield arm.test
        arm = arm.previous or arm.outer
