"""Parses a preprocessed file and lists what it declares. Bodies are lowered only when they are first needed."""

import re
from functools import cache, cached_property
from typing import Any

import tree_sitter
import tree_sitter_cpp
from tree_sitter import Node as Tree

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.source.preprocess.expansion import OVER_LIMIT
from hazard_audit.source.preprocess.lexing import SiteMark
from hazard_audit.source.preprocess.preprocessor import Preprocessed
from hazard_audit.source.preprocess.text_search import AnyOf, has_word
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.lower_expressions import line_of, name_of, text_of
from hazard_audit.source.syntax.lower_statements import StatementLowering, condition_of
from hazard_audit.source.syntax.nodes import Node, Parameter, Type
from hazard_audit.source.syntax.usings import Usings, usings_in

Scope = tuple[str, ...]
_Lowered = tuple[Node, list[nodes.Broken], list[SiteMark]]
_CLASSES = ("struct_specifier", "class_specifier", "union_specifier")
_SITE_TAG = re.compile(rb"\$(\d+)")
# The grammar takes `(base) + i * 2` for a cast of `+i`, times 2. With a second pair of brackets it cannot.
_CAST_LOOKALIKE = re.compile(
    rb"\( ?(?!(?:u?int|unsigned|signed|long|short|char|bool|float|double|void)\b)(?:\w+ ?:: ?)*"
    rb"(?:[a-z_]\w*|[A-Z][A-Z0-9_]+)(?<!_t) ?\)(?=\s*[-+*&])"
)
# It takes `n < 1 && m >= 0` for the template `n<1 && m>`. A number, as in `n + 0 < 1`, is no template.
_TEMPLATE_LOOKALIKE = re.compile(
    rb"<(?<!<<)(?![<=])(?=[^<>;{}]{0,200}?(?:&&|\|\|)[^<>;{}]{0,200}(?:>=| > [-+]| > \(\w))"
)
_OUTLIVES_CALL = AnyOf(rb"\brecord\b", rb"_REPLAY\$", rb"\bl_reg\b")
_USES_SFPI = AnyOf(
    rb"\bvFloat", rb"\bvInt", rb"\bvUInt", rb"\bvConst", rb"\bdst_reg\b", rb"\bl_reg\b", rb"\b__sfpi_predicate\b"
)


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


class Entity:
    """Something with a name. `scope` lists the namespaces and classes around it."""

    def __init__(self, file: "ParsedFile", scope: Scope, name: str, tree: Tree, template: Tree | None) -> None:
        self.file, self.scope, self.name, self.tree, self._template = file, scope, name, tree, template
        self.owner: Class | None = None
        self.condition: Condition = file.current  # the builds that have it

    @property
    def lines(self) -> tuple[int, int]:
        return line_of(self._template or self.tree), self.tree.end_point[0]

    @property
    def template_text(self) -> bytes:
        return self._template.text or b"" if self._template else b""

    @cached_property
    def template_parameters(self) -> tuple[Parameter, ...]:
        return self.file.lowering().parameters(self._template)

    @cached_property
    def enclosing_parameters(self) -> frozenset[str]:
        """The names of the template parameters of the classes around it."""
        if self.owner is None:
            return frozenset()
        return self.owner.enclosing_parameters.union(each.name for each in self.owner.template_parameters)

    @cached_property
    def usings(self) -> Usings:
        """Those in its own text, wherever they stand there."""
        return usings_in(self.tree.text or b"")

    @cached_property
    def specialised_for(self) -> tuple[Node, ...] | None:
        """The arguments in the name of an explicit or partial specialisation."""
        written = self._written_name() if self._template else None
        name = self.file.lowering().name(written)
        return name.template_arguments if name else None

    @property
    def is_specialised_member(self) -> bool:
        """Whether it is written `template <> ... Class<...>::name`."""
        return self.owner is None and self._template is not None and not self._template.named_child_count

    def _written_name(self) -> Tree | None:
        declarator = self.tree.child_by_field_name("declarator")
        return declarator.child_by_field_name("declarator") if declarator else self.tree.child_by_field_name("name")


