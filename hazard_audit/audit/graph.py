"""Who refers to what. Names decide, so the graph may hold too many referrers, and evaluation finds the true calls."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from msgspec import Struct, field

from hazard_audit.audit.issuing import CONFIG_STORE, OTHER_WAYS_TO_ISSUE, WAYS_TO_WORK
from hazard_audit.common.errors import UserError
from hazard_audit.isa.units import Unit, unit_of
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.pasting import pasted_names
from hazard_audit.source.preprocess.text_search import find_word, has_word, words_of
from hazard_audit.source.syntax.declarations import Class, Entity, Function, TypeAlias, Variable
from hazard_audit.source.syntax.parsed_file import ParsedFile

_ORDERS = re.compile(rb"\bp_stall\b|\[\s*\w+_ADDR32\b")
# A word in so many files, such as `write`, means a namespace's member only where the namespace is named too.
_COMMON_NAME = 40
_DEFINITION_AFTER_NAME = re.compile(rb"\s*\([^;{}()]*\)\s*\{")
_OPENS = rb"(?:using\s+namespace\s+[\w:]*|inline\s+namespace\s+)\bNAME\s*[;{]"
_UNTAGGED_SITE = re.compile(rb"TT(?:I_[A-Z]|_SFP)\w*\b(?!\$)")


class Referrers(Struct, eq=False):
    functions: dict[Function, None] = field(default_factory=dict)
    are_all: bool = True  # False: it is also used where no function in sight shows how
    names: set[str] = field(default_factory=set)  # its own, and those that lead to it
    variables: set[str] = field(default_factory=set)  # those of the names that hold its address


class Graph:
    def __init__(self, program: Program, issuing: Collection[str]) -> None:
        self.issuing = frozenset(issuing)
        self._program, self._tree, self._memo = program, program.tree, program.memo

    def seeds(self, path: str) -> list[Function]:
        """The file's functions that issue something themselves."""
        return [function for function in self._program.names.parsed(path).functions if self.issues(function)]

    def issues(self, function: Function) -> bool:
        """Whether it does so itself."""
        return self._memo.get(("issues", function), partial(self._issues, function))

    def _issues(self, function: Function) -> bool:
        self._memo.use("outline", function.file.path)
        is_named = bool(function.sites) or not OTHER_WAYS_TO_ISSUE.isdisjoint(words_of(function.text))
        return is_named or _does_work(function) or bool(_ORDERS.search(function.text)) or _stores_config(function)

    def has_sfpu_code(self, function: Function) -> bool:
        return function.uses_sfpi or any(unit_of(mark.mnemonic) is Unit.SFPU for mark in function.sites)

    def has_own_run(self, function: Function) -> bool:
        """Whether an audit of the whole checkout is sure to run it, with all that it calls, for its own file."""
        path = function.file.path
        self._memo.use("issues", path)
        is_built = layout.folder_arches(path) == (self._program.arch,) and path in self.issuing
        return is_built and self.issues(function) and not self.is_plain(function)

    def is_plain(self, function: Function) -> bool:
        """Whether it is a kernel's or the API's, and has no SFPU instruction, recording or MOP of its own."""
        path = function.file.path

        def strings_calls_together() -> bool:
            self._memo.use("outline", path)
            is_above = layout.wraps_the_library(path) if layout.is_library(path) else self._is_kernel(path)
            return is_above and not _does_work(function)

        return self._memo.get(("plain", function), strings_calls_together)

    def _is_kernel(self, path: str) -> bool:
        includes = self._program.preprocessor.includes
        return any(
            any(map(layout.is_public_api, includes.closure(each))) for each in (path, *sorted(includes.roots(path)))
        )

    def users(self, path: str) -> list[Function]:
        """The functions whose instructions are written in the file, in a macro or a constant."""
        constants = (
            each.name
            for named in self._program.names.parsed(path).entities.values()
            for each in named
            if isinstance(each, Variable) and b"$" in (each.tree.text or b"")
        )
        lines = {mark.line for mark in self._tree.lexed(path).sites if mark.in_macro}
        macros = self._tree.skims[path].macros if lines else ()
        found = [each for name in constants for each in self._referrers(name, path, False).functions]
        for other in dict.fromkeys(each for name in sorted(macros) for each in self._files_naming(name, path)):
            self._memo.use("file", other)
            functions = file.functions if (file := self._parsed(other)) else ()
            found += [each for each in functions if any(mark.path == path for mark in each.sites)]
        return found

    def referrers(self, function: Function) -> Referrers:
        """A method is called only by code that has an object, so its class stands for it."""
        owner = function.owner or self._class_of(function)
        path = (owner or function).file.path
        if owner is None and not function.name.isidentifier():
            return self._of_operator(function)
        name = owner.name if owner else function.name
        space = "".join((owner or function).scope[-1:])
        return (
            self._referrers(name, path, owner is not None, space)
            if name not in ("", "main")
            else Referrers(are_all=False)
        )

    def named_by(self, function: Function) -> list[Function]:
        """The definitions that its words stand for. A class, or an object or alias of one, stands for its methods."""
        return self._memo.get(("named by", function), partial(self._named_by, function))

    def _named_by(self, function: Function) -> list[Function]:
        found: dict[Entity, None] = {function: None}
        for user in (order := list(found)):
            self._memo.use("outline", user.file.path)
            text = _head(user) + (function.body_text if user is function else b"")
            names: list[tuple[str, ...]] = [
                (word.decode(),) for word in sorted(words_of(text)) if not word[:1].isdigit()
            ]
            members = [(user.name, member) for member in user.members] if isinstance(user, Class) else []
            for parts in (*names, *members):
                entities = self._program.names.find(user.file.path, user.scope, parts)
                fresh = [each for each in entities if each not in found] if isinstance(entities, tuple) else []
                found.update(dict.fromkeys(fresh))
                order += [each for each in fresh if not isinstance(each, Function)]
        return [each for each in found if isinstance(each, Function) and each.is_defined and each is not function]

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
        if not function.scope or b"::" not in function.text[: len(function.text) - len(function.body_text)]:
            return None
        found = self._program.names.find_type(function.file.path, function.scope[:-1], function.scope[-1:])
        return found if isinstance(found, Class) else None

    def _of_operator(self, function: Function) -> Referrers:
        """One that is no member takes an object of some class or enum."""
        result = Referrers(are_all=not function.template_parameters)
        for parameter in function.parameters:
            name = parameter.type.name
            if name and self._program.names.find_type(function.file.path, function.scope, name.parts):
                own = self._referrers(name.parts[-1], function.file.path, True)
                result.functions |= own.functions
                result.names |= own.names
                result.are_all &= own.are_all
        return result

    def _referrers(self, name: str, home: str, is_type: bool, space: str = "") -> Referrers:
        return self._memo.get(
            ("referrers", name, home, is_type, space), partial(self._search, name, home, is_type, space)
        )

    def _search(self, name: str, home: str, is_type: bool, space: str) -> Referrers:
        result = Referrers(names={name})
        for word, declared_in in (todo := [(name, home)]):
            for path in self._files_naming(word, declared_in, space if word == name else ""):
                if (is_type or word != name) and self._is_apart(path, declared_in):
                    continue
                file = self._parsed(path)
                if file is None or word in file.instantiated or _is_in_stray_code(file, word):
                    result.are_all = False
                if file is None:
                    continue
                result.functions.update(dict.fromkeys(_index(file).in_bodies.get(word.encode(), ())))
                for holder in _holders(file, word, is_type or word != name):
                    if isinstance(holder, Function) and holder.is_defined:
                        result.functions[holder] = None
                    if holder.name not in result.names and holder.name.isidentifier() and _hands_on(holder, word):
                        result.names.add(holder.name)
                        result.variables.update([holder.name] if isinstance(holder, Variable) else ())
                        todo.append((holder.name, path))
        for function in result.functions:
            self._memo.use("function", function.name)
        return result

    def _is_apart(self, path: str, home: str) -> bool:
        """Whether it is host code or another kernel, in which the name means something else."""
        if not layout.is_operation(path) or not self._tree.includes(path):
            return False
        closure = self._program.preprocessor.includes.closure(path)
        return layout.is_library(home) and home not in closure and not any(map(layout.wraps_the_library, closure))

    def _parsed(self, path: str) -> ParsedFile | None:
        try:
            return self._program.names.parsed(path)
        except UserError:
            return None

    def _files_naming(self, name: str, home: str, space: str = "") -> list[str]:
        """Those that have the name in their code, or a macro that leads to it."""
        tree, names = self._tree, [name]
        paths: dict[str, None] = {}
        for each in names:
            mentions = [path for path in tree.mentions(each) if layout.is_visible_on(path, self._program.arch)]
            may_be_common = each == name and space and len(mentions) >= _COMMON_NAME and not self._is_opened(space)
            if may_be_common and len(mentions) > _COMMON_NAME:
                self._memo.use("use", f"{each} {space}")
                mentions = [path for path in mentions if path in tree.may_mention(space)]
            else:
                self._memo.use("name" if may_be_common else "use", each)
            for path in mentions:
                bodies = tree.definitions(path).items()
                macros = [macro.decode() for macro, body in bodies if has_word(body, each.encode())]
                if macros:
                    self._memo.use("file", path)
                names += [macro for macro in macros if macro not in names]
                is_used = not _only_defines(tree.files[path], each)
                if is_used and self._may_use(path, home) and self._is_in_code(each, path):
                    paths[path] = None
        self._memo.use("pasted", name)
        for path in pasted_names(tree).files_that_may_make(name):
            if layout.is_visible_on(path, self._program.arch) and self._may_use(path, home):
                paths[path] = None
        return list(paths)

    def _is_opened(self, space: str) -> bool:
        """Whether a header lets its includers name the namespace's members without it."""
        return self._program.names.is_written(space, _OPENS, layout.is_header)

    def _is_in_code(self, name: str, path: str) -> bool:
        try:
            return any(name in piece.text for piece in self._tree.lexed(path).pieces if piece.keyword is None)
        except UserError:
            return True

    def _may_use(self, path: str, home: str) -> bool:
        """A kernel's own functions are its own. Above the public API, only code with instructions is audited."""
        closure = self._program.preprocessor.includes.closure
        if layout.is_operation(home):
            if path.rpartition("/")[0] == home.rpartition("/")[0] or home in closure(path) or path in closure(home):
                return True
            return not layout.is_header(home) and self._share_a_header(path, home)
        if layout.is_public_api(home) and not layout.is_public_api(path):
            return any(self._is_kernel_with_instructions(each) for each in closure(path) if not layout.is_library(each))
        return True

    def _share_a_header(self, path: str, home: str) -> bool:
        closure = self._program.preprocessor.includes.closure
        return any(map(layout.is_operation, closure(path) & closure(home)))

    def _is_kernel_with_instructions(self, path: str) -> bool:
        self._memo.use("issues", path)
        return path in self.issuing


