"""Tree-sitter's statements as `syntax` nodes."""

import math
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace
from tree_sitter import Node as Tree

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import TRUE, VAGUE, Condition
from hazard_audit.source.preprocess.integers import parse_literal
from hazard_audit.source.preprocess.lexing import Lexer
from hazard_audit.source.preprocess.preprocessor import Preprocessed
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.excerpts import stretches
from hazard_audit.source.syntax.lower_expressions import ExpressionLowering, line_of, nameless, names_in, text_of
from hazard_audit.source.syntax.nodes import Compound, Declare, Node, Type
from hazard_audit.source.syntax.usings import usings_in
from hazard_audit.source.syntax.vexing import as_declarations

_NOTHING = Compound(())
_LONGEST_PERIOD = 8
_CALL = re.compile(r"(?<![\w$])[A-Za-z_]\w*\s*[(<]")
_OPERATOR = re.compile(r"\boperator\b(?!\s*\()")
_DECLARES_NOTHING = ("_statement", "for_range_loop", "static_assert_declaration")
_CLASSES = ("struct_specifier", "class_specifier", "union_specifier")
_SILENT = ("enum_specifier", *_CLASSES)
_DECLARING = frozenset({"declaration", "type_definition", "enum_specifier", *_CLASSES})


class StatementLowering(ExpressionLowering):
    """`faults` gathers what makes the function's control flow doubtful."""

    def __init__(self, path: str, lexer: Lexer, mnemonics: frozenset[str], text: Preprocessed) -> None:
        super().__init__(path, lexer, mnemonics, text.line)
        self._text = text
        self.faults: list[nodes.Broken] = []
        self._labels: list[str] = []  # those that a `goto` can be followed to from here
        self._versions = 0

    def statement(self, tree: Tree | None) -> Node:
        if tree is None:
            return _NOTHING
        kind = tree.type
        if kind == "expression_statement":
            return self._expression_statement(tree.named_children[0]) if tree.named_children else _NOTHING
        self.depth += 1
        try:
            if self.depth > limits.NESTING:
                raise limits.LimitExceededError("levels of nesting", limits.NESTING)
            return self._compound_statement(tree, kind)
        finally:
            self.depth -= 1

    def _expression_statement(self, tree: Tree) -> Node:
        node, line = self.expression(tree), line_of(tree)
        declared = as_declarations(node, line)
        head = declared[0].type.name if declared else None
        if head is None or head.parts[-1].startswith("__") or (tree.text or b"").startswith(b"("):
            return _as_statement(node, line)
        return nodes.Vexing(replace(head, template_arguments=None), _as_statement(node, line), declared)

    def _substatement(self, tree: Tree | None) -> Node:
        """It is a scope of its own, with braces or without."""
        node = self.statement(tree)
        may_declare = type(node) in (nodes.Vexing, Declare) or (type(node) is Compound and not node.scoped)
        return Compound((node,)) if may_declare else node

    def _compound_statement(self, tree: Tree, kind: str) -> Node:
        field = tree.child_by_field_name
        if kind in _DECLARING and (defined := field("type") or tree).child_by_field_name("body"):
            return self._local_type(tree, defined)
        match kind:
            case "compound_statement":
                outer = self.short_names, self.opened
                block = Compound(tuple(self._sequence(tree.named_children)))
                self.short_names, self.opened = outer
                return block
            case "using_declaration" | "namespace_alias_definition":
                if any(each.type == "enum" for each in tree.children):
                    return self._fault("unsupported", "the function has a `using enum`", tree)
                usings = usings_in(tree.text or b"")
                self.opened += tuple((each, TRUE) for each in usings.namespaces)
                added = usings.short_names
                if any(self.short_names.get(name, parts) != parts for name, parts in added.items()):
                    return self._fault("unsupported", "the function has two `using` declarations of one name", tree)
                self.short_names = self.short_names | added
                return _NOTHING
            case "preproc_if":
                return _by_build(self._arms(tree), [], declares=False)
            case "goto_statement" if (label := _label(tree)) in self._labels:
                return nodes.Jump(label)
            case "declaration":
                declared = (*_leading_macro(tree), *self.declarations(tree))
                return declared[0] if len(declared) == 1 else Compound(declared, scoped=False)
            case "if_statement":
                return self._if(tree)
            case "for_statement" | "while_statement" | "do_statement":
                return self._loop(tree)
            case "for_range_loop":
                name, of_type = self.declared(tree, field("declarator"))
                variable = _variable(name or tree, of_type, None)
                loop = nodes.RangeLoop(
                    variable, self.expression(field("right")), self.statement(field("body")), line_of(tree)
                )
                return Compound((self.statement(field("initializer")), loop))
            case "switch_statement":
                return self._switch(tree)
            case "return_statement":
                value = tree.named_children
                return nodes.Jump("return", self.expression(value[0]) if value else None)
            case "break_statement" | "continue_statement":
                return nodes.Jump("break" if kind == "break_statement" else "continue")
            case "static_assert_declaration":
                return nodes.Require(self.expression(field("condition")))
            case "attributed_statement" | "labeled_statement" | "else_clause" | "init_statement":
                return self.statement(tree.named_children[-1] if tree.named_children else None)
            case "alias_declaration":
                return nodes.Alias(text_of(field("name") or tree), self.type(field("type")))
            case "type_definition":
                return Compound(tuple(self._type_definitions(tree)), scoped=False)
            case "ERROR":
                return self._fault("parse-error", "the function does not parse", tree)
        if kind in _SILENT:
            return _NOTHING
        if kind.endswith("_statement") or kind == "function_definition":
            return self._fault("unsupported", f"the function has a {kind.replace('_', ' ')} that is not followed", tree)
        return self._expression_statement(tree)

    def _local_type(self, statement: Tree, defined: Tree) -> Node:
        """A class declared inside a function is not followed, but it hides any other of its name."""
        if _has_implicit_calls(defined):
            return self._fault("unsupported", "the function has a class with a constructor or the like", statement)
        name = defined.child_by_field_name("name")
        if defined.type == "union_specifier" and not (name or statement.child_by_field_name("declarator")):
            return self._fault("unsupported", "the function has a union without a name", statement)
        first = (
            self.enumeration(defined)
            if defined.type == "enum_specifier"
            else nodes.Alias(text_of(name) if name else nameless(defined), None, names_in(defined))
        )
        rest = self._type_definitions if statement.type == "type_definition" else self.declarations
        return Compound((first, *rest(statement)), scoped=False)

    def _type_definitions(self, tree: Tree) -> list[Node]:
        declared = (self.declared(tree, each) for each in tree.children_by_field_name("declarator"))
        return [nodes.Alias(text_of(name or tree), of_type) for name, of_type in declared]

    def excerpts(self, body: Tree) -> Node:
        """Any of them may run or not, with code that is not followed before and after it."""
        size = f"{limits.KERNEL_LOOPS} loops and {limits.KERNEL_BYTES:,} characters"
        detail = f"the function has more than the limit of {size}"
        gap = nodes.Broken("limit", detail, line_of(body))
        own = (
            nodes.If(nodes.Unknown(), Compound((*self._sequence(list(each)), gap)), None) for each in stretches(body)
        )
        return Compound((gap, *own))

    def _sequence(self, statements: list[Tree]) -> list[Node]:
        """A `goto` forwards leaves the statements before its label, and one backwards repeats those after it."""
        labels = {at: _label(each) for at, each in enumerate(statements) if each.type == "labeled_statement"}
        if not labels:
            for at, each in enumerate(statements):
                if each.type == "preproc_if" and _declares(each):
                    first = list(map(self.statement, statements[:at]))
                    if _imports_for(each, statements[at + 1 :]):
                        return [*first, self._with_rest_in_each_arm(each, statements[at + 1 :])]
                    return [*first, _by_build(self._arms(each), self._sequence(statements[at + 1 :]))]
            return list(map(self.statement, statements))
        if len(labels) > limits.NESTING:
            raise limits.LimitExceededError("labels in one block", limits.NESTING)
        repeated = next((at for at, label in labels.items() if _is_repeated(label, statements[at:])), None)
        self._labels += [label for at, label in labels.items() if repeated is None or at <= repeated]
        lowered: list[Node] = []
        for at, statement in enumerate(statements):
            if statement.type == "preproc_if" and _declares(statement):
                self._fault("unsupported", "the function has both a label and a declaration under an #if", statement)
            if at in labels:
                lowered = [nodes.Escape(labels[at], Compound(tuple(lowered), scoped=False))]
                if at == repeated:
                    lowered.append(self._repetition(labels[at], [statement.named_children[-1], *statements[at + 1 :]]))
                self._labels.remove(labels[at])
            if at == repeated:
                break
            lowered.append(self.statement(statement))
        return lowered

    def _arms(self, group: Tree) -> list[tuple[Condition, list[Node]]]:
        arms, before, after = [], self.opened, self.opened
        outer = self.short_names
        for arm in _arms_of(group):
            self.short_names, self.opened = outer, before
            condition = condition_of(arm, self._text)
            arms.append((condition, self._sequence(_statements_of(arm))))
            after += tuple((space, when & condition) for space, when in self.opened[len(before) :])
        self.short_names, self.opened = outer, after
        return arms

    def _with_rest_in_each_arm(self, group: Tree, rest: list[Tree]) -> Node:
        """The rest means something else after each arm."""
        ways = [(condition_of(arm, self._text), _statements_of(arm)) for arm in _arms_of(group)]
        self._versions += len(ways)
        if self._versions > limits.VERSIONS:
            raise limits.LimitExceededError("versions of one statement", limits.VERSIONS)
        arms, outer = [], (self.short_names, self.opened)
        for condition, own in (*ways, (TRUE, [])):
            arms.append((condition, self._sequence([*own, *rest])))
            self.short_names, self.opened = outer
        return _by_build(arms, [], declares=False)

    def _repetition(self, label: str, statements: list[Tree]) -> Node:
        body = nodes.Escape(label, Compound((*self._sequence(statements), nodes.Jump("break"))))
        return nodes.Loop(None, None, body, True, None, 1)

    def _fault(self, code: str, detail: str, tree: Tree) -> Node:
        self.faults.append(nodes.Broken(code, f"{detail} (line {self._text.line(line_of(tree))})", line_of(tree)))  # type: ignore[arg-type]
        return self.faults[-1]

    def enumeration(self, tree: Tree) -> nodes.Enumerate:
        name, body = tree.child_by_field_name("name"), tree.child_by_field_name("body")
        members = []
        for member in body.named_children if body else ():
            label, value = member.child_by_field_name("name"), member.child_by_field_name("value")
            if label:
                members.append((text_of(label), self.expression(value) if value else None))
        base = self.name(tree.child_by_field_name("base"))
        is_scoped = any(child.type in ("class", "struct") for child in tree.children)
        return nodes.Enumerate(text_of(name) if name else "", tuple(members), base, is_scoped)

    def declarations(self, tree: Tree) -> list[Node]:
        lowered: list[Node] = []
        specifiers = [each.text for each in tree.children if each.type in ("storage_class_specifier", "type_qualifier")]
        is_extern, is_constexpr = b"extern" in specifiers, b"constexpr" in specifiers
        is_static = is_extern or b"static" in specifiers or b"thread_local" in specifiers
        for declarator in tree.children_by_field_name("declarator"):
            name, of_type = self.declared(tree, declarator)
            if name is None:
                continue
            given = declarator.child_by_field_name("value") if declarator.type == "init_declarator" else None
            if given is None and (after := declarator.next_named_sibling):
                after = after.named_children[0] if after.type == "ERROR" and after.named_children else after
                if after.type == "bitfield_clause":
                    of_type = replace(of_type, bits=self.expression(after.named_children[0]))
                    after = tree.child_by_field_name("default_value")
                if after in (tree.child_by_field_name("value"), *tree.children_by_field_name("default_value")):
                    given = after
            value = self.expression(given) if given else None
            if given and of_type.reference and given.type != "parenthesized_expression" and _is_decltype_auto(tree):
                of_type = Type(of=value)
            is_bare = not (value or specifiers)
            called = declarator.named_children[-1] if declarator.type == "reference_declarator" else declarator
            if called.type == "function_declarator" and called.child_by_field_name("declarator") == name:
                # `Guard guard(mutex);` parses as the declaration of a function.
                listed = called.child_by_field_name("parameters")
                arguments = tuple(map(self._parameter_as_argument, listed.named_children if listed else ()))
                if listed and any(map(_is_surely_a_parameter, listed.named_children)):
                    # It hides the other overloads, and may give default arguments.
                    lowered.append(self._fault("unsupported", "the function declares another", tree))
                    continue
                if called == declarator and (not arguments or (of_type.name and of_type.name.parts == ("void",))):
                    continue
                value = nodes.Braces(arguments, (None,) * len(arguments), is_list=False)
                of_type = Type(of_type.name, of_type.const, int(called != declarator), is_fixed=of_type.is_fixed)
            if self.short_names:
                self.short_names = {short: parts for short, parts in self.short_names.items() if short != text_of(name)}
            variable = _variable(name, of_type, value)
            if type(variable) is Declare:
                variable.is_static, variable.is_constexpr, variable.is_extern = is_static, is_constexpr, is_extern
                variable.or_else = self._as_operation(of_type.name, declarator) if is_bare else None
            lowered.append(variable)
        return lowered

    def _as_operation(self, left: nodes.Name | None, declarator: Tree) -> Node | None:
        if left is None or declarator.type not in ("pointer_declarator", "reference_declarator"):
            return None
        inner, line = declarator.named_children[-1], line_of(declarator)
        right: Node | None = self.name(inner)
        if inner.type == "function_declarator" and (callee := self.name(inner.child_by_field_name("declarator"))):
            listed = inner.child_by_field_name("parameters")
            right = nodes.Invoke(
                callee, tuple(map(self._parameter_as_argument, listed.named_children if listed else ())), line
            )
        unread = nodes.Broken("parse-error", "an expression that parses as a declaration follows", line)
        return nodes.Binary(declarator.children[0].type, left, right or unread, line)

    def _parameter_as_argument(self, tree: Tree) -> Node:
        argument = self._type_as_expression(tree)
        if type(argument) in (nodes.TypeId, nodes.Unknown) and b"(" in (tree.text or b""):
            return nodes.Broken("parse-error", "arguments that parse as parameters follow", line_of(tree))
        return nodes.Unknown() if type(argument) is nodes.TypeId else argument

    def _condition(self, clause: Tree | None) -> tuple[list[Node], Node]:
        """The statements to run first, and the expression to test."""
        if clause is None or clause.type != "condition_clause":
            return [], self.expression(clause)
        setup, value = clause.child_by_field_name("initializer"), clause.child_by_field_name("value")
        first = [self.statement(setup)] if setup else []
        if value is not None and value.type == "declaration":
            declared = self.declarations(value)
            last = declared[-1] if declared else None
            return first + declared, nodes.Name((last.name,)) if isinstance(last, Declare) else nodes.Unknown()
        if value is not None and value.type == "assignment_expression":
            test = self._expression_statement(value)
            return [*first, _NOTHING] if type(test) is nodes.Vexing else first, test  # it needs a scope
        return first, self.expression(value)

    def _if(self, tree: Tree) -> Node:
        """An `else if` chain is walked in a loop, so that its length does not count as nesting."""
        arms = []
        rest: Tree | None = tree
        while rest is not None and rest.type == "if_statement":
            first, condition = self._condition(rest.child_by_field_name("condition"))
            arms.append((first, condition, self._substatement(rest.child_by_field_name("consequence"))))
            clause = rest.child_by_field_name("alternative")
            rest = clause.named_children[-1] if clause and clause.named_children else None
        node = self._substatement(rest) if rest else None
        for first, condition, then in reversed(arms):
            node = nodes.If(condition, then, node)
            node = Compound((*first, node)) if first else node
        return node or _NOTHING

    def _loop(self, tree: Tree) -> Node:
        field = tree.child_by_field_name
        start, test, update, body = field("initializer"), field("condition"), field("update"), field("body")
        first, condition = self._condition(test) if test else ([], None)
        step = self.expression(update) if update else None
        if first and condition:
            if step:
                return self._fault("unsupported", "the function has a `for` whose test declares a variable", tree)
            # The variable ends with each pass.
            each_pass = Compound((*first, nodes.If(condition, self._substatement(body), nodes.Jump("break"))))
            return Compound((self.statement(start), nodes.Loop(None, None, each_pass, True, None, 1, line_of(tree))))
        text = text_of(body) if body else ""
        counter = None
        if isinstance(step, nodes.Assign) and isinstance(step.target, nodes.Name):
            counter = step.target.parts[-1]
            is_own = (
                start is not None
                and start.type == "declaration"
                and len(start.children_by_field_name("declarator")) == 1
            )
            is_seen = re.search(rf"\b({re.escape(counter)}|break|continue|return|goto)\b", text)
            # A lambda or a method may see a counter that was declared outside the loop.
            counter = None if is_seen or (not is_own and _CALL.search(text)) else counter
        loop = nodes.Loop(
            condition,
            step,
            self._substatement(body),
            tree.type != "do_statement",
            counter,
            _period(text),
            line_of(tree),
        )
        return Compound((self.statement(start), loop)) if start else loop

    def _switch(self, tree: Tree) -> Node:
        first, subject = self._condition(tree.child_by_field_name("condition"))
        body = tree.child_by_field_name("body")
        cases: list[tuple[Tree | None, list[Tree]]] = []
        for part in body.named_children if body else ():
            if part.type == "attributed_statement":
                part = part.named_children[-1]
            if part.type == "case_statement":
                label = part.child_by_field_name("value")
                cases.append((label, [child for child in part.named_children if child != label]))
            elif cases:
                cases[-1][1].append(part)  # the grammar ends a case at an #if
            elif part.type != "expression_statement":
                first.append(self.statement(part))
        outer, arms, declared = (self.short_names, self.opened), [], set[str]()
        for label, own in cases:
            if declared and any(not declared.isdisjoint(names_in(each)) for each in own):
                self._fault("unsupported", "the function has a `case` that uses what an earlier one declares", own[0])
            statements = self._sequence(own)
            declared.update(_names_declared(statements))
            arms.append((self.expression(label) if label else None, Compound(tuple(statements), scoped=False)))
        self.short_names, self.opened = outer
        return Compound((*first, nodes.Switch(subject, tuple(arms))))