class Variable(Entity):
    @cached_property
    def declaration(self) -> nodes.Declare:
        declared = [] if self.file.fault else self.file.lowering().declarations(self.tree)
        named = (
            each
            for each in declared
            if isinstance(each, nodes.Declare) and each.name.partition("<")[0].strip() == self.name
        )
        return next(named, nodes.Declare(self.name, Type(), None, line_of(self.tree)))


class Enumeration(Entity):
    @cached_property
    def members(self) -> tuple[tuple[str, Node | None], ...]:
        return self.file.lowering().enumeration(self.tree).members


class Enumerator(Entity):
    enumeration: Enumeration
    index: int


class TypeAlias(Entity):
    @cached_property
    def target(self) -> nodes.Name | None:
        lowering, written = self.file.lowering(), self.tree.child_by_field_name("type")
        if self.tree.type == "namespace_alias_definition":
            return nodes.Name(tuple(re.findall(r"\w+", text_of(self.tree).partition("=")[2])))
        return lowering.type(written).name if self.tree.type == "alias_declaration" else lowering.name(written)


class Class(Entity):
    def __init__(self, file: "ParsedFile", scope: Scope, name: str, tree: Tree, template: Tree | None) -> None:
        super().__init__(file, scope, name, tree, template)
        self.variables: list[Variable] = []

    @cached_property
    def instance_variables(self) -> list[Variable]:
        return [each for each in self.variables if not each.declaration.is_static]

    @cached_property
    def fields(self) -> list[nodes.Declare]:
        return [each.declaration for each in self.instance_variables]

    @cached_property
    def bases(self) -> list[nodes.Name]:
        clauses = (child for child in self.tree.children if child.type == "base_class_clause")
        return [name for clause in clauses for each in clause.named_children if (name := name_of(each))]

    @cached_property
    def is_plain(self) -> bool:
        """Whether its fields are just those that it lists, each with storage of its own."""
        if any(each.condition is not self.condition for each in self.instance_variables):
            return False
        return not self.bases and self.tree.type != "union_specifier" and b"union" not in (self.tree.text or b"")


