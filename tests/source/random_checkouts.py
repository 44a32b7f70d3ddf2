"""Synthetic checkouts whose macros decide their hazards, with `g++ -E` as the truth.

python -m tests.source.random_checkouts 1000
"""

import itertools
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.source.checkout import KERNELS, WH, check

# The build may give these. Each translation unit starts with the others undefined.
SWITCHES = {"FAST": (None, 1), "WIDE": (None, 0, 1), "LEVEL": (None, 1, 2, 3)}
FLAGS, REGISTERS = ("PAD", "SKIP"), ("OUT", "SOURCE")
_TESTS = (
    "defined(FAST)",
    "!defined FAST",
    "WIDE",
    "defined(WIDE) && !WIDE",
    "LEVEL > 1",
    "LEVEL == 2",
    "LEVEL * 2 <= 2",
    "defined(FAST) + defined(WIDE) == 1",
    "defined(PAD)",
    "!defined(SKIP)",
    "PAD",
    "OUT == 3",
    "OUT != SOURCE",
    '__has_include("h0.h")',
)
_INSTRUCTION = re.compile(r"TTI_(SFPMAD|SFPSTORE|SFPNOP)(?:\s*\(([^;]*)\))?\s*;")


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.sites = itertools.count(1)
        self.headers = [
            f"h{number}.{self.random.choice(['h', 'h', 'inc'])}" for number in range(self.random.randint(2, 5))
        ]
        self.headers[0] = "h0.h"

    def test(self):
        pick = self.random.choice
        if self.random.random() < 0.3:
            return f"#if{pick(['def', 'ndef'])} {pick(['FAST', 'WIDE', *FLAGS])}"
        tests = self.random.sample(_TESTS, pick([1, 1, 2]))
        return "#if " + pick([" && ", " || "]).join(f"({each})" for each in tests)

    def group(self, part, depth):
        lines = [self.test(), *part(depth + 1)]
        if self.random.random() < 0.2:
            lines += [f"#elif {self.random.choice(_TESTS)}", *part(depth + 1)]
        if self.random.random() < 0.4:
            lines += ["#else", *part(depth + 1)]
        return [*lines, "#endif"]

    def directives(self, includable, depth=0):
        lines, pick = [], self.random.choice
        for _ in range(self.random.randint(1, 3 - min(depth, 1))):
            flag, register, roll = pick(FLAGS), pick(REGISTERS), self.random.random()
            if roll < 0.3 and includable:
                lines.append(f'#include "{pick(includable)}"')
            elif roll < 0.45 and depth < 2:
                lines += self.group(lambda deeper: self.directives(includable, deeper), depth)
            elif roll < 0.6:
                lines += [f"#undef {register}", f"#define {register} {pick([3, 4])}"]
            elif roll < 0.7:
                lines += [f"#undef {flag}", f"#define {flag} {pick([0, 1, 1])}"]
            elif roll < 0.8:
                lines.append(f"#undef {flag}")
            elif roll < 0.87:
                lines += [f"#ifndef {flag}", f"#define {flag} 1", "#endif"]
            elif roll < 0.93:
                lines += [
                    "#undef GAP",
                    pick(["#define GAP() TTI_SFPNOP", "#define GAP()", "#define GA\\\nP() TTI_SFPNOP"]),
                ]
            else:
                saved = [f'#pragma push_macro("{register}")', f"#undef {register}", f"#define {register} 5"]
                lines += [*saved, *self.directives(includable, 2), f'#pragma pop_macro("{register}")']
        return lines

    def statements(self, depth=0):
        lines, pick = [], self.random.choice
        for _ in range(self.random.randint(1, 2 if depth else 4)):
            roll = self.random.random()
            if roll < 0.3 and depth < 2:
                lines += self.group(self.statements, depth)
            elif roll < 0.6:
                lines.append(f"TTI_SFPMAD(0, 1, 2, {pick(['OUT', 'OUT', '3'])}, 0 * {next(self.sites)});")
                lines += pick([[], [], ["GAP();"], ["// C:\\ ", "TTI_SFPNOP;"], [self.test(), "TTI_SFPNOP;", "#endif"]])
                lines.append(f"TTI_SFPSTORE({pick(['SOURCE', '3', '4'])}, 0, 3, 0);")
            elif roll < 0.7:
                lines.append(f"TTI_SFPMAD(0, 1, 2, OUT, 0 * {next(self.sites)});")
            elif roll < 0.8:
                lines += ["TTI_SFPSTORE(", self.test(), "3,", "#else", "4,", "#endif", "0, 3, 0);"]
            else:
                lines.append(pick(["TTI_SFPNOP;", "GAP();", "TTI_SFPSTORE(SOURCE, 0, 3, 0);"]))
        return lines

    def function(self, name):
        return [f"inline void {name}()", "{", *self.statements(), "TTI_SFPNOP;", "}"]

    def header(self, number):
        body = self.directives(self.headers[:number])
        guard = self.random.choice(["once", "guard", None])
        if guard:
            body += self.function(f"f{number}") + self.directives(self.headers[:number], 1)
        if guard == "guard":
            return [f"#ifndef H{number}_H", f"#define H{number}_H", *body, "#endif"]
        return ["#pragma once", *body] if guard else body

    def kernel(self, number):
        start = [*(f"#undef {flag}" for flag in FLAGS), "#define GAP() TTI_SFPNOP"]
        start += [f"#define {register} {self.random.choice([3, 4])}" for register in REGISTERS]
        includes = [f'#include "{each}"' for each in self.headers if self.random.random() < 0.5]
        return [*start, *self.directives(self.headers), *includes, *self.function(f"kernel{number}")]


