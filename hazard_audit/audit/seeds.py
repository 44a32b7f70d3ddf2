"""Which functions issue instructions themselves, and which declarations let others do so, by their words."""

import re

from hazard_audit.audit.holders import head_of, result_of
from hazard_audit.audit.issuing import (
    CONFIG_STORE,
    CONFIGURATION,
    OTHER_WAYS_TO_ISSUE,
    PORTS_AND_EXPANDERS,
    WAYS_TO_WORK,
)
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.catalog import catalog
from hazard_audit.isa.units import Unit, unit_of
from hazard_audit.source.preprocess.text_search import has_word, words_of
from hazard_audit.source.syntax.declarations import Entity, Function, Variable
from hazard_audit.source.syntax.parsed_file import ParsedFile

_ORDERS = re.compile(rb"\bp_stall\b|\[\s*\w+_ADDR32\b")
_PLACE_TYPE = re.compile(rb"[*&]|\bauto\b|ckernel_\w*template")
_UNTAGGED_SITE = re.compile(rb"TT(?:I_[A-Z]|_SFP)\w*\b(?!\$)")


def issues(function: Function) -> bool:
    is_named = bool(function.sites) or not OTHER_WAYS_TO_ISSUE.isdisjoint(words_of(function.text))
    return is_named or does_work(function) or bool(_ORDERS.search(function.text)) or _stores_config(function)


def does_work(function: Function) -> bool:
    """Whether it has an SFPU instruction, a recording or a MOP."""
    text = function.text
    mnemonics = {mark.mnemonic for mark in function.sites} - {"SFPNOP"}
    if any(unit_of(each) is Unit.SFPU or each in ("REPLAY", "MOP") for each in mnemonics):
        return True
    if _UNTAGGED_SITE.search(text) or not WAYS_TO_WORK.isdisjoint(words_of(text)):
        return True
    return b"__assembly" in text and function.has_tensix_assembly


def has_sfpu_code(function: Function) -> bool:
    return function.uses_sfpi or any(unit_of(mark.mnemonic) is Unit.SFPU for mark in function.sites)


def _stores_config(function: Function) -> bool:
    """As it is written, since a field's address is a macro."""
    file = function.file
    if "stores" not in file.notes:
        file.notes["stores"] = bool(CONFIG_STORE.search(file.tree.content(file.path)))
    return file.notes["stores"] and bool(CONFIG_STORE.search(function.written))


def carriers(file: ParsedFile, arch: Arch) -> list[Entity]:
    """The declarations that give their own name to a port, a MOP, the replay buffer or an instruction word."""
    words = PORTS_AND_EXPANDERS | CONFIGURATION if arch in catalog()["CFG-STORE-USE"].arches else PORTS_AND_EXPANDERS
    return [each for each in file.declarations() if _carries(each, words)]


def _carries(entity: Entity, words: frozenset[bytes]) -> bool:
    if isinstance(entity, Function):
        return _returns_a_place(entity) and not words.isdisjoint(words_of(entity.text))
    head = head_of(entity)
    return not words.isdisjoint(words_of(head)) or (isinstance(entity, Variable) and b"$" in head)


def _returns_a_place(function: Function) -> bool:
    return bool(_PLACE_TYPE.search(result_of(function)))


def may_return(function: Function, name: str) -> bool:
    returned = (each.partition(b";")[0] for each in function.body_text.split(b"return")[1:])
    return _returns_a_place(function) and any(has_word(each, name.encode()) for each in returned)


def hides(function: Function, carrier: Entity) -> bool:
    """Whether it has a parameter of that name. A global's is often a common one."""
    return isinstance(carrier, Variable) and any(each.name == carrier.name for each in function.parameters)