class _Index(Struct):
    in_bodies: dict[bytes, list[Function]]
    in_heads: dict[bytes, list[tuple[Entity, bytes]]]  # by each word of the head, and by the name of its owner


def _index(file: ParsedFile) -> _Index:
    if "index" not in file.notes:
        in_bodies: dict[bytes, list[Function]] = {}
        for function in file.functions:
            for word in words_of(function.body_text):
                in_bodies.setdefault(word, []).append(function)
        in_heads: dict[bytes, list[tuple[Entity, bytes]]] = {}
        for entity in (each for named in file.entities.values() for each in named):
            for word in words_of(head) | {_owner_name(entity).encode()} if (head := _head(entity)) else ():
                in_heads.setdefault(word, []).append((entity, head))
        file.notes["index"] = _Index(in_bodies, in_heads)
    index: _Index = file.notes["index"]
    return index


def _head(entity: Entity) -> bytes:
    """The part of a declaration that is no function's body."""
    if isinstance(entity, Function):
        return entity.head_text + b" " + entity.text[: len(entity.text) - len(entity.body_text)]
    text = entity.tree.text or b"" if isinstance(entity, (Variable, TypeAlias, Class)) else b""
    return entity.template_text + (text.partition(b"{")[0] if isinstance(entity, Class) else text)


