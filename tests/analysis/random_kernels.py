"""Random kernels. Each statement renders itself as C++ and runs itself; nothing here uses the analysis.

Expressions are written so that C++ and Python read them alike, but for the logical operators.
"""

import random
import re
from dataclasses import dataclass, field

BUFFER_SLOTS = 6
TEXT = {
    "multiply": "TT_SFPMUL({0}, 10, 9, {1}, 0);",
    "add": "TT_SFPIADD(0, {0}, {1}, 4);",
    "move": "TT_SFPMOV(0, {0}, {1}, 0);",
    "shuffle": "TT_SFPSHFT2(0, {0}, {1}, 3);",
    "store": "TT_SFPSTORE({0}, 0, 3, 0);",
    "load": "TT_SFPLOAD({0}, 0, 3, 0);",
    "fpu": "TTI_ELWADD(0, 0, 0, 3, 0);",
    "sfpnop": "TTI_SFPNOP;",
    "nop": "TTI_NOP;",
}
WEIGHTS = (7, 4, 2, 1, 2, 2, 1, 2, 1)
STATEMENTS = {"issue": 14, "if": 4, "loop": 4, "jump": 2, "call": 4, "replay": 4, "record": 2, "assign": 2, "mop": 1}


def value_of(expression, names):
    python = expression.replace("&&", " and ").replace("||", " or ").replace("!(", " not (")
    return eval(python, {}, names)


@dataclass
class Thread:
    """What has been issued, as (line, kind, first register, second register)."""

    issued: list = field(default_factory=list)
    buffer: dict = field(default_factory=dict)


def render_block(block, lines):
    lines.append("{")
    for statement in block:
        statement.render(lines)
    lines.append("}")


def run_block(block, names, thread):
    """Gives the jump that left the block, if one did."""
    return next(filter(None, (statement.run(names, thread) for statement in block)), None)


@dataclass
class Issue:
    kind: str
    registers: tuple
    line: int = 0

    def render(self, lines):
        lines.append(TEXT[self.kind].format(*self.registers))
        self.line = len(lines)

    def word(self, names):
        return self.line, self.kind, *(value_of(each, names) for each in self.registers)

    def run(self, names, thread):
        thread.issued.append(self.word(names))


@dataclass
class Record:
    start: int
    body: list
    executes: bool

    def render(self, lines):
        lines.append(f"lltt::record<lltt::{'Exec' if self.executes else 'NoExec'}>({self.start}, {len(self.body)});")
        render_block(self.body, lines)

    def run(self, names, thread):
        words = [each.word(names) for each in self.body]
        thread.buffer.update(enumerate(words, self.start))
        thread.issued += words if self.executes else []


@dataclass
class Replay:
    start: int
    length: int

    def render(self, lines):
        lines.append(f"lltt::replay({self.start}, {self.length});")

    def run(self, names, thread):
        thread.issued += [thread.buffer[self.start + offset] for offset in range(self.length)]


@dataclass
class Mop:
    """The double-loop template. Its words are instructions or replays, and a plain NOP leaves the optional ones out."""

    outer: str
    inner: str
    words: list  # start, first and second of the loop, two ends

    def render(self, lines):
        lines.append("{")
        for index, word in enumerate(self.words):
            lines.append(f"const unsigned word{index} =")
            word.render(lines)
            lines[-1] = re.sub(r"^TTI?_", "TT_OP_", lines[-1]).replace("replay(", "replay_insn(")
        lines.append(f"ckernel_template mop({self.outer}, {self.inner}, word1, word2);")
        lines.append("mop.set_start_op(word0); mop.set_end_ops(word3, word4); mop.program(); mop.run();")
        lines.append("}")

    def run(self, names, thread):
        start, _, second, end, last_end = ([] if getattr(each, "kind", "") == "nop" else [each] for each in self.words)
        inner = [self.words[1], *second] * value_of(self.inner, names)
        inner[-1:] = [self.words[2]] if inner else []
        run_block([*start, *inner, *end, *(last_end if end else [])] * value_of(self.outer, names), names, thread)


@dataclass
class Assign:
    flag: str
    condition: str

    def render(self, lines):
        lines.append(f"{self.flag} = {self.condition};")

    def run(self, names, thread):
        names[self.flag] = bool(value_of(self.condition, names))


@dataclass
class Jump:
    keyword: str

    def render(self, lines):
        lines.append(f"{self.keyword};")

    def run(self, names, thread):
        return self.keyword


@dataclass
class If:
    condition: str
    then: list
    otherwise: list

    def render(self, lines):
        lines.append(f"if ({self.condition})")
        render_block(self.then, lines)
        if self.otherwise:
            lines.append("else")
            render_block(self.otherwise, lines)

    def run(self, names, thread):
        return run_block(self.then if value_of(self.condition, names) else self.otherwise, names, thread)


@dataclass
class Loop:
    counter: str
    bound: str
    body: list

    def render(self, lines):
        lines.append(f"for (int {self.counter} = 0; {self.counter} < {self.bound}; {self.counter}++)")
        render_block(self.body, lines)

    def run(self, names, thread):
        for index in range(value_of(self.bound, names)):
            names[self.counter] = index
            jump = run_block(self.body, names, thread)
            if jump in ("break", "return"):
                return jump if jump == "return" else None
        return None