class Function(Entity):
    """Without a `body` it is only a declaration, which may still give default arguments."""

    def __init__(
        self, file: "ParsedFile", scope: Scope, name: str, tree: Tree, template: Tree | None, declarator: Tree | None
    ) -> None:
        super().__init__(file, scope, name, tree, template)
        self._declarator = declarator
        self._body = tree.child_by_field_name("body")
        self.is_defined = self._body is not None
        self.key = (file.path, file.line(line_of(tree)), name)

    @cached_property
    def text(self) -> bytes:
        return self.tree.text or b""

    @cached_property
    def body_text(self) -> bytes:
        """Everything after the parameter list."""
        return self.text[self._declarator.end_byte - self.tree.start_byte :] if self._declarator else self.text

    @cached_property
    def head_text(self) -> bytes:
        """Its template parameters and parameters."""
        listed = self._declarator.child_by_field_name("parameters") if self._declarator else None
        return b" ".join(each.text or b"" for each in (self._template, listed) if each)

    @cached_property
    def returns_its_own_choice(self) -> bool:
        """Whether its body, not its head, says what type it returns."""
        written = self.tree.child_by_field_name("type")
        return written is None or has_word(written.text or b"", b"auto")

    @cached_property
    def is_virtual(self) -> bool:
        return self.owner is not None and any(child.type == "virtual" for child in self.tree.children)

    @cached_property
    def is_defaulted(self) -> bool:
        return any(child.type in ("default_method_clause", "delete_method_clause") for child in self.tree.children)

    @property
    def is_friend(self) -> bool:
        return self.tree.parent is not None and self.tree.parent.type == "friend_declaration"

    @cached_property
    def sites(self) -> list[SiteMark]:
        marks = self.file.tree.lexer.sites
        return [marks[int(number)] for number in _SITE_TAG.findall(self.text) if int(number) < len(marks)]

    @cached_property
    def affects_its_caller(self) -> bool:
        """Whether it may leave a recording open or hand over an sfpi value, or is recursive."""
        return bool(_OUTLIVES_CALL.search(self.text)) or has_word(self.body_text, self.name.encode())

    @cached_property
    def may_default_to_a_function(self) -> bool:
        listed = (*self.template_parameters, *self.parameters)
        names = (each for each in listed if isinstance(each.default, (nodes.Name, nodes.Unary)) and not each.is_type)
        return any(each.type.pointer or each.type.name is None for each in names)

    @cached_property
    def uses_sfpi(self) -> bool:
        return bool(_USES_SFPI.search(self.text))

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        listed = self._declarator.child_by_field_name("parameters") if self._declarator else None
        return self.file.lowering().parameters(listed)

    def _written_name(self) -> Tree | None:
        return self._declarator.child_by_field_name("declarator") if self._declarator else None

    @cached_property
    def constraints(self) -> list[Node]:
        """The conditions of its `requires` clauses and of its uses of `enable_if`."""
        whole = self._template.parent if self._template else None
        conditions, todo = [], [whole] if whole else []
        while todo:
            tree = todo.pop()
            if tree.type == "requires_clause":
                conditions += tree.named_children[:1]
            elif tree.type == "template_type" and text_of(tree).startswith("enable_if"):
                conditions += tree.named_children[-1].named_children[:1]
            elif tree != self._body:
                todo += tree.named_children
        return list(map(self.file.lowering().expression, conditions))

    @cached_property
    def return_type(self) -> Type:
        return (
            self.file.lowering().declared(self.tree, None)[1]
            if self._declarator == self.tree.child_by_field_name("declarator")
            else Type()
        )

    @cached_property
    def initialisers(self) -> dict[str, nodes.Braces]:
        lists = (child for child in self.tree.children if child.type == "field_initializer_list")
        pairs = (each.named_children for listed in lists for each in listed.named_children)
        return {text_of(pair[0]): self.file.lowering().braces(pair[-1], None) for pair in pairs if len(pair) > 1}

    @property
    def body(self) -> Node:
        return self._lowering[0]

    @property
    def faults(self) -> list[nodes.Broken]:
        """What makes its control flow doubtful."""
        return self._lowering[1]

    @property
    def lowered(self) -> list[SiteMark]:
        """The sites that are part of `body`."""
        return self._lowering[2]

    @cached_property
    def has_tensix_assembly(self) -> bool:
        strings = self.file.tree.lexer.strings
        used = (
            strings[int(number)].lower() for number in re.findall(rb'"(\d+)"', self.text) if int(number) < len(strings)
        )
        return any("ttinsn" in text or "sfp" in text for text in used)

    @cached_property
    def _lowering(self) -> _Lowered:
        lowering, line = self.file.lowering(), line_of(self.tree)
        try:
            if OVER_LIMIT.encode() in self.text:
                raise limits.LimitExceededError("tokens from one macro", limits.MACRO_TOKENS)
            body = lowering.statement(self._body)
        except limits.LimitExceededError as error:
            fault = nodes.Broken("limit", f"the function has {error}", line)
            return fault, [fault], []
        if self._body is not None and self._body.has_error:
            detail = f"the function does not parse (line {self.file.line(_error_line(self._body))})"
            lowering.faults.insert(0, nodes.Broken("parse-error", detail, line))
        if self.file.fault:
            lowering.faults.append(nodes.Broken(*self.file.fault, line))
            body = nodes.Compound((lowering.faults[-1], body))
        first, last = map(self.file.line, self.lines)
        if included := next((each for each in self.file.include_lines if first < each <= last), None):
            lowering.faults.append(nodes.Broken("unsupported", f"the function has an #include (line {included})", line))
            body = nodes.Compound((lowering.faults[-1], body))
        return body, lowering.faults, lowering.lowered


def _unambiguous(text: bytes) -> bytes:
    return _TEMPLATE_LOOKALIKE.sub(b"+ 0 <", _CAST_LOOKALIKE.sub(rb"(\g<0>)", text))


def _error_line(tree: Tree) -> int:
    while broken := next((child for child in tree.children if child.has_error), None):
        tree = broken
    return line_of(tree)


