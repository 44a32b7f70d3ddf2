"""Random kernels, each as C++ and as Python. Running the Python for every argument shows the true hazards."""

import itertools

_HEADER = "inline void kernel(bool a, bool b, int n) {"
_COUNTS = range(-1, 13)


class Kernel:
    def __init__(self, random):
        self.random, self.cpp, self.python = random, [_HEADER], ["def kernel(a, b, n, issue):"]
        self.emit("int r = 0;", "r = 0", 1)
        self.block(1, [], in_loop=False)
        self.cpp += ["TTI_SFPNOP;", "}"]

    def emit(self, cpp, python, depth):
        self.cpp.append(cpp)
        self.python.append("    " * depth + python)

    def register(self, counters):
        options = ["0", "0", "1", "2", "r"] + [
            form.format(each) for each in counters for form in ("{} & 1", "({} + 1) & 1")
        ]
        return self.random.choice(options)

    def condition(self, counters):
        options = ["a", "b", "a == b", "n > 2", "n <= 1", "n == 3", "r == 1"]
        options += [form.format(each) for each in counters for form in ("{} == 0", "{} > 1", "{} & 1", "{} < n - 1")]
        return self.random.choice(options)

    def block(self, depth, counters, in_loop):
        for _ in range(self.random.randint(1, 4)):
            self.statement(depth, counters, in_loop)

    def statement(self, depth, counters, in_loop):
        kinds = (
            ["write"] * 3 + ["read", "read", "nop", "nop", "assign"] + ["if", "if", "for", "for", "jump"] * (depth < 4)
        )
        kind, register = self.random.choice(kinds), self.register(counters)
        if kind == "write":
            self.emit(f"TT_SFPMULI(0, {register}, 0);", f"issue(({len(self.cpp) + 1}, {register}))", depth)
        elif kind == "read":
            self.emit(f"TT_SFPSTORE({register}, 0, 3, 0);", f"issue((None, {register}))", depth)
        elif kind == "nop":
            self.emit("TTI_SFPNOP;", "issue((None, None))", depth)
        elif kind == "assign":
            assignment = self.random.choice(["r = 1", "r = 0", "r ^= 1"])
            self.emit(f"{assignment};", assignment, depth)
        elif kind == "jump":
            test, jump = self.condition(counters), self.random.choice(["break", "continue"] if in_loop else ["return"])
            padding = ("TTI_SFPNOP; ", "issue((None, None)); ") if jump == "return" else ("", "")
            self.emit(f"if ({test}) {{ {padding[0]}{jump}; }}", f"if {test}: {padding[1]}{jump}", depth)
        elif kind == "if":
            test = self.condition(counters)
            self.emit(f"if ({test}) {{", f"if {test}:", depth)
            self.block(depth + 1, counters, in_loop)
            if self.random.random() < 0.4:
                self.emit("} else {", "else:", depth)
                self.block(depth + 1, counters, in_loop)
            self.cpp.append("}")
        else:
            name = f"i{depth}"
            bound = self.random.choice(["n", "n", "1", "2", "4", "8"] + ["40"] * (not counters))
            self.emit(f"for (int {name} = 0; {name} < {bound}; {name}++) {{", f"for {name} in range({bound}):", depth)
            self.block(depth + 1, [*counters, name], in_loop=True)
            self.cpp.append("}")

    @property
    def text(self):
        return "\n".join(self.cpp) + "\n"

    def hazardous_lines(self):
        """Where a multiply is followed at once by a use of its register."""
        scope, lines = {}, set()
        exec("\n".join(self.python), scope)
        for a, b, n in itertools.product((0, 1), (0, 1), [*_COUNTS, *range(38, 44)]):
            stream = []
            scope["kernel"](a, b, n, stream.append)
            lines |= {line for (line, written), (_, read) in itertools.pairwise(stream) if line and written == read}
        return lines
