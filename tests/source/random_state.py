"""Synthetic C++ programs whose variables change through references, objects, lambdas, loops and jumps.

`CHECK(number, value)` marks where a value is looked at. No expression has a side effect whose order is open.
"""

import random

INPUTS = range(4)
_TYPES = (*["unsigned"] * 5, "std::uint8_t", "std::uint16_t", "std::int8_t", "bool", "static unsigned")
_PAIR = """struct Pair {
    unsigned low = 1, high = 2;
    unsigned sum() const { return low + high; }
    void bump(unsigned by) { low += by; }
    Pair& swap() { unsigned was = low; low = high; high = was; return *this; }
    unsigned& pick(bool first) { return first ? low : high; }
    Pair operator+(unsigned by) const { return {low + by, high}; }
};
struct Box : Pair { unsigned row[3] = {3, 4, 5}; Pair inner; };
struct Holder { unsigned* to; unsigned& get() const { return *to; } void aim(unsigned& at) { to = &at; } };
struct Shape { virtual unsigned act(unsigned& x) const { return x++; } };
struct Twice : Shape { unsigned act(unsigned& x) const override { return x += 2; } };
inline unsigned through(const Shape& shape, unsigned& x) { return shape.act(x); }
inline unsigned count_down(unsigned steps, unsigned& x) { if (!steps) return x; x++; return count_down(steps - 1, x); }
template <class... Each> unsigned bump_all(Each&... each) { return (++each, ...); }
struct Undo { unsigned& at; unsigned was; Undo(unsigned& it) : at(it), was(it) {} ~Undo() { at = was; } };
"""


class _Scope:
    def __init__(self, outer=None):
        for kind in ("words", "narrow", "constants", "pairs", "rows", "pointers", "lambdas", "lasting"):
            setattr(self, kind, list(getattr(outer, kind, ())))
        self.in_loop, self.leaves = (outer.in_loop, outer.leaves) if outer else (False, None)


