"""Whether the compiler has read a declaration by the time that it comes to some place."""

from functools import partial
from typing import NamedTuple

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.source.preprocess import switches
from hazard_audit.source.preprocess.contexts import Contexts
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.syntax.declarations import Entity
from hazard_audit.source.syntax.parsed_file import ParsedFile
from hazard_audit.source.syntax.usings import Link


class Place(NamedTuple):
    file: ParsedFile
    offset: int
    includes: int  # how many of the file's stand before it


def _place(file: ParsedFile, offset: int, row: int) -> Place:
    return Place(file, offset, file.includes_before(row))


def place_of(declared: Entity | Link) -> Place:
    tree = declared.outermost.tree if isinstance(declared, Entity) else declared.tree
    return _place(declared.file, tree.start_byte, tree.start_point[0])


def end_of(user: Entity) -> Place:
    """Its code sees the whole of the class that it lies in."""
    tree = user.outermost.tree
    return _place(user.file, tree.end_byte, tree.end_point[0])


def start_of(user: Entity) -> Place:
    """From where only its own name is in sight of all that it declares."""
    place = place_of(user)
    return place._replace(offset=place.offset + 1)


class Order:
    def __init__(self, memo: Memo, contexts: Contexts) -> None:
        self._memo, self._contexts = memo, contexts

    def precedes(self, declared: Entity | Link, place: Place) -> Condition:
        """The builds that have it before that place."""
        own, condition = place_of(declared), declared.condition
        if isinstance(declared, Link) and declared.is_assumed:
            return condition
        if own.file.path == place.file.path:
            return condition if own.offset < place.offset else FALSE
        if switches.depends_on_a_reading(condition):
            condition = TRUE
        key = own.file.path, own.includes, place.file.path, place.includes
        return condition & self._memo.get(("name", "order", key), partial(self._contexts.precedes, *key))