def condition_of(arm: Tree, text: Preprocessed) -> Condition:
    """Vague for an `#if` that a macro has expanded to, which is no directive."""
    number = text_of(arm.named_children[0])
    return text.conditions[int(number)] if number.isdecimal() and int(number) < len(text.conditions) else VAGUE


def _by_build(arms: list[tuple[Condition, list[Node]]], rest: list[Node], declares: bool = True) -> Node:
    """An `#if` is a branch. What its arms declare lasts to the end of the block, so that goes into each arm."""
    node, written = Compound(tuple(rest)), nodes.Declaring(arms, rest) if declares else None
    for index, (condition, own) in reversed(list(enumerate(arms))):
        test = nodes.Build(condition, None if index else written)
        node = Compound((nodes.If(test, Compound(tuple(_followed_by(own, rest))), node),), scoped=False)
    return node


def _followed_by(own: list[Node], rest: list[Node]) -> list[Node]:
    if rest and (inner := nodes.declaring_end(own)):
        return [*own[:-1], _by_build(inner.arms, _followed_by(inner.rest, rest))]
    return [*own, *rest]


def _arms_of(group: Tree) -> list[Tree]:
    arms = [group]
    while following := arms[-1].child_by_field_name("alternative"):
        arms.append(following)
    return arms


