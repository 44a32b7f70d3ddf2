"""Random C kernels, each with a model that says which words it issues for given arguments."""

import itertools

MAD, READER, OTHER, NOP = 0x84012300, 0x79000404, 0x7C000650, 0x8F000000
STORE = 0x7200C000  # of L0, like READER
WORDS = (MAD, MAD, READER, OTHER, NOP, NOP)
ARGUMENTS = list(itertools.product(range(-1, 7), repeat=2))
PRELUDE = """
extern volatile unsigned __instrn_buffer[];
#define RAW(word) __asm__ volatile(".ttinsn %0" :: "n"(word))
#define PUSH(word) (__instrn_buffer[0] = (word))
static __attribute__((noipa, used)) void push(unsigned word) { PUSH(word); }
"""


class Generator:
    """A piece of code is its C text, and a function from the variables to the words."""

    def __init__(self, random):
        self.random = random
        self.functions = [PRELUDE]

    def function(self, name, depth):
        text, run = self.sequence(depth, "ab")
        # A kernel's first word tells which entry point is which.
        first, words = (f"RAW({NOP}u);", [NOP]) if name.startswith("kernel") else ("", [])
        self.functions.append(f"__attribute__((noipa)) void {name}(int a, int b) {{ {first} {text} }}")
        return lambda a, b: words + run({"a": a, "b": b})

    def sequence(self, depth, names):
        pieces = [self.statement(depth, names) for _ in range(self.random.randint(1, 3))]
        return "\n".join(text for text, _ in pieces), lambda v: [word for _, run in pieces for word in run(v)]

    def test(self, names):
        text = f"{self.random.choice(names)} {self.random.choice(['<', '>=', '==', '!='])} {self.random.randint(0, 3)}"
        return text, lambda variables: eval(text, {}, variables)

    def statement(self, depth, names):
        kinds = [self.word, self.word, self.chosen_word, self.table, self.address]
        kinds += [self.branch, self.branch, self.loop, self.loop, self.switch, self.call] if depth else []
        return self.random.choice(kinds)(depth - 1, names)

    def word(self, depth, names):
        word = self.random.choice(WORDS)
        return f"{self.random.choice(['RAW', 'RAW', 'PUSH', 'push'])}({word}u);", lambda _: [word]

    def chosen_word(self, depth, names):
        (text, holds), one, other = self.test(names), *self.random.choices(WORDS, k=2)
        return f"PUSH({text} ? {one}u : {other}u);", lambda v: [one if holds(v) else other]

    def table(self, depth, names):
        words = self.random.choices(WORDS, k=3)
        table = f"static const unsigned t[] = {{{', '.join(f'{word}u' for word in words)}}};"
        return f"{{ {table} for (int w = 0; w < 3; w++) PUSH(t[w]); }}", lambda _: words

    def address(self, depth, names):
        name = self.random.choice(names)
        return f"PUSH({STORE}u + (({name} * 2) & 0x3fe));", lambda v: [STORE + (v[name] * 2 & 0x3FE)]

    def branch(self, depth, names):
        (text, holds), (then, yes), (otherwise, no) = self.test(names), *(self.sequence(depth, names) for _ in "ab")
        if self.random.random() < 0.5:
            return f"if ({text}) {{ {then} }}", lambda v: yes(v) if holds(v) else []
        return f"if ({text}) {{ {then} }} else {{ {otherwise} }}", lambda v: (yes if holds(v) else no)(v)

    def loop(self, depth, names):
        index, count = "ijk"[depth], self.random.choice(["a", "b", "2", "5"])
        body, run = self.sequence(depth, names + index)
        text = f"for (int {index} = 0; {index} < {count}; {index}++) {{ {body} }}"
        return text, lambda v: [word for n in range(eval(count, {}, v)) for word in run(v | {index: n})]

    def switch(self, depth, names):
        name, arms = self.random.choice(names), [self.statement(0, names) for _ in range(5)]
        cases = " ".join(f"case {n + 1}: {text} break;" for n, (text, _) in enumerate(arms))
        return f"switch ({name}) {{ {cases} }}", lambda v: arms[v[name] - 1][1](v) if 1 <= v[name] <= 5 else []

    def call(self, depth, names):
        name = f"helper{self.random.getrandbits(40)}"
        run = self.function(name, depth)
        first, second = self.random.choices([*names, "1"], k=2)
        return f"{name}({first}, {second});", lambda v: run(eval(first, {}, v), eval(second, {}, v))


def has_hazard(words):
    return any(one == MAD and (other == READER or other >> 24 == 0x72) for one, other in itertools.pairwise(words))


def generate(random, count, depth=2):
    """The source, and for each kernel whether some arguments make it issue a Wormhole hazard."""
    generator = Generator(random)
    runs = {f"kernel{n}": generator.function(f"kernel{n}", depth) for n in range(count)}
    hazards = {name: any(has_hazard(run(a, b)) for a, b in ARGUMENTS) for name, run in runs.items()}
    return "\n".join(generator.functions), hazards
