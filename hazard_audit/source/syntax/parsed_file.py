"""Parses a preprocessed file and lists what it declares."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any, cast

import tree_sitter
import tree_sitter_cpp
from tree_sitter import Node as Tree

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.blocks import NAMELESS
from hazard_audit.source.preprocess.enclosing import Enclosing
from hazard_audit.source.preprocess.preprocessor import Preprocessed
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import (
    CONVERSION,
    Class,
    Entity,
    Enumeration,
    Enumerator,
    Function,
    Scope,
    TypeAlias,
    Variable,
    name_in,
)
from hazard_audit.source.syntax.garbled import functions_in, is_garbled
from hazard_audit.source.syntax.lower_expressions import name_of, nameless, spelled, text_of
from hazard_audit.source.syntax.lower_statements import StatementLowering, condition_of
from hazard_audit.source.syntax.usings import Link, LinkKind, usings_in

_CLASSES = ("struct_specifier", "class_specifier", "union_specifier")
# The grammar takes `(base) + i * 2` for a cast of `+i`, times 2. With a second pair of brackets it cannot.
_CAST_LOOKALIKE = re.compile(
    rb"\(\s*(?!(?:u?int|unsigned|signed|long|short|char|bool|float|double|void)\b)(?:\w+\s*::\s*)*"
    rb"[A-Za-z_]\w*(?<!_t)\s*\)(?=\s*[-+*&])"
)
# It takes `n < 1 && m >= 0` for the template `n<1 && m>`. A number, as in `n + 0 < 1`, is no template.
_TEMPLATE_LOOKALIKE = re.compile(
    rb"<(?<!<<)(?![<=])(?=[^<>;{}]{0,200}?(?:&&|\|\|)[^<>;{}]{0,200}(?:>=|>[-+][\w(]|\s>\s+(?:[-+]|\(\s*\w)))"
)
# It takes `void (*hook)();` for a call. After a qualifier it cannot.
_CALL_LOOKALIKE = re.compile(rb"(?<=[;{}\n])[ \t]*(?=(?:void|bool|int|u?int\d+_t)\s*\(\s*\*[\w\s\[\]]+\)\s*[(\[])")
# It takes `std::get<0>(pair) = 0;` for a pure virtual function.
_PURE_LOOKALIKE = re.compile(
    rb"((?:[;{})]|\belse\b|#if \d+|\w:(?!:))\s*)"
    rb"(\w+(?:\s*::\s*\w+)*\s*(?:<[^;<>]*>\s*)?\((?:[^;{}()]|\([^;{}()]*\))*\))(\s*=\s*)0(?=\s*;)"
)
_USING_LIST = re.compile(rb"using\s(?<!\wusing\s)[\w:\s]+,[\w:\s,]+;")  # it takes only one name
_CALL_HINT, _PURE_HINT = re.compile(rb"\(\s*\*"), re.compile(rb"\)\s*=\s*0\s*;")
_ATTRIBUTE = re.compile(rb"__attribute(?:__)?\s*\(\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*\)|\[\[[^][]*\]\]")
_WEAK = re.compile(rb"\b_*(?:weak|weakref|alias|ifunc)_*\b")
_AT_START = re.compile(rb"\b_*(?:con|de)structor_*\b")
_WIDTH = re.compile(rb"\b_*mode_*\s*\(")
_CLEANUP = re.compile(rb"\b_*cleanup_*\b")
# The host defines macros such as `SFPU_OP_CHAIN_0` as whole statements, so kernels write no semicolon after them.
_BARE_MACRO = re.compile(
    rb"(?<=[;{}])(?:\s*(?:#.*\n\s*)*[A-Z][A-Z0-9]*_[A-Z0-9_]+ ?(?:\([^;{}\n]*\))?(?= *\n\s*(?:[\w#]|\}(?!\s*[;,)]))))+"
)
_NOT_A_LINE_END = re.compile(rb"[^\n]")


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def _unambiguous(text: bytes) -> bytes:
    text = _USING_LIST.sub(lambda found: found[0].replace(b",", b"; using "), text)
    if _CALL_HINT.search(text):
        text = _CALL_LOOKALIKE.sub(b"restrict ", text)
    if _PURE_HINT.search(text):
        text = _PURE_LOOKALIKE.sub(rb"\1\2\3(0)", text)
    return _TEMPLATE_LOOKALIKE.sub(b"+ 0 <", _CAST_LOOKALIKE.sub(rb"(\g<0>)", text))


def _as_statement(macros: re.Match[bytes]) -> bytes:
    lines = macros[0].split(b"\n")
    return b"\n".join(line + b";" if line.strip() and not line.lstrip().startswith(b"#") else line for line in lines)


def _innermost(declarator: Tree) -> tuple[Tree, Tree | None]:
    """The name in a declarator, and the part with the parameters if that is a function's name."""
    function = None
    while (kind := declarator.type).endswith("_declarator") and declarator.named_children:
        if kind == "function_declarator":
            function = declarator
        elif kind in ("pointer_declarator", "reference_declarator", "array_declarator"):
            function = None
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    if kind == "operator_cast":
        function = declarator
        while function is not None and function.type != "abstract_function_declarator":
            function = function.named_children[-1] if function.named_children else None
    return declarator, function