def _statements_of(arm: Tree) -> list[Tree]:
    return [each for each in arm.named_children[1:] if each.type != "preproc_elif"]


def _declares(group: Tree) -> bool:
    statements = (each for arm in _arms_of(group) for each in _statements_of(arm))
    return any(
        _declares(each) if each.type == "preproc_if" else not each.type.endswith(_DECLARES_NOTHING)
        for each in statements
    )


def _imports_for(group: Tree, rest: list[Tree]) -> bool:
    """Whether an `#if` has a `using` declaration or a namespace alias of a name that the rest has."""
    imported = usings_in(group.text or b"").short_names
    return bool(imported) and any(not names_in(each).isdisjoint(imported) for each in rest)


def _names_declared(statements: Iterable[Node]) -> Iterator[str]:
    for each in statements:
        if isinstance(each, (Declare, nodes.Alias, nodes.Enumerate)):
            yield from (each.name, *(name for name, _ in getattr(each, "members", ())))
        elif type(each) is Compound and not each.scoped:
            yield from _names_declared(each.statements)


def _variable(name: Tree, of_type: Type, value: Node | None) -> Declare | nodes.Unpack:
    if name.type == "structured_binding_declarator":
        return nodes.Unpack(tuple(map(text_of, name.named_children)), value or nodes.Unknown(), of_type.reference > 0)
    return Declare(text_of(name), of_type, value, line_of(name))


