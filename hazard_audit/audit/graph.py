"""Who refers to what. Names decide, so the graph may hold too many referrers, and evaluation finds the true calls."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from msgspec import Struct, field

from hazard_audit.audit import seeds
from hazard_audit.audit.foreign_names import needs_another_library
from hazard_audit.audit.holders import (
    bodies_with,
    head_of,
    holders,
    is_built_at_start,
    is_called_at_start,
    is_in_stray_code,
    signature_of,
    stand_in,
)
from hazard_audit.audit.issuing import OTHER_WAYS_TO_ISSUE
from hazard_audit.audit.mentions import Mentions
from hazard_audit.common.errors import UserError
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Entity, Enumeration, Enumerator, Function, Variable
from hazard_audit.source.syntax.parsed_file import ParsedFile
from hazard_audit.source.syntax.usings import OPENS_LLTT

_CALLED_UNNAMED = ("begin", "end", "get")  # by a loop over a range, or a structured binding


class Referrers(Struct, eq=False):
    functions: dict[Function, None] = field(default_factory=dict)
    are_all: bool = True  # False: it is also used where no function in sight shows how
    names: set[str] = field(default_factory=set)  # its own, and those that lead to it
    variables: set[str] = field(default_factory=set)  # those of the names that hold its address


def _together(parts: Iterable[Referrers], are_all: bool = True) -> Referrers:
    result = Referrers(are_all=are_all)
    for part in parts:
        result.functions |= part.functions
        result.names |= part.names
        result.variables |= part.variables
        result.are_all &= part.are_all
    return result


class Graph:
    def __init__(self, program: Program, issuing: Collection[str]) -> None:
        self.mentions = Mentions(program, issuing)
        self._program, self._tree, self._memo = program, program.tree, program.memo

    def seeds(self, path: str) -> list[Function]:
        """The file's functions that issue something themselves."""
        return [function for function in self._program.names.parsed(path).functions if self.issues(function)]

    def issues(self, function: Function) -> bool:
        """Whether it does so itself."""
        return self._memo.get(("issues", function), partial(self._issues, function))

    def _issues(self, function: Function) -> bool:
        self._program.rests_on(function)
        return seeds.issues(function)

    def has_own_run(self, function: Function) -> bool:
        """Whether an audit of the whole checkout is sure to run it, with all that it calls, for its own file."""
        path = function.file.path
        self._memo.use("issues", path)
        is_built = layout.folder_arches(path) == (self._program.arch,) and path in self.mentions.issuing
        return is_built and self.issues(function) and not self.is_plain(function)

    def is_plain(self, function: Function) -> bool:
        """Whether it is a kernel's or the API's, and has no SFPU instruction, recording or MOP of its own."""
        path = function.file.path

        def strings_calls_together() -> bool:
            self._program.rests_on(function)
            is_above = layout.wraps_the_library(path) if layout.is_library(path) else self._is_kernel(path)
            return is_above and not seeds.does_work(function)

        return self._memo.get(("plain", function), strings_calls_together)

    def _is_kernel(self, path: str) -> bool:
        includes = self._program.preprocessor.includes
        return any(
            any(map(layout.is_public_api, includes.closure(each))) for each in (path, *sorted(includes.roots(path)))
        )

    def heirs(self, path: str) -> list[Function]:
        """The functions that may issue something through a name that the file declares."""
        file = self._program.names.parsed(path)
        opened = ("record", "replay") if OPENS_LLTT.search(file.source) else ()
        found = [each for name in opened for each in self._referrers(name, path, False).functions]
        for carrier in (order := seeds.carriers(file, self._program.arch)):
            named = carrier.owner or (isinstance(carrier, Function) and self._class_of(carrier)) or carrier
            if named.name.isidentifier() and named.name.encode() not in OTHER_WAYS_TO_ISSUE:
                users = self._referrers(named.name, named.file.path, not isinstance(named, (Function, Variable)))
                near = (each for each in users.functions if not self.mentions.is_apart(each.file.path, named.file.path))
                heirs = [each for each in near if not seeds.hides(each, named)]
                order += [each for each in heirs if seeds.may_return(each, named.name) and each not in order]
                found += heirs
        return list(dict.fromkeys(found))

    def macro_users(self, path: str) -> list[Function]:
        """The functions whose instructions are written in a macro of the file."""
        lines = {mark.line for mark in self._tree.lexed(path).sites if mark.in_macro}
        macros = self._tree.skims[path].macros if lines else ()
        found: list[Function] = []
        for other in dict.fromkeys(each for name in sorted(macros) for each in self.mentions.files_naming(name, path)):
            self._memo.use("file", other)
            functions = file.functions if (file := self._parsed(other)) else ()
            found += [each for each in functions if any(mark.path == path for mark in each.sites)]
        return found

    def referrers(self, function: Function) -> Referrers:
        return self._memo.get(("referrers", function), partial(self._referrers_of, function))

    def _referrers_of(self, function: Function) -> Referrers:
        found = self._by_name(function)
        is_called_unnamed = function.name in self._tree.linked or function.file.at_start
        return _together([found], are_all=False) if is_called_unnamed else found

    def _by_name(self, function: Function) -> Referrers:
        """A method is called only by code that has an object, so its class stands for it."""
        owner = function.owner or self._class_of(function)
        name, space = (owner or function).name, "".join((owner or function).scope[-1:])
        if owner is None and not name.isidentifier():
            return _together(self._of_operands(function), are_all=not function.template_parameters)
        if name in ("", "main"):
            return Referrers(are_all=False)
        if owner is None:
            found = self._referrers(name, function.file.path, False, space)
            # An argument's type finds it for a file that does not name its namespace.
            may_be_missed = any(each.type.name for each in function.parameters) and self.mentions.is_common(name, space)
            return _together([found], are_all=False) if may_be_missed or name in _CALLED_UNNAMED else found
        found = self._referrers(name, owner.file.path, True, space, by_arguments=function.name.lstrip("~") == name)
        bases = [self._referrers(each.name, each.file.path, True) for each in self._virtual_in(owner, function.name)]
        return _together([found, *bases]) if bases else found

    def _virtual_in(self, owner: Class, method: str) -> list[Class]:
        """The bases through which the method may be called."""
        for derived in (order := [owner]):
            names = (each for each in derived.bases if isinstance(each, nodes.Name))
            bases = (each for name in names for each in self._program.meanings.entities(derived, name))
            order += [each for each in bases if isinstance(each, Class) and each not in order]
        names_it = (base.members.get(f"~{base.name}" if method[0] == "~" else method, ()) for base in order[1:])
        is_virtual = any(
            isinstance(each, Function) and b"virtual" in each.specifiers for named in names_it for each in named
        )
        return order[1:] if is_virtual else []

    def _of_operands(self, function: Function) -> Iterator[Referrers]:
        """An operator that is no member takes an object of some class or enum."""
        path = function.file.path
        for name in filter(None, (each.type.name for each in function.parameters)):
            if found := self._program.names.find_type(path, function.scope, name.parts):
                yield self._referrers(name.parts[-1], path, True)
            if isinstance(found, Enumeration):
                inside = found.file.declarations()
                labels = (each for each in inside if isinstance(each, Enumerator) and each.enumeration is found)
                yield from (self._referrers(each.name, path, False) for each in labels if each.scope == found.scope)

    def named_by(self, function: Function) -> list[Function]:
        """The definitions that its words stand for. A class, or an object or alias of one, stands for its methods."""
        return self._memo.get(("named by", function), partial(self._named_by, function))

    def _named_by(self, function: Function) -> list[Function]:
        found: dict[Entity, None] = {function: None}
        for user in (order := list(found)):
            self._memo.use("outline", user.file.path)
            words = sorted(words_of(head_of(user) + (function.body_text if user is function else b"")))
            members = [(user.name, member) for member in user.members] if isinstance(user, Class) else []
            for parts in (*((word.decode(),) for word in words if not word[:1].isdigit()), *members):
                fresh = [each for each in self._meant_by(user, parts) if each not in found]
                found.update(dict.fromkeys(fresh))
                order += [each for each in fresh if not isinstance(each, Function)]
        return [each for each in found if isinstance(each, Function) and each.is_defined and each is not function]

    def _meant_by(self, user: Entity, parts: tuple[str, ...]) -> tuple[Entity, ...]:
        """Most words are no names in a namespace, so what an includer may declare is not searched for each."""
        names, path = self._program.names, user.file.path
        nearest = names.find(path, user.scope, parts)
        others = (
            self._program.meanings.entities(user, nodes.Name(parts)) if names.has_namesakes(path, parts[-1]) else ()
        )
        return (*nearest, *others) if isinstance(nearest, tuple) else ()

    def is_public(self, function: Function) -> bool:
        """Users' kernels call it, so its callers in the checkout are not all that there are."""
        return layout.is_public_api((function.owner or self._class_of(function) or function).file.path)

    def players(self, function: Function) -> list[Function]:
        """The functions of its file that are paired with it when they use a recording that they did not make."""
        file = function.file
        self._memo.use("file", file.path)
        if "players" not in file.notes:
            players: dict[Function, list[Function]] = {}
            for each in file.functions:
                for _, partner in partners_of(each):
                    players.setdefault(partner, []).append(each)
            file.notes["players"] = players
        found: list[Function] = file.notes["players"].get(function, [])
        return found

    def ancestors(self, functions: list[Function]) -> list[Function]:
        """These, and all that may lead to them."""
        found = dict.fromkeys(functions)
        for function in (order := list(found)):
            for each in (*self.referrers(function).functions, *self.players(function)):
                if each not in found:
                    found[each] = None
                    order.append(each)
        return order

    def _class_of(self, function: Function) -> Class | None:
        """For a method that is defined outside its class."""
        if not function.scope or b"::" not in signature_of(function):
            return None
        found = self._program.names.find_type(function.file.path, function.scope[:-1], function.scope[-1:])
        return found if isinstance(found, Class) else None

    def _referrers(self, name: str, home: str, is_type: bool, space: str = "", by_arguments: bool = False) -> Referrers:
        key = (name, home, is_type, space, by_arguments)
        return self._memo.get(("referrers", *key), partial(self._search, *key))

    def _search(self, name: str, home: str, is_type: bool, space: str, by_arguments: bool) -> Referrers:
        result = Referrers(names={name})
        for word, declared_in in (todo := [(name, home)]):
            may_be_type = is_type or word != name
            for path in self.mentions.files_naming(word, declared_in, space if word == name else ""):
                if may_be_type and self.mentions.is_apart(path, declared_in):
                    continue
                if layout.is_library(home) and needs_another_library(self._program, path):
                    continue
                file = self._parsed(path)
                if file is None or word in file.instantiated or file.cleanup_at or is_in_stray_code(file, word):
                    result.are_all = False
                if file is None:
                    continue
                result.functions.update(dict.fromkeys(bodies_with(file, word)))
                for holder in holders(file, word, may_be_type):
                    if isinstance(holder, Function) and holder.is_defined:
                        result.functions[holder] = None
                    is_first = (
                        by_arguments and is_built_at_start(holder) if is_type else is_called_at_start(holder, word)
                    )
                    result.are_all &= not is_first
                    named = stand_in(holder, word, by_arguments)
                    if named and not named.name.isidentifier():
                        result.are_all &= not named.name.startswith("operator")
                    elif named and named.name not in result.names:
                        result.names.add(named.name)
                        result.variables.update([named.name] if isinstance(named, Variable) else ())
                        todo.append((named.name, path))
        for function in result.functions:
            self._memo.use("function", function.name)
        return result

    def _parsed(self, path: str) -> ParsedFile | None:
        try:
            return self._program.names.parsed(path)
        except UserError:
            return None
