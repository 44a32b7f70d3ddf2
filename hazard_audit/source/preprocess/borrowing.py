"""Which files an architecture builds although their folder is named for another."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from hazard_audit.analysis.conditions import FALSE
from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.common.errors import UserError
from hazard_audit.isa.arch import ARCH_MACROS, Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.directives import Arm
from hazard_audit.source.preprocess.environment import Environment
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.preprocess.translation import Translation
from hazard_audit.source.preprocess.tree import SourceTree

_NAMES_A_FOLDER = re.compile(r"(?i)(?:wormhole|blackhole|quasar|grayskull|tt-\dxx).*/")


def built_on(tree: SourceTree, arch: Arch) -> Callable[[str], bool]:
    """Whether a file may be part of a program for the architecture."""
    others = borrowed(tree, arch)
    return lambda path: layout.is_visible_on(path, arch) or path in others


def borrowed(tree: SourceTree, arch: Arch) -> frozenset[str]:
    """Those that its own code includes, at any distance."""
    if arch not in tree.borrowed:
        order = list(dict.fromkeys(_borrowed_directly(tree, arch)))
        for path in order:
            found = dict.fromkeys(tree.included_by(path, arch))
            order += [each for each in found if each not in order and not layout.is_visible_on(each, arch)]
        tree.borrowed[arch] = frozenset(order)
    return tree.borrowed[arch]


def _borrowed_directly(tree: SourceTree, arch: Arch) -> Iterator[str]:
    for includer in (path for path in tree.skims if layout.is_visible_on(path, arch)):
        named = filter(_names_a_folder, tree.includes(includer))
        for included in (each for written in named for each in tree.find_includes(written, includer, arch)):
            if layout.is_visible_on(included, arch):
                continue
            if layout.folder_arches(includer) or _includes_by_name(tree, includer, included, arch):
                yield included


@cache
def _names_a_folder(written: str) -> bool:
    return bool(_NAMES_A_FOLDER.search(written))


def _includes_by_name(tree: SourceTree, includer: str, included: str, arch: Arch) -> bool:
    """Under an `#if` that names the architecture. A mere `#else` may be meant for the folder's own alone."""
    macro = ARCH_MACROS[arch].encode()
    if not has_word(tree.files[includer], macro):
        return False
    environment = Environment(tree, arch, Memo(), {}, partial(layout.is_visible_on, arch=arch))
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