class _Writer:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.pick, self.roll = chance.choice, chance.random
        self.names = self.checks = 0
        self.functions = []

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def small(self):
        return f"{self.pick([0, 1, 1, 2, 2, 3, 4, 7, 255])}u"

    def pair(self, scope):
        return self.pick(scope.pairs)

    def word(self, scope):
        """An lvalue of type `unsigned`."""
        roll = self.roll()
        if roll < 0.15:
            return f"{self.pair(scope)}.{self.pick(['low', 'high'])}"
        if roll < 0.18:
            return f"{self.pair(scope)}.pick({self.test(scope, 0)})"
        if roll < 0.3:
            index = self.pick("012") if self.roll() < 0.7 else f"{self.value(scope, 0)} % 3"
            return f"{self.pick(scope.rows)}[{index}]"
        if roll < 0.4 and scope.pointers:
            return f"(*{self.pick(scope.pointers)})"
        return self.pick(scope.words[-4:] if self.roll() < 0.7 else scope.words)

    def value(self, scope, depth=2):
        roll = self.roll()
        if depth == 0 or roll < 0.45:
            simple = [self.small(), self.pick(scope.words), *(f"(0u + {each})" for each in scope.narrow[-1:])]
            return self.pick([*simple, *scope.constants[-2:]]) if depth == 0 or roll < 0.2 else self.word(scope)
        if roll < 0.52:
            return f"{self.pair(scope)}.sum()"
        if roll < 0.62:
            return f"({self.test(scope, depth - 1)} ? {self.value(scope, depth - 1)} : {self.value(scope, depth - 1)})"
        if roll < 0.72:
            return f"({self.value(scope, depth - 1)} {self.pick(['% 3u', '/ 2u', '>> 1', '<< 2', '& 1u'])})"
        return f"({self.value(scope, depth - 1)} {self.pick('++-*&|^')} {self.value(scope, depth - 1)})"

    def test(self, scope, depth=1):
        if depth and self.roll() < 0.25:
            return f"({self.test(scope, depth - 1)} {self.pick(['&&', '||'])} {self.test(scope, depth - 1)})"
        return f"({self.value(scope, depth)} {self.pick(['==', '!=', '<', '>='])} {self.value(scope, 0)})"

    def call(self, scope):
        if scope.lambdas and self.roll() < 0.4:
            return f"{self.pick(scope.lambdas)}({self.value(scope, 1)})"
        if not self.functions or self.roll() < 0.2:
            word = self.word(scope)
            others = f"count_down({self.value(scope, 0)} & 3u, {word})", f"bump_all({word}, {self.word(scope)})"
            return self.pick([f"through({self.pick(['Shape', 'Twice'])}(), {word})", *others])
        name, kinds = self.pick(self.functions)
        return f"{name}<{self.small()}>({', '.join(self.argument(scope, kind) for kind in kinds)})"

    def argument(self, scope, kind):
        if kind in ("unsigned&", "const unsigned&", "unsigned*"):
            return "&" * kind.endswith("*") + self.word(scope)
        if kind == "auto":
            return self.pick(scope.lambdas) if scope.lambdas else f"[](unsigned x) {{ return x + {self.small()}; }}"
        return self.pair(scope) if "Pair" in kind else self.value(scope, 1)

    def declaration(self, scope, depth):
        name, kind = self.name("v"), self.pick(["word"] * 3 + ["reference", "pointer", "pair", "row", "lambda", "undo"])
        if kind == "word":
            of = self.pick(_TYPES)
            text = f"{of} {name} = {self.call(scope) if self.roll() < 0.3 else self.value(scope)};"
            (scope.words if of.endswith("unsigned") else scope.narrow).append(name)
        elif kind == "reference":
            text = f"{self.pick(['unsigned', 'auto'])}& {name} = {self.word(scope)};"
            scope.words.append(name)
        elif kind == "pointer":
            word, row = self.word(scope), self.pick(scope.rows)
            forms = {name: f"unsigned* {name} = &{word};", f"{name}.to": f"Holder {name}{{&{word}}};"}
            forms |= {f"({name} + 1)": f"unsigned* {name} = &{row}[{self.pick('01')}];"}
            forms |= {f"&{name}.get()": f"Holder {name}; {name}.aim({word});"}
            pointer, text = self.pick(list(forms.items()))
            scope.pointers.append(pointer)
        elif kind == "pair":
            pair = self.pair(scope)
            text = self.pick(
                [f"Pair {name} = {pair};", f"Pair& {name} = {pair};", f"Pair {name} = {pair} + 1u;", f"Box {name};"]
            )
            scope.pairs += [name, *[f"{name}.inner"] * text.startswith("Box")]
            scope.rows += [f"{name}.row"] * text.startswith("Box")
        elif kind == "row":
            items = ", ".join(self.value(scope, 1) for _ in range(3))
            text = self.pick([f"unsigned {name}[3] = {{{items}}};", f"std::array<unsigned, 3> {name} = {{{items}}};"])
            scope.rows.append(name)
        elif kind == "undo":
            text = f"Undo {name}({self.word(scope)});"
        else:
            inner, parameter = _Scope(scope), self.name("x")
            inner.words.append(parameter)
            inner.in_loop, inner.leaves = False, "value"
            head = self.pick(["[&](unsigned {})", "[&](unsigned {})", "[=](unsigned {}) mutable"]).format(parameter)
            if "=" in head:  # it has copies of the rest, but a pointer that it sets could outlive them
                inner.pointers, inner.lasting = [], []
            body = self.statements(inner, min(depth, 1), 2)
            text = f"auto {name} = {head} -> unsigned {{\n{body}\nreturn {self.value(inner, 1)};\n}};"
            scope.lambdas.append(name)
        return text

    def change(self, scope):
        roll = self.roll()
        if roll < 0.3:
            result = self.name("v")
            return (
                f"{{ unsigned {result} = {self.call(scope)}; {self.word(scope)} = {result}; }}"
                if roll < 0.12
                else f"{self.call(scope)};"
            )
        if roll < 0.42:
            pair = self.pair(scope)
            return self.pick(
                [
                    f"{pair}.bump({self.value(scope, 1)});",
                    f"{pair}.swap().swap().swap();",
                    f"static_cast<Pair&>({pair}) = {self.pair(scope)};",
                ]
            )
        if roll < 0.5:
            return self.pick(
                [
                    f"++{self.word(scope)};",
                    f"{self.word(scope)}--;",
                    f"std::swap({self.word(scope)}, {self.word(scope)});",
                ]
            )
        if roll < 0.56 and scope.pointers and not (pointer := self.pick(scope.pointers)).startswith(("(", "&")):
            return f"{pointer} = {self.pick(['&total', '&shared.low', *scope.lasting])};"
        target = self.pick(scope.narrow) if scope.narrow and roll < 0.6 else self.word(scope)
        return f"{target} {self.pick(['=', '=', '+=', '^=', '-='])} {self.value(scope)};"

    def block(self, scope, depth, counter=None):
        inner = _Scope(scope)
        if counter:
            inner.in_loop = True
            inner.constants += [counter] * (counter != "none")
        return f"{{\n{self.statements(inner, depth - 1, self.chance.randint(1, 3))}\n}}"

    def compound(self, scope, depth):
        roll, counter = self.roll(), self.name("i")
        limit = self.pick(["2u", "3u", "40u", f"({self.value(scope, 0)} & 3u)"])
        if roll < 0.3:
            return f"if {self.test(scope)} {self.block(scope, depth)}" + f" else {self.block(scope, depth)}" * (
                roll < 0.15
            )
        if roll < 0.55:
            body = self.block(scope, depth, self.pick([counter, "none"]))
            return f"for (unsigned {counter} = 0; {counter} < {limit}; {counter}++) {body}"
        if roll < 0.65:
            body = self.block(scope, depth, counter)
            loop = self.pick([f"while ({counter}++ < {limit}) {body}", f"do {body} while (++{counter} < {limit});"])
            return f"{{ unsigned {counter} = 0; {loop} }}"
        if roll < 0.75:
            inner = _Scope(scope)
            inner.words.append(counter)
            head = f"for (unsigned{self.pick(['', '&'])} {counter} : {self.pick(scope.rows)})"
            return f"{head} {self.block(inner, depth, 'none')}"
        if roll < 0.87:
            labels = self.chance.sample(["case 0", "case 1", "case 2", "default"], 3)
            arms = "\n".join(f"{label}: {self.block(scope, depth)} {self.pick(['break;', ''])}" for label in labels)
            return f"switch ({self.value(scope, 1)} & 3u) {{\n{arms}\n}}"
        if roll < 0.93:
            return f"{{ if {self.test(scope)} goto {counter};\n{self.block(scope, depth)}\n{counter}:; }}"
        return f"if ({self.test(scope, 0)} {self.pick(['&&', '||'])} {self.call(scope)}) {self.block(scope, depth)}"

    def check(self, scope):
        self.checks += 1
        return f"CHECK({self.checks}, {self.value(scope, self.pick([1, 1, 2]))})"

    def statement(self, scope, depth):
        roll = self.roll()
        if roll < 0.2:
            return self.declaration(scope, depth)
        if roll < 0.4 and depth > 0:
            return self.compound(scope, depth)
        if roll < 0.46:
            ways = ["break;", "continue;"] * scope.in_loop + [f"return {self.value(scope, 1)};"] * bool(scope.leaves)
            return f"if {self.test(scope)} {self.pick(ways)}" if ways else self.check(scope)
        return self.check(scope) if roll < 0.62 else self.change(scope)

    def statements(self, scope, depth, count):
        return "\n".join(self.statement(scope, depth) for _ in range(count))

    def function(self, outer):
        scope, name = _Scope(outer), self.name("f")
        homes = {"unsigned": "words", "unsigned&": "words", "const unsigned&": "constants", "unsigned*": "pointers"}
        homes |= {"Pair": "pairs", "Pair&": "pairs", "std::uint8_t": "narrow", "auto": "lambdas"}
        kinds = self.chance.choices(list(homes), k=self.chance.randint(0, 2))
        parameters = [self.name("p") for _ in kinds]
        for kind, parameter in zip(kinds, parameters, strict=True):
            getattr(scope, homes[kind]).append(parameter)
        scope.constants.append("K")
        scope.leaves = "value"
        head = f"template <unsigned K> unsigned {name}({', '.join(map(' '.join, zip(kinds, parameters, strict=True)))})"
        text = f"{head} {{\n{self.statements(scope, 1, self.chance.randint(1, 3))}\nreturn {self.value(scope, 1)};\n}}"
        self.functions.append((name, kinds))
        return text


def program(seed):
    writer, scope = _Writer(seed), _Scope()
    scope.words, scope.pairs, scope.rows = ["total"], ["shared"], ["table"]
    lines = [_PAIR, "unsigned total; Pair shared; unsigned table[3];"]
    lines += [writer.function(scope) for _ in range(writer.chance.randint(0, 3))]
    lines += [
        "void run(unsigned n) {",
        "if (n > 3) return;",
        "total = 0; shared = Pair(); table[0] = table[1] = 1; table[2] = 2;",
    ]
    lines += ["unsigned first = 1, second = 2;"]
    scope.lasting += ["&first", "&second"]
    scope.words += ["first", "second", *["n"] * (seed % 2)]
    lines += [writer.statements(scope, 2, writer.chance.randint(3, 7)), *(writer.check(scope) for _ in range(3)), "}\n"]
    return "\n".join(lines)