def _owner_name(entity: Entity) -> str:
    return entity.owner.name if entity.owner else entity.scope[-1] if entity.scope else ""


def _holders(file: ParsedFile, name: str, may_be_type: bool) -> Iterator[Entity]:
    """The declarations that have the name in a type, an initialiser or a default argument."""
    word = name.encode()
    for entity, head in _index(file).in_heads.get(word, ()):
        if may_be_type and _owner_name(entity) == name and isinstance(entity, Function):
            yield entity
        elif entity.name != name and has_word(head, word):
            if not isinstance(entity, Function):
                yield from filter(None, (entity, entity.owner))
            elif may_be_type or b"=" in entity.head_text:
                yield entity
    for function in _index(file).in_bodies.get(word, ()):
        if function.returns_its_own_choice:
            yield function


def _hands_on(holder: Entity, name: str) -> bool:
    """Whether code that names only the holder can reach what it holds. A member's class is a holder of its own."""
    if holder.owner or (holder.scope and holder.scope[-1] == name):
        return False
    if not isinstance(holder, Function):
        return True
    signature, word = holder.text[: len(holder.text) - len(holder.body_text)], name.encode()
    is_default = any(has_word(part.partition(b",")[0], word) for part in holder.head_text.split(b"=")[1:])
    is_returned = has_word(signature.partition(holder.name.encode())[0], word)
    return is_default or is_returned or (holder.returns_its_own_choice and b"::" not in signature.partition(b"(")[0])


def _only_defines(text: bytes, name: str) -> bool:
    """As every kernel has its `kernel_main`. Then the file need not be parsed."""
    word = name.encode()
    start = find_word(text, word)
    is_defined = text.endswith(b"void ", 0, start) and _DEFINITION_AFTER_NAME.match(text, start + len(word))
    return bool(is_defined) and find_word(text, word, start + 1) < 0


def _is_in_stray_code(file: ParsedFile, name: str) -> bool:
    return any(has_word(tree.text or b"", name.encode()) for tree in file.stray)


def _stores_config(function: Function) -> bool:
    """As it is written, since a field's address is a macro."""
    file = function.file
    if "stores" not in file.notes:
        text = file.tree.content(file.path)
        lines = text.splitlines() if CONFIG_STORE.search(text) else []
        file.notes["stores"] = {number for number, line in enumerate(lines, 1) if CONFIG_STORE.search(line)}
    first, last = map(file.line, function.lines)
    return not file.notes["stores"].isdisjoint(range(first, last + 1))


def _does_work(function: Function) -> bool:
    text = function.text
    mnemonics = {mark.mnemonic for mark in function.sites} - {"SFPNOP"}
    if any(unit_of(each) is Unit.SFPU or each in ("REPLAY", "MOP") for each in mnemonics):
        return True
    if _UNTAGGED_SITE.search(text) or not WAYS_TO_WORK.isdisjoint(words_of(text)):
        return True
    return b"__assembly" in text and function.has_tensix_assembly