@dataclass
class Function:
    name: str
    body: list
    lines: range = range(0)
    is_called: bool = False
    parameters = ("a", "b", "n", "reg")

    def render(self, lines):
        lines.append(f"inline void {self.name}(bool a, bool b, int n, int reg)")
        first = len(lines)
        render_block(self.body, lines)
        self.lines = range(first, len(lines))


@dataclass
class Call:
    function: Function
    arguments: tuple

    def render(self, lines):
        lines.append(f"{self.function.name}({', '.join(self.arguments)});")

    def run(self, names, thread):
        self.function.is_called = True
        values = (value_of(each, names) for each in self.arguments)
        run_block(self.function.body, dict(zip(Function.parameters, values, strict=True)), thread)


class Kernel:
    """One entry point, `kernel(a, b, n)`, that fills the replay buffer, calls the rest and pads its own end."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = []
        self.replays = self.random.random() < 0.5
        self.recorded = []
        recording = [self.record(0, BUFFER_SLOTS, ["0"], executes=False)] if self.replays else []
        call = Call(self.function(calls_left=2), ("a", "b", "n", "1"))
        self.body = [*recording, call, *(Issue("nop", ()) for _ in range(3))]
        lines = ["// arch: wh bh"]
        for function in self.functions:
            function.render(lines)
        lines.append("inline void kernel(bool a, bool b, int n)")
        render_block(self.body, lines)
        self.text = "\n".join(lines) + "\n"

    def streams(self):
        """No constant in a condition or bound is above 3, so larger values of `n` add no new neighbours."""
        for a in (False, True):
            for b in (False, True):
                for n in range(-1, 9):
                    thread = Thread()
                    run_block(self.body, {"a": a, "b": b, "n": n}, thread)
                    yield thread.issued

    def unused_lines(self):
        """Those of stored instructions that no input plays, and of functions that no input reaches."""
        issued = {word[0] for stream in self.streams() for word in stream}
        uncalled = {line for function in self.functions if not function.is_called for line in function.lines}
        return ({issue.line for issue in self.recorded} - issued) | uncalled

    def record(self, start, length, registers, executes):
        body = [self.issue(registers) for _ in range(length)]
        self.recorded += body
        return Record(start, body, executes)

    def mop(self, registers):
        pick = self.random.choice
        replays = [Replay(pick(range(4)), pick([1, 2]))] if self.replays else []
        words = [pick([self.issue(registers), self.issue(registers), Issue("nop", ()), *replays]) for _ in range(5)]
        self.recorded += [word for word in words if isinstance(word, Issue)]
        return Mop(pick("123"), pick("12"), words)

    def function(self, calls_left):
        body = self.block([], ["reg"], 2, calls_left)
        self.functions.append(Function(f"step{len(self.functions)}", body))
        return self.functions[-1]

    def issue(self, registers):
        kind = self.random.choices(list(TEXT), WEIGHTS)[0]
        return Issue(kind, tuple(self.random.choices(["0", "1", "2", *registers], k=2)))

    def condition(self, counters):
        pick = self.random.choice
        roll = self.random.random()
        if roll < 0.2:
            return f"({self.condition(counters)} {pick(['&&', '||'])} {self.condition(counters)})"
        if roll < 0.6:
            return pick(["a", "b", "!(a)", "!(b)"])
        if counters and roll < 0.7:
            return f"{pick(counters)} {pick(['==', '<', '!='])} n - 1"
        return f"{pick(['n', *counters])} {pick(['<', '>', '==', '!=', '>='])} {pick(range(4))}"

    def block(self, counters, registers, depth, calls_left):
        return [self.statement(counters, registers, depth, calls_left) for _ in range(self.random.randint(1, 4))]

    def statement(self, counters, registers, depth, calls_left):
        pick = self.random.choice
        kind = self.random.choices(list(STATEMENTS), list(STATEMENTS.values()))[0]
        if kind == "assign":
            return Assign(pick("ab"), pick(["0 < 1", "1 < 0", self.condition(counters)]))
        if kind == "mop":
            return self.mop(registers)
        if kind == "if" and depth:
            then, otherwise = (self.block(counters, registers, depth - 1, 0) for _ in range(2))
            return If(self.condition(counters), then, pick([otherwise, []]))
        if kind == "loop" and depth:
            counter, bound = "ij"[len(counters)], pick(["n", "n", "1", "2", "3"])
            usable = [*registers, f"{counter} % 2"] if bound == "n" else [*registers, counter]
            return Loop(counter, bound, self.block([*counters, counter], usable, depth - 1, calls_left))
        if kind == "jump":
            return If(self.condition(counters), [Jump(pick(["return", *["break", "continue"] * len(counters)]))], [])
        if kind == "call" and calls_left:
            callee = pick(self.functions) if self.functions and pick([True, False]) else self.function(calls_left - 1)
            flags = (pick(["a", "b", "!(a)", "n > 1", "0 < 1", "1 < 0"]) for _ in range(2))
            return Call(callee, (*flags, pick(["n", "n", "2"]), pick(["0", "2", *registers])))
        if kind in ("replay", "record") and self.replays:
            start = pick(range(BUFFER_SLOTS))
            length = self.random.randint(1, min(BUFFER_SLOTS - start, 3))
            if kind == "replay":
                return Replay(start, length)
            return self.record(start, length, registers, pick([True, False]))
        return self.issue(registers)