def _is_like_a_function(declaration: Tree, value: Tree) -> bool:
    """For a variable that holds a lambda: whether it has the lambda's own type, and no captures."""
    written, captures = declaration.child_by_field_name("type"), value.child_by_field_name("captures")
    return written is not None and written.text == b"auto" and not (captures and captures.named_children)


class ParsedFile:
    def __init__(self, tree: SourceTree, path: str, preprocessed: Preprocessed, is_whole: bool = False) -> None:
        self.is_whole = is_whole  # no function is cut down to excerpts
        self.tree, self.path, self.preprocessed, self.fault = tree, path, preprocessed, preprocessed.fault
        self.content = tree.content(path)
        self.include_lines = [piece.line for piece in tree.lexed(path).pieces if piece.keyword == "include"]
        self.current = TRUE  # the condition of the declarations that are being listed
        self.notes: dict[object, Any] = {}  # what others have worked out about it
        self.entities: dict[str, list[Entity]] = {}
        self.functions: list[Function] = []
        self.announced: dict[str, Tree] = {}  # the parameters of each class template that it only declares
        self.instantiated: set[str] = set()  # the names in its explicit instantiations
        self.stray: list[Tree] = []  # code that does not parse, outside any function
        self.garbled: set[str] = set()  # the functions that a declaration that does not parse may be of
        self.links: list[Link] = []
        self.around: Scope = ()  # the namespaces of what is being listed, with the inline and nameless ones
        self.depth = 0  # how many of them its scope has
        self._inline: dict[Scope, Condition] = {}  # the builds in which a namespace is
        self.weak_at: list[int] = []
        self.cleanup_at: list[int] = []
        self.at_start: list[int] = []  # the attributes that have the start-up code call a function
        source = _unambiguous(preprocessed.text.encode(errors="replace"))
        if is_whole and not layout.is_library(path):
            source = _BARE_MACRO.sub(_as_statement, source)
        if b"__attribute" in source or b"[[" in source:
            source = _ATTRIBUTE.sub(self._without_attribute, source)
        self.source = source
        self.root = _parser().parse(source).root_node
        scope = tree.derived(Enclosing).scopes.get(path, ())
        if scope is None:
            self.fault = "parse-error", "the file is included inside a class or function, or in several namespaces"
        for word in scope or ():
            self._enter(word, self.root)
        self.depth = len(self.around)
        self._index(self.root, scope or (), None, None, 0)

    def _without_attribute(self, found: re.Match[bytes]) -> bytes:
        """The grammar takes attributes in fewer places than GCC does."""
        for pattern, offsets in ((_WEAK, self.weak_at), (_CLEANUP, self.cleanup_at), (_AT_START, self.at_start)):
            if pattern.search(found[0]):
                offsets.append(found.start())
        if _WIDTH.search(found[0]):
            self.fault = "parse-error", "an attribute sets the width of a type"
        return _NOT_A_LINE_END.sub(b" ", found[0])

    @cached_property
    def written_lines(self) -> list[bytes]:
        return self.content.splitlines()

    def declarations(self) -> Iterator[Entity]:
        return (each for named in self.entities.values() for each in named)

    def includes_before(self, row: int) -> int:
        return bisect(self.include_lines, self.line(row))

    def become(self, later: "ParsedFile", kept: Mapping[Entity, Entity]) -> None:
        """A later parse, with the same links. Of its declarations, `kept` gives those that this one's stand for."""
        for entity in later.declarations():
            entity.file = self
            kept.get(entity, entity).move_to(entity)
        for link, twin in zip(links := self.links, later.links, strict=True):
            link.tree = twin.tree
        self.__dict__, self.links, self.notes = vars(later), links, {}
        self.entities = {name: [kept.get(each, each) for each in named] for name, named in self.entities.items()}
        self.functions = [cast(Function, kept.get(each, each)) for each in self.functions]

    def line(self, row: int) -> int:
        return self.preprocessed.line(row)

    def lowering(self) -> StatementLowering:
        return StatementLowering(self.path, self.tree.lexer, self.tree.mnemonics, self.preprocessed)

    def _add(self, entity: Entity, owner: Class | None) -> None:
        entity.owner = owner
        self.entities.setdefault(entity.name, []).append(entity)
        if owner and entity.scope[-1:] == (owner.name,):
            owner.members.setdefault(entity.name, []).append(entity)

    def _index(self, parent: Tree, scope: Scope, owner: Class | None, template: Tree | None, depth: int) -> None:
        for tree in parent.named_children if depth < limits.NESTING else ():
            field = tree.child_by_field_name
            if is_garbled(tree):
                self.garbled |= functions_in(tree)
                if owner:
                    owner.is_garbled = True
            match tree.type:
                case "function_definition" | "declaration" | "field_declaration":
                    if (written := field("type")) and written.child_by_field_name("body"):
                        self._index_type(written, scope, owner, None, depth)
                        self._note_overlay(written, field("declarator"), owner)
                    self._index_declarators(tree, scope, owner, template)
                case "template_declaration":
                    self._index(tree, scope, owner, field("parameters"), depth + 1)
                case "namespace_definition":
                    self._index_namespace(tree, scope, depth)
                case "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier":
                    self._index_type(tree, scope, owner, template, depth)
                case "alias_declaration" | "namespace_alias_definition" | "type_definition":
                    name, written = field("name") or field("declarator"), field("type")
                    if tree.type == "namespace_alias_definition":
                        self._index_using(tree, None)
                    if written and written.type == "type_descriptor":
                        written = written.child_by_field_name("type")
                    if name and written and written.child_by_field_name("body"):
                        self._index_type(written, scope, owner, None, depth, text_of(name))
                    elif name:
                        for each in tree.children_by_field_name("declarator") or [name]:
                            self._add(TypeAlias(self, scope, text_of(_innermost(each)[0]), tree, template), owner)
                case "preproc_if" | "preproc_elif":
                    outer, self.current = self.current, condition_of(tree, self.preprocessed)
                    self._index(tree, scope, owner, None, depth + (tree.type == "preproc_if"))
                    self.current = outer
                case "expression_statement" | "compound_statement":
                    self.stray.append(tree)
                case "template_instantiation":
                    self.instantiated.update(re.findall(r"\w+", text_of(tree).partition("(")[0]))
                case "using_declaration":
                    self._index_using(tree, owner)
                case "friend_declaration" if owner:
                    first = len(self.functions)
                    self._index(tree, owner.scope, None, template, depth + 1)
                    for friend in self.functions[first:]:
                        friend.friend_of = owner
                case "linkage_specification" | "declaration_list" | "ERROR":
                    self.stray += [tree] * (tree.type == "ERROR")
                    self._index(tree, scope, owner, template, depth + 1)

    def _note_overlay(self, of_type: Tree, declarator: Tree | None, owner: Class | None) -> None:
        """The members of a class with neither a name nor an object belong to what is around it."""
        if of_type.type in _CLASSES and not (of_type.child_by_field_name("name") or (declarator and declarator.text)):
            if owner:
                owner.has_overlays = True
            else:
                self.fault = "parse-error", "a union without a name stands outside any class"

    def _link(self, kind: LinkKind, name: str, target: Scope, tree: Tree) -> None:
        self.links.append(Link(kind, self.around, name, target, self, tree, self.current))

    def _enter(self, word: str, tree: Tree, is_inline: bool = False) -> None:
        self._link(LinkKind.NAMESPACE, word, (), tree)
        if is_inline:
            self._link(LinkKind.INLINE, "", (word,), tree)
        elif word == NAMELESS:
            self._link(LinkKind.DIRECTIVE, "", (word,), tree)
        self.around += (word,)

    def _index_namespace(self, definition: Tree, scope: Scope, depth: int) -> None:
        """In a scope, what an inline or nameless one holds counts as part of the one around it."""
        name, is_inline = definition.child_by_field_name("name"), definition.children[0].type == "inline"
        outer = self.around, self.depth
        for word in re.findall(r"\w+", text_of(name)) if name else ():
            if word == "inline":
                is_inline = True
                continue
            inline = self._inline.get((*scope, word), FALSE) | (self.current if is_inline else FALSE)
            self._inline[(*scope, word)] = inline
            if inline.meets(self.current) and (~inline).meets(self.current):
                self.fault = "parse-error", f"the namespace {word} is inline in some builds only"
            self._enter(word, definition, is_inline)
            scope, is_inline = scope if inline.meets(self.current) else (*scope, word), False
        if not name:
            self._enter(NAMELESS, definition, is_inline)
        first, last = self.line(definition.start_point[0]), self.line(definition.end_point[0])
        is_around = name and any(first < each < last for each in self.include_lines)
        if is_around and b"namespace" not in self.written_lines[first - 1]:
            self.fault = "parse-error", "a macro opens a namespace around an #include"
        self.depth = len(scope)
        self._index(definition.child_by_field_name("body") or definition, scope, None, None, depth + 1)
        self.around, self.depth = outer

    def _index_using(self, tree: Tree, owner: Class | None) -> None:
        usings = usings_in(tree.text or b"")
        for kind, targets in ((LinkKind.DIRECTIVE, usings.namespaces), (LinkKind.ENUMERATION, usings.enumerations)):
            home = owner.home_of((*owner.scope, owner.name)) if owner else self.around
            self.links += [Link(kind, home, "", each, self, tree, self.current) for each in targets]
        for name, parts in usings.short_names.items():
            if owner:
                owner.inherited.setdefault(name, set()).update(name_in(each) for each in parts[-2:-1])
                owner.inherits_when[name] = owner.inherits_when.get(name, FALSE) | self.current
            else:
                self._link(
                    LinkKind.DECLARATION if tree.type == "using_declaration" else LinkKind.ALIAS, name, parts, tree
                )

    def _index_type(
        self, tree: Tree, scope: Scope, owner: Class | None, template: Tree | None, depth: int, alias: str = ""
    ) -> None:
        body, written = tree.child_by_field_name("body"), tree.child_by_field_name("name")
        qualified = name_of(written) if written else None
        name = alias or (
            qualified.parts[-1] if qualified and qualified.parts else nameless(tree) * (tree.type in _CLASSES)
        )
        if body is None:
            self.announced.update({name: template} if template else {})
            return
        scope += qualified.parts[:-1] if qualified else ()
        if tree.type in _CLASSES:
            declared = Class(self, scope, name, tree, template)
            self._add(declared, owner)
            self._index(body, (*scope, name), declared, None, depth + 1)
            return
        enumeration = Enumeration(self, scope, name, tree, None)
        self._add(enumeration, owner)
        scoped = any(child.type in ("class", "struct") for child in tree.children)
        labels = [label for member in body.named_children if (label := member.child_by_field_name("name"))]
        for index, label in enumerate(labels):
            for where in [(*scope, name)] * bool(name) + [scope] * (not scoped):
                member = Enumerator(self, where, text_of(label), label, None)
                member.enumeration, member.index = enumeration, index
                self._add(member, owner)

    def _index_declarators(self, tree: Tree, scope: Scope, owner: Class | None, template: Tree | None) -> None:
        for declarator in tree.children_by_field_name("declarator"):
            value = declarator.child_by_field_name("value")
            inner, function = _innermost(declarator)
            name = name_of(inner) or nodes.Name((spelled(text_of(inner).partition("(")[0]),))
            where, label = scope + name.parts[:-1], name.parts[-1] if name.parts else ""
            if label.startswith("operator "):
                label = CONVERSION
            entity: Entity
            if value is not None and value.type == "lambda_expression" and _is_like_a_function(tree, value):
                listed = value.child_by_field_name("template_parameters")
                entity = Function(self, where, label, value, listed, value.child_by_field_name("declarator"))
            elif (function and value is None) or tree.type == "function_definition":
                entity = Function(self, where, label, tree, template, function)
            else:
                entity = Variable(self, where, label, tree, template)
                if owner:
                    owner.variables.append(entity)
            self._add(entity, owner)
            if owner and label.isupper() and label.lstrip("~") != owner.name and not tree.child_by_field_name("type"):
                owner.is_garbled = True  # a macro's call
            if isinstance(entity, Function) and entity.is_defined:
                self.functions.append(entity)
