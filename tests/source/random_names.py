"""Random synthetic programs that give one name many meanings, set against what g++ takes it for.

python -m tests.source.random_names COUNT [FIRST]
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

from tests.source.checkout import NOP, READ, WH, WRITE, check, producers

SPACES = ("p", "q", "p::q", "r")
OPENINGS = "namespace p::q {} namespace q {} namespace r {}"
BUILDS = ("-UX", "-DX")
MAIN = """
extern "C" int printf(const char *, ...);
void run();
int main() { run(); }
#define USE(it) printf("%d", int(it));
"""
USES = {"constant": "n", "function": "n(1)", "type": "n::value"}


class Program:
    """Each declaration of `n` stands for a number of its own. `k.cpp` uses the name, and so may `other.cpp`."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count(1)
        self.kind = self.random.choice(("constant", "function", "function", "type"))
        self.files, self.homes, self.definitions = {}, [], []
        start = f"{OPENINGS} namespace alias = {self.random.choice(SPACES)};"
        items = [self.item() for _ in range(self.random.randint(3, 7))]
        items += [self.user(), *(self.item() for _ in range(self.random.randint(0, 3)))]
        lines = list(self.spread(items))
        self.include_again(lines)
        end = [*self.definitions, f"void run() {{ {self.entry}; }}\n"]
        self.files["k.cpp"] = "\n".join([start, *lines, *end])
        if self.random.random() < 0.4 and any("USE" in text for name, text in self.files.items() if ".h" in name):
            kept = [each for each in lines if self.random.random() < 0.75]
            self.files["other.cpp"] = "\n".join([start, *kept, *end])

    def declaration(self, space):
        number = next(self.numbers)
        if self.kind == "constant":
            forms = (f"constexpr int n = {number};", f"enum {{ n = {number} }};")
            return self.random.choice((*forms, f"enum class E{number} {{ n = {number} }}; using enum E{number};"))
        if self.kind == "type":
            member = f"{{ static constexpr int value = {number}; }};"
            forms = (f"enum class n {{ value = {number} }};", f"struct S{number} {member} using n = S{number};")
            return self.random.choice((f"struct n {member}", *forms, f"namespace n {member}"))
        head = f"inline int n({self.random.choice(('int', 'long', 'short'))})"
        if self.random.random() < 0.15:
            self.definitions.append(space.format(f"{head} {{ return {number}; }}"))
            return f"{head};"
        return f"{head} {{ return {number}; }}"

    def using(self):
        if self.homes and self.random.random() < 0.4:
            return f"using {self.random.choice(self.homes)}::n;"
        return f"using namespace {self.random.choice((*SPACES, '::p', '::q', 'alias'))};"

    def sometimes(self, text, share=0.2):
        test = self.random.choice(("ifdef", "ifndef"))
        return f"#{test} X\n{text}\n#endif" if self.random.random() < share else text

    def braces(self, space):
        """With a place for their content."""
        inner = self.random.choice(("",) * 6 + ("namespace", "inline namespace v"))
        text = f"{inner} {{{{\n{{}}\n}}}}" if inner else "{}"
        return f"namespace {space} {{{{\n{text}\n}}}}" if space else text

    def item(self):
        space = self.random.choice(("", *SPACES))
        braces = self.braces(space)
        if self.random.random() < 0.3 or (space in self.homes and self.kind != "function"):
            return braces.format(self.sometimes(self.using()))
        self.homes.append(space)
        return braces.format(self.sometimes(self.declaration(braces)))

    def user(self):
        space = self.random.choice(("", *SPACES))
        qualifier = self.random.choice(("",) * 7 + ("alias::", *(f"{each}::" for each in self.homes)))
        local = self.sometimes(self.using()) if self.random.random() < 0.25 else ""
        body = f"use() {{\n{local}\nUSE({qualifier}{USES[self.kind]})\n}}"
        written, call = self.random.choice(
            (
                (f"inline void {body}", "use()"),
                (f"template <int = 0> void {body}", "use()"),
                (f"struct User {{ static void {body} }};", "User::use()"),
            )
        )
        self.entry = f"::{space}::{call}" if space else call
        return self.braces(space).format(written)

    def spread(self, items):
        """Moves runs of them into headers."""
        while items:
            length = self.random.randint(1, 3)
            run, items = items[:length], items[length:]
            if self.random.random() < 0.5:
                yield from run
                continue
            self.files[name := f"h{len(self.files)}.h"] = ""
            self.files[name] = "\n".join(["#pragma once", *self.spread(run), ""])
            yield self.sometimes(f'#include "{name}"', 0.15)

    def include_again(self, lines):
        """Earlier, later, or in a cycle."""
        headers = list(self.files)
        for _ in range(self.random.randint(0, 2) if headers else 0):
            line, name = f'#include "{self.random.choice(headers)}"', self.random.choice((*headers, ""))
            if not name:
                lines.insert(self.random.randint(0, len(lines)), line)
            elif self.random.random() < 0.5:
                self.files[name] += f"{line}\n"
            else:
                self.files[name] = self.files[name].replace("once\n", f"once\n{line}\n")


def true_values(source, files, folder):
    """Empty unless every build compiles."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {**files, "main.hh": MAIN}.items():
        (folder / name).write_text(text, encoding="utf-8")
    values = set()
    for build in BUILDS:
        command = ["g++", "-std=c++20", "-w", "-include", "main.hh", build, source, "-o", "main"]
        if subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode:
            return set()
        values.add(int(subprocess.run([folder / "main"], capture_output=True, check=True).stdout))
    return values


def with_pairs(seed, folder):
    """The files, with a hazard that needs each value of the name and then one that needs another, and their truth."""
    files = Program(seed).files
    values = true_values("k.cpp", files, folder)
    others = true_values("other.cpp", files, folder) if values and "other.cpp" in files else set()
    values = sorted(values | others)
    tests = [*(f"it != {each}" for each in values), " || ".join(f"it == {each}" for each in values)]
    pairs = "\n".join(f"{WRITE} if ({each}) {{ {NOP} }} {READ}" for each in tests)
    audited = {
        WH + name: "\n".join(f"int it = int{it[3:]};\n{pairs}" if it[:4] == "USE(" else it for it in text.split("\n"))
        for name, text in files.items()
        if others or name != "other.cpp"
    }
    return audited, [*["HAZARD"] * len(values), "SAFE"] if values else []


def outcomes(seed, folder):
    """Pairs of the truth and the verdict. None for a program that does not compile."""
    files, truths = with_pairs(seed, folder / "built")
    verdicts = producers(check(folder / "audited", files, arches=("wh",))) if truths else []
    return list(zip(truths, (each if each.isupper() else "UNCERTAIN" for each in verdicts), strict=True))


def main(number, first=0):
    totals, programs = Counter(), 0
    for seed in range(first, first + number):
        with tempfile.TemporaryDirectory() as folder:
            found = outcomes(seed, Path(folder))
        totals.update(found)
        programs += bool(found)
        if wrong := {verdict for truth, verdict in found if verdict not in (truth, "UNCERTAIN")}:
            print(f"seed {seed}: a false {' and a false '.join(sorted(wrong))}")
    print(f"{programs} programs compile")
    for (truth, verdict), sites in sorted(totals.items()):
        print(f"{truth} in truth, called {verdict}: {sites}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