def _is_decltype_auto(declaration: Tree) -> bool:
    written = declaration.child_by_field_name("type")
    return written is not None and written.type == "placeholder_type_specifier" and b"(" in (written.text or b"")


def _is_surely_a_parameter(tree: Tree) -> bool:
    written = tree.child_by_field_name("type")
    is_number = written is not None and written.type in ("primitive_type", "sized_type_specifier")
    return tree.type.startswith("optional") or (is_number and b"(" not in (tree.text or b"") and tree.text != b"void")


def _leading_macro(declaration: Tree) -> list[Node]:
    """`MACRO call();` parses as a declaration, if the macro is out of sight and brings its own semicolon."""
    written, declarator = (declaration.child_by_field_name(field) for field in ("type", "declarator"))
    if not (written and declarator and written.type == "type_identifier"):
        return []
    name = text_of(written)
    swallows = text_of(declarator).startswith("TT") or (declarator.type == "function_declarator" and name.isupper())
    return [nodes.Discard(nodes.Name((name,)), line_of(written))] if swallows else []


def _has_implicit_calls(of_type: Tree) -> bool:
    """Whether it defines a class with a base, a constructor, a destructor or an operator other than `()`."""
    body = of_type.child_by_field_name("body")
    if body is None or of_type.type == "enum_specifier":
        return False
    if any(child.type == "base_class_clause" for child in of_type.children):
        return True
    return any(
        not each.child_by_field_name("type") or _OPERATOR.search(text_of(each))
        if each.type == "function_definition"
        else b"(" in (each.text or b"") or b"{" in (each.text or b"")
        for each in body.named_children
    )


