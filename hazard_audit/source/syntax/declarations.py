"""What a file declares. Types, initialisers and bodies are lowered only when they are first needed."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace
from tree_sitter import Node as Tree

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import Condition
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.blocks import NAMELESS
from hazard_audit.source.preprocess.expansion import OVER_LIMIT
from hazard_audit.source.preprocess.lexing import SiteMark
from hazard_audit.source.preprocess.text_search import USES_SFPI, AnyOf, has_word, without_comments
from hazard_audit.source.syntax import excerpts, nodes
from hazard_audit.source.syntax.lower_expressions import line_of, text_of
from hazard_audit.source.syntax.nodes import Node, Parameter, Type

if TYPE_CHECKING:
    from hazard_audit.source.syntax.parsed_file import ParsedFile

Scope = tuple[str, ...]
CONVERSION = "operator of conversion"  # the name of every `operator T()`
_Lowered = tuple[Node, list[nodes.Broken], list[SiteMark]]
_SITE_TAG = re.compile(rb"\$(\d+)")
_DECLARED = re.compile(rb"[\w>*&]\s+(\w+)\s*[=;{(]")
_SUBSTITUTED = re.compile(rb"\bdecltype\b|\bvoid_t\b|\btypename\s+\w+\s*::|\brequires\s*[({][^;]*;")
_OUTLIVES_CALL = AnyOf(rb"\brecord\b", rb"_REPLAY\$", rb"\bl_reg\b")


class Entity:
    """Something with a name. `scope` lists the namespaces and classes around it."""

    def __init__(self, file: "ParsedFile", scope: Scope, name: str, tree: Tree, template: Tree | None) -> None:
        self.file, self.scope, self.name, self.tree, self._template = file, scope, name, tree, template
        self.owner: Class | None = None
        self.condition: Condition = file.current  # the builds that have it
        self._around, self._depth = file.around, file.depth

    def move_to(self, twin: "Entity") -> None:
        """The same declaration in a later parse of its file."""
        vars(self).update({name: value for name, value in vars(twin).items() if isinstance(value, Tree)})

    @cached_property
    def without_enumerations(self) -> set[Node]:
        """Its operators that have turned out to work on no enum."""
        return set()

    @property
    def local_in_some_builds(self) -> Collection[str]:
        return ()

    @cached_property
    def lines(self) -> tuple[int, int]:
        return line_of(self._template or self.tree), self.tree.end_point[0]

    @property
    def written(self) -> bytes:
        """Its lines before any macro is expanded, without comments."""
        first, last = map(self.file.line, self.lines)
        return without_comments(b"\n".join(self.file.written_lines[first - 1 : last]))

    @property
    def home(self) -> Scope | None:
        """The namespace that it is declared directly in, as written, with the inline and nameless ones."""
        is_direct = len(self.scope) == self._depth and self.tree.type != "namespace_alias_definition"
        return self._around if is_direct and not self.owner else None

    def home_of(self, scope: Scope) -> Scope:
        """One of its scopes in that form."""
        return (*self._around, *scope[self._depth :]) if len(scope) >= self._depth else scope

    @property
    def is_in_nameless_namespace(self) -> bool:
        return NAMELESS in self._around

    @property
    def outermost(self) -> "Entity":
        """Itself, or the class at namespace scope that it lies in."""
        return self.owner.outermost if self.owner else self

    @cached_property
    def has_c_linkage(self) -> bool:
        """Then its namespace is no part of its identity."""
        around = self.tree.parent
        while around and around.type not in ("linkage_specification", "field_declaration_list"):
            around = around.parent
        return around is not None and around.type == "linkage_specification"

    @cached_property
    def include_line(self) -> int | None:
        """That of an `#include` within it. What the other file adds is not followed."""
        first, last = map(self.file.line, self.lines)
        return next((each for each in self.file.include_lines if first < each <= last), None)

    @cached_property
    def is_weak(self) -> bool:
        """Whether the linker may put another definition in its place."""
        if (is_named := self.name in self.file.tree.weak) or not self.file.weak_at:
            return is_named
        before = (self._template.parent if self._template else None) or self.tree
        start = before.prev_sibling.end_byte if before.prev_sibling else 0
        body = self.tree.child_by_field_name("body")
        return any(start <= each < (body.start_byte if body else self.tree.end_byte) for each in self.file.weak_at)

    @property
    def template_text(self) -> bytes:
        return self._template.text or b"" if self._template else b""

    @cached_property
    def template_parameters(self) -> tuple[Parameter, ...]:
        is_its_own = self._template is not None and self._template != self._class_template
        return self.file.lowering().parameters(self._template) if is_its_own else ()

    @cached_property
    def class_pattern(self) -> tuple[Node, ...] | None:
        """The arguments in `Class<...>::name`, for a member that is defined outside its class template."""
        written = self._written_name() if self._template and self.owner is None else None
        name = self.file.lowering().name(written)
        return name.prefix.template_arguments if name and name.prefix else None

    @cached_property
    def class_parameters(self) -> tuple[Parameter, ...]:
        """Those that `class_pattern` is written in."""
        return self.file.lowering().parameters(self._class_template)

    @property
    def _class_template(self) -> Tree | None:
        declaration = self._template.parent if self._template and self.class_pattern is not None else None
        outer = declaration.parent if declaration else None
        if outer and outer.type == "template_declaration":
            return outer.child_by_field_name("parameters")
        return self._template if declaration else None

    @cached_property
    def enclosing_parameters(self) -> frozenset[str]:
        """The names of the template parameters of the classes around it."""
        if self.owner is None:
            return frozenset()
        return self.owner.enclosing_parameters.union(each.name for each in self.owner.template_parameters)

    @cached_property
    def specialised_for(self) -> tuple[Node, ...] | None:
        """The arguments in the name of an explicit or partial specialisation."""
        written = self._written_name() if self._template else None
        name = self.file.lowering().name(written)
        return name.template_arguments if name else None

    @property
    def is_template(self) -> bool:
        return self._template is not None

    @cached_property
    def has_constraints(self) -> bool:
        holders = (self._template and self._template.parent, self.tree.child_by_field_name("declarator"))
        return any(each.type == "requires_clause" for holder in holders if holder for each in holder.children)

    @cached_property
    def has_type_parameters(self) -> bool:
        return any(each.is_type for each in self.template_parameters)

    @property
    def is_specialisation(self) -> bool:
        """Whether it is one, or is a member of one and defined outside it."""
        if self._template is None:
            return False
        return not self._template.named_child_count or self.specialised_for is not None

    @property
    def is_qualified(self) -> bool:
        written = self._written_name()
        return written is not None and written.type == "qualified_identifier"

    @property
    def _outside(self) -> Scope | None:
        """For `T Scope::name`, the scope in which `T` is looked up."""
        name = self.file.lowering().name(self._written_name()) if self.is_qualified else None
        return self.scope[: len(self.scope) - len(name.parts) + 1] if name else None

    @cached_property
    def takes_values_of_any_type(self) -> bool:
        """Whether it or a class around it has an `auto` parameter. Values carry no type, so `1` would pass for `1u`."""
        has_own = any(each.is_auto for each in self.template_parameters)
        return has_own or (self.owner is not None and self.owner.takes_values_of_any_type)

    @property
    def namespace(self) -> Scope:
        return self.owner.namespace if self.owner else self.scope

    def _written_name(self) -> Tree | None:
        written = self.tree.child_by_field_name("declarator") or self.tree.child_by_field_name("name")
        while written and written.type.endswith("_declarator"):
            written = written.child_by_field_name("declarator")
        return written


class Variable(Entity):
    @cached_property
    def declaration(self) -> nodes.Declare:
        declared = [] if self.file.fault else self.file.lowering().declarations(self.tree)
        named = (each for each in declared if isinstance(each, nodes.Declare) and name_in(each.name) == self.name)
        whole = next(named, nodes.Declare(self.name, Type(), None, line_of(self.tree)))
        if whole.type.name and (outside := self._outside) is not None:
            leading = self.file.lowering().returned(self.tree, None, outside)
            whole = replace(whole, type=replace(whole.type, name=leading.name))
        return replace(whole, type=Type(is_fixed=whole.type.is_fixed), value=None) if self.include_line else whole


class Enumeration(Entity):
    @cached_property
    def declaration(self) -> nodes.Enumerate:
        written = self.file.lowering().enumeration(self.tree)
        if not self.include_line:
            return written
        members = (*written.members, ("", None))
        return replace(written, members=tuple((name, value or nodes.Unknown()) for name, value in members))


class Enumerator(Entity):
    enumeration: Enumeration
    index: int


class TypeAlias(Entity):
    @cached_property
    def target(self) -> Type:
        lowering = self.file.lowering()
        if self.tree.type == "namespace_alias_definition":
            return Type(nodes.Name(tuple(re.findall(r"\w+", text_of(self.tree).partition("=")[2]))))
        if self.tree.type == "alias_declaration":
            return lowering.type(self.tree.child_by_field_name("type"))
        declared = (lowering.declared(self.tree, each) for each in self.tree.children_by_field_name("declarator"))
        return next((of_type for name, of_type in declared if name and text_of(name) == self.name), Type())


class Class(Entity):
    def __init__(self, file: "ParsedFile", scope: Scope, name: str, tree: Tree, template: Tree | None) -> None:
        super().__init__(file, scope, name, tree, template)
        self.variables: list[Variable] = []
        self.members: dict[str, list[Entity]] = {}
        self.inherited: dict[str, set[str]] = {}  # for each `using Base::name;`, the name and its bases
        self.inherits_when: dict[str, Condition] = {}  # the builds that have such a `using`
        self.is_garbled = False  # it may have members that were not read
        self.has_overlays = tree.type == "union_specifier"  # or it has a nameless struct or union in it

    @cached_property
    def instance_variables(self) -> list[Variable]:
        return [each for each in self.variables if not each.declaration.is_static]

    @cached_property
    def bases(self) -> list[Node]:
        """Each is a name, or else something that is not followed: a pack or a `decltype`."""
        listed = [each for each in self._base_clause if each.type not in ("access_specifier", "virtual")]
        if any(each.type == "..." for each in listed):
            return [nodes.Unknown()]
        return [self.file.lowering().name(each) or nodes.Unknown() for each in listed if each.is_named]

    @property
    def has_virtual_base(self) -> bool:
        return any(each.type == "virtual" for each in self._base_clause)

    @cached_property
    def _base_clause(self) -> list[Tree]:
        return next((child.children for child in self.tree.children if child.type == "base_class_clause"), [])

    @cached_property
    def may_change_when_const(self) -> bool:
        return has_word(self.tree.text or b"", b"mutable")


class Function(Entity):
    """Without a `body` it is only a declaration, which may still give default arguments."""

    def __init__(
        self, file: "ParsedFile", scope: Scope, name: str, tree: Tree, template: Tree | None, declarator: Tree | None
    ) -> None:
        super().__init__(file, scope, name, tree, template)
        self._declarator = declarator
        self.friend_of: Class | None = None  # the class that it is defined in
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
    def specifiers(self) -> frozenset[bytes]:
        """Such as `static`, `virtual` and `explicit`, and after the parameters `const`, `override` and `&&`."""
        kinds = ("storage_class_specifier", "virtual", "explicit_function_specifier")
        before = (each for each in self.tree.children if each.type in kinds)
        after = self._declarator.children if self._declarator else ()
        kept = (each for each in after if each.type in ("type_qualifier", "virtual_specifier", "ref_qualifier"))
        return frozenset(each.text or b"" for each in (*before, *kept))

    @cached_property
    def has_type_parameters(self) -> bool:
        return any(each.is_type for each in self.template_parameters) or any(
            each.type.name is None for each in self.parameters
        )

    @cached_property
    def may_fail_to_substitute(self) -> bool:
        """Whether more than its `constraints` decides which arguments the template takes."""
        whole = (self._template.parent if self._template else None) or self.tree
        head = (whole.text or b"")[: (self._body or whole).start_byte - whole.start_byte or None]
        # A concept in the place of `typename` parses as the type of a value.
        values = {each.name for each in self.template_parameters if not each.is_type}
        has_concept = any(each.type.name and each.type.name.parts[0] in values for each in self.parameters)
        types = {each.name for each in self.template_parameters if each.is_type}
        has_member = any(len(each.parts) > 1 and each.parts[0] in types for each in self.names_in_head)
        return has_concept or has_member or bool(_SUBSTITUTED.search(head))

    @cached_property
    def names_in_head(self) -> list[nodes.Name]:
        head = (self.template_parameters, tuple(each.type for each in self.parameters), self.return_type)
        return [each for each in nodes.walk(head) if type(each) is nodes.Name]

    @cached_property
    def may_return_an_object(self) -> bool:
        written = self.tree.child_by_field_name("type")
        is_plain = written is not None and (
            written.type in ("primitive_type", "sized_type_specifier") or (written.text or b"").endswith(b"_t")
        )
        return not is_plain

    @cached_property
    def local_in_some_builds(self) -> Collection[str]:
        """The code after an `#if` is shared by its arms, so a name there may be local in one and not in another."""
        return set(map(bytes.decode, _DECLARED.findall(self.body_text))) if b"#if" in self.text else ()

    @cached_property
    def takes_any_more(self) -> bool:
        """Whether its parameters end in a bare `...`."""
        listed = self._declarator.child_by_field_name("parameters") if self._declarator else None
        return listed is not None and any(each.type == "..." for each in listed.children)

    @cached_property
    def is_defaulted(self) -> bool:
        return any(child.type in ("default_method_clause", "delete_method_clause") for child in self.tree.children)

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
        return bool(USES_SFPI.search(self.text))

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        listed = self._declarator.child_by_field_name("parameters") if self._declarator else None
        return self.file.lowering().parameters(listed)

    def _written_name(self) -> Tree | None:
        return self._declarator.child_by_field_name("declarator") if self._declarator else None

    @cached_property
    def constraints(self) -> list[Node]:
        """The conditions of its `requires` clauses and of its uses of `enable_if`."""
        conditions, todo = [], [(self._template.parent if self._template else None) or self.tree]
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
        cast = self.tree.child_by_field_name("declarator")
        if cast is not None and cast.type == "operator_cast":
            return self.file.lowering().declared(cast, cast.child_by_field_name("declarator"), self._declarator)[1]
        return self.file.lowering().returned(self.tree, self._declarator, self._outside)

    @cached_property
    def initialisers(self) -> list[tuple[nodes.Name, nodes.Braces]]:
        lowering = self.file.lowering()
        lists = (child for child in self.tree.children if child.type == "field_initializer_list")
        pairs = (each.named_children for listed in lists for each in listed.named_children)
        return [
            (lowering.name(pair[0]) or nodes.Name(("",)), lowering.braces(pair[-1], None)) for pair in pairs if pair
        ]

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
    def is_excerpted(self) -> bool:
        """Whether `body` is only the stretches around its raw instructions."""
        return not self.file.is_whole and layout.is_operation(self.file.path) and excerpts.is_too_long(self.text)

    def statements_with(self, word: bytes) -> list[Node]:
        """The whole body, or where that is only excerpts, the expression statements that have the word."""
        if not (self.is_excerpted and self._body):
            return [self.body]
        return list(map(self.file.lowering().statement, excerpts.expressions_with(word, self._body)))

    @cached_property
    def _lowering(self) -> _Lowered:
        lowering, line = self.file.lowering(), line_of(self.tree)
        try:
            if OVER_LIMIT.encode() in self.text:
                raise limits.LimitExceededError("tokens from one macro", limits.MACRO_TOKENS)
            body = lowering.excerpts(self._body) if self.is_excerpted and self._body else lowering.statement(self._body)
        except limits.LimitExceededError as error:
            fault = nodes.Broken("limit", f"the function has {error}", line)
            return fault, [fault], []
        if self._body is not None and self._body.has_error:
            detail = f"the function does not parse (line {self.file.line(_error_line(self._body))})"
            lowering.faults.insert(0, nodes.Broken("parse-error", detail, line))
            body = nodes.Compound((lowering.faults[0], body))
        if any(self.tree.start_byte <= each < self.tree.end_byte for each in self.file.cleanup_at):
            lowering.faults.append(nodes.Broken("unsupported", "the function has a `cleanup` attribute", line))
            body = nodes.Compound((lowering.faults[-1],))
        if self.file.fault:
            lowering.faults.append(nodes.Broken(*self.file.fault, line))
            body = nodes.Compound((lowering.faults[-1], body))
        if included := self.outermost.include_line:
            detail = f"the function{' or its class' * bool(self.owner)} has an #include (line {included})"
            lowering.faults.append(nodes.Broken("unsupported", detail, line))
            body = nodes.Compound((lowering.faults[-1], body))
        return body, lowering.faults, lowering.lowered


def name_in(declarator: str) -> str:
    """The last name in `Class<...>::name<...>`."""
    while "<" in declarator and (shorter := re.sub(r"<[^<>]*>", "", declarator)) != declarator:
        declarator = shorter
    return declarator.rpartition("::")[2].strip()


def _error_line(tree: Tree) -> int:
    while broken := next((child for child in tree.children if child.has_error), None):
        tree = broken
    return line_of(tree)


TYPE_KINDS = (Class, Enumeration, TypeAlias)