class ParsedFile:
    def __init__(self, tree: SourceTree, path: str, preprocessed: Preprocessed) -> None:
        self.tree, self.path, self.preprocessed, self.fault = tree, path, preprocessed, preprocessed.fault
        self.current = TRUE  # the condition of the declarations that are being listed
        self.notes: dict[object, Any] = {}  # what others have worked out about it
        self.entities: dict[str, list[Entity]] = {}
        self.functions: list[Function] = []
        self.instantiated: set[str] = set()  # the names in its explicit instantiations
        self.stray: list[Tree] = []  # code that does not parse, outside any function
        self.opened: list[tuple[Scope, Scope]] = []  # where a `using` stands, and the namespace that it draws on
        self._syntax_tree = _parser().parse(_unambiguous(preprocessed.text.encode(errors="replace")))
        self._index(self._syntax_tree.root_node, (), None, None, 0)

    @cached_property
    def include_lines(self) -> list[int]:
        return [piece.line for piece in self.tree.lexed(self.path).pieces if piece.keyword == "include"]

    def line(self, row: int) -> int:
        return self.preprocessed.line(row)

    def lowering(self) -> StatementLowering:
        return StatementLowering(self.path, self.tree.lexer, self.tree.mnemonics, self.preprocessed)

    def _add(self, entity: Entity, owner: Class | None) -> None:
        entity.owner = owner
        self.entities.setdefault(entity.name, []).append(entity)

    def _index(self, parent: Tree, scope: Scope, owner: Class | None, template: Tree | None, depth: int) -> None:
        for tree in parent.named_children if depth < limits.NESTING else ():
            field = tree.child_by_field_name
            match tree.type:
                case "function_definition" | "declaration" | "field_declaration":
                    if (written := field("type")) and written.child_by_field_name("body"):
                        self._index_type(written, scope, owner, None, depth)
                    self._index_declarators(tree, scope, owner, template)
                case "template_declaration":
                    self._index(tree, scope, owner, field("parameters"), depth + 1)
                case "namespace_definition":
                    inner = tuple(re.findall(r"\w+", text_of(name))) if (name := field("name")) else ()
                    self._index(field("body") or tree, scope + inner, None, None, depth + 1)
                case "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier":
                    self._index_type(tree, scope, owner, template, depth)
                case "alias_declaration" | "namespace_alias_definition" | "type_definition":
                    name, written = field("name") or field("declarator"), field("type")
                    if name and written and written.child_by_field_name("body"):
                        self._index_type(written, scope, owner, None, depth, text_of(name))
                    elif name:
                        self._add(TypeAlias(self, scope, text_of(name), tree, template), owner)
                case "preproc_if" | "preproc_elif":
                    outer, self.current = self.current, condition_of(tree, self.preprocessed)
                    self._index(tree, scope, owner, None, depth + (tree.type == "preproc_if"))
                    self.current = outer
                case "expression_statement" | "compound_statement":
                    self.stray.append(tree)
                case "template_instantiation":
                    self.instantiated.update(re.findall(r"\w+", text_of(tree).partition("(")[0]))
                case "using_declaration":
                    self.opened += [(scope, namespace) for namespace in usings_in(tree.text or b"").namespaces]
                case "linkage_specification" | "declaration_list" | "friend_declaration" | "ERROR":
                    self.stray += [tree] * (tree.type == "ERROR")
                    self._index(tree, scope, owner, template, depth + 1)

    def _index_type(
        self, tree: Tree, scope: Scope, owner: Class | None, template: Tree | None, depth: int, alias: str = ""
    ) -> None:
        body, written = tree.child_by_field_name("body"), tree.child_by_field_name("name")
        qualified = name_of(written) if written else None
        name = alias or (qualified.parts[-1] if qualified and qualified.parts else "")
        if body is None:
            return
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
            function, inner = None, declarator
            while inner.type.endswith("_declarator") and inner.named_children:
                function = inner if inner.type == "function_declarator" else function
                inner = inner.child_by_field_name("declarator") or inner.named_children[-1]
            name = name_of(inner) or nodes.Name((text_of(inner).partition("(")[0].strip(),))
            where, label = scope + name.parts[:-1], name.parts[-1] if name.parts else ""
            if label.startswith("operator ") and not label[9:10].isalpha():
                label = label.replace(" ", "")
            entity: Entity
            if value is not None and value.type == "lambda_expression":
                listed = value.child_by_field_name("template_parameters")
                entity = Function(self, where, label, value, listed, value.child_by_field_name("declarator"))
            elif (function and value is None) or tree.type == "function_definition":
                entity = Function(self, where, label, tree, template, function)
            else:
                entity = Variable(self, where, label, tree, template)
                if owner:
                    owner.variables.append(entity)
            self._add(entity, owner)
            if isinstance(entity, Function) and entity.is_defined:
                self.functions.append(entity)