def _label(tree: Tree) -> str:
    return text_of(tree.child_by_field_name("label") or tree)


def _is_repeated(label: str, statements: list[Tree]) -> bool:
    """Whether they jump back to it, and have no `break` or `continue` that a loop around them would catch."""
    text = " ".join(map(text_of, statements))
    return bool(re.search(rf"\bgoto\s+{re.escape(label)}\b", text)) and not re.search(r"\b(break|continue)\b", text)


def _as_statement(node: Node, line: int) -> Node:
    if (
        isinstance(node, nodes.Binary)
        and node.operator == ","
        and not isinstance(node.left, (nodes.Name, nodes.Member))
    ):
        return Compound((_as_statement(node.left, line), _as_statement(node.right, line)), scoped=False)
    if isinstance(node, nodes.Invoke):
        node.is_statement = True
    return nodes.Discard(node, line) if isinstance(node, nodes.Name) else node


def _period(body: str) -> int:
    period = 1
    for symbol, digits in re.findall(r"[\w)]\s*([&%])\s*(\d\w*)", body) if "$" in body or "(" in body else ():
        number = parse_literal(digits) or 0
        repeats_after = number if symbol == "%" else 1 << number.bit_length()
        if repeats_after and math.lcm(period, repeats_after) <= _LONGEST_PERIOD:
            period = math.lcm(period, repeats_after)
    return period