def random_checkout(seed):
    writer = _Writer(seed)
    files = {WH + name: writer.header(number) for number, name in enumerate(writer.headers)}
    files |= {f"{KERNELS}k{number}.cpp": writer.kernel(number) for number in range(writer.random.randint(1, 3))}
    texts = {name: "\n".join(lines) + "\n" for name, lines in files.items()}
    # Every header is part of some kernel, so that the kernels are all the translation units there are.
    unused = [name for name in writer.headers if not any(f'"{name}"' in text for text in _includes(texts))]
    texts[f"{KERNELS}k0.cpp"] += "".join(f'#include "{name}"\n' for name in unused)
    return texts


def _includes(texts):
    return [line for text in texts.values() for line in text.split("\n") if line.startswith("#include")]


def truth(folder, files):
    """For each producer that some build compiles, whether one of them reads its result in the next slot."""
    hazardous = {}
    kernels = [str(folder / name) for name in files if name.endswith(".cpp")]
    for values in itertools.product(*SWITCHES.values()):
        defines = [f"-D{name}={value}" for name, value in zip(SWITCHES, values, strict=True) if value is not None]
        command = ["g++", "-E", "-P", "-w", f"-I{folder / WH}", *defines, *kernels]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        issued = [
            (found[1], [each.strip() for each in (found[2] or "").split(",")]) for found in _INSTRUCTION.finditer(text)
        ]
        for (first, operands), (second, following) in itertools.pairwise(issued):
            if first == "SFPMAD":
                site = int(operands[4].removeprefix("0 * "))
                hazardous[site] = hazardous.get(site, False) or (second == "SFPSTORE" and following[0] == operands[3])
    return hazardous


def compare(seed):
    """Counts the pairs of truth and verdict."""
    files = random_checkout(seed)
    with tempfile.TemporaryDirectory() as work:
        try:
            sites = check(Path(work), files, arches=("wh",)).sites
        except Exception as error:
            if "nothing to audit" not in str(error):
                raise
            sites = []
        expected = truth(Path(work), files)
    verdicts = {
        int(re.search(r"0 \* (\d+)", files[site.path].split("\n")[site.line - 1])[1]): site.verdict
        for site in sites
        if site.instruction == "SFPMAD"
    }
    return Counter(("hazard" if bad else "safe", verdicts.get(site, "no verdict")) for site, bad in expected.items())


if __name__ == "__main__":
    total = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        total += (counts := compare(seed))
        if wrong := set(counts) - {("hazard", "LATENCY-HAZARD"), ("safe", "SAFE")}:
            print(f"seed {seed}: {sorted(wrong)}", flush=True)
    for (true, verdict), count in sorted(total.items()):
        print(f"{true} sites called {verdict}: {count}")
