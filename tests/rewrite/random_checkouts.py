"""Synthetic checkouts that record and replay, with what g++ makes of them as the truth."""

import random
import subprocess

from tests.rewrite.kernels import spelled

LLK = "tt_metal/tt-llk/tt_llk_wormhole_b0"
STUBS = r"""
#include <cstdio>
#include <string>
static std::string buffer[32];
static int next_slot, left, executes;
static void push(std::string word) {
    if (left) buffer[next_slot++ % 32] = word;
    if (!left || executes) puts(word.c_str());
    left -= left > 0;
}
template <class... T> void issue(std::string name, T... operands) {
    ((name += " " + std::to_string(operands)), ...);
    push(name);
}
static void replay_word(int start, int length, int execute, int load) {
    if (left) return push("REPLAY");
    if (load) next_slot = start, left = length, executes = execute;
    for (int at = 0; !load && at < length; at++) puts(buffer[(start + at) % 32].c_str());
}
namespace lltt {
enum ExecBool : bool { NoExec, Exec };
template <ExecBool E = NoExec> void record(int start, int length) { replay_word(start, length, E, 1); }
inline void replay(int start, int length) { replay_word(start, length, 0, 0); }
}
template <class F> void load_replay_buf(int start, int length, F body) { lltt::record(start, length), body(); }
inline void show(int value) { printf("value %d\n", value); }
inline void show(const char *value) { printf("value %s\n", value); }
#define TTI_REPLAY(...) replay_word(__VA_ARGS__)
#define TTI_SFPNOP issue("SFPNOP")
#define TTI_SFPMUL(...) issue("SFPMUL", __VA_ARGS__)
#define TTI_SFPSTORE(...) issue("SFPSTORE", __VA_ARGS__)
#define TTI_SFPLOADI(...) issue("SFPLOADI", __VA_ARGS__)
"""
MACROS = """#pragma once
#define TWICE(x) do { x; x; } while (0)
#define twice(x) x; x
#define QUOTED(x) do { show(#x); x; } while (0)
#define PASTE(a, b) a##b
#define WHEN(a) if (a)
#define SCALE() MUL
#define TWO OTHER; MUL
#define PAIR do { MUL; USE; } while (0)
"""
PLAIN = [
    *("MUL; USE;", "MUL;\nUSE;", "USE;", "MUL;", "PAD;", "OTHER;", "PAIR;", "SCALE();\nUSE;"),
    *("if (a & 1) MUL;\nUSE;", "if (a & 2)\n  MUL;\nelse\n  OTHER;\nUSE;", "MUL;\nif (a & 1) USE;\nelse show(1);"),
    *("for (int i = 0; i < a; i++) MUL;\nUSE;", "for (int i = 0; i < a; MUL) i++;\nUSE;", "a ? MUL : OTHER;\nUSE;"),
    *("TWICE(MUL);\nUSE;", "TWICE(MUL; USE);", "if (a & 1) twice(MUL);\nUSE;", "QUOTED({ MUL; USE; });"),
    *("MUL;\nWHEN(a & 2) USE;", "WHEN(a & 1) MUL;\nUSE;", "if (a & 2) TWO;\nUSE;", "[&] { MUL; USE; }();"),
]


class Checkout:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._pick = self._random.choice
        self.files = {f"{LLK}/macros.h": MACROS}
        self._calls, self._next_slot = [], 0
        for number in range(self._random.randint(1, 3)):
            self._pick([self._plain, self._recorded, self._recorded])(number)
        headers = "".join(f'#include "{name.rpartition("/")[2]}"\n' for name in self.files)
        calls = "".join(f"  {call}(a);\n" for call in self._calls)
        self.files["tests/entry.cpp"] = f"{headers}void entry(int a) {{\n{calls}  PAD;\n}}\n"

    def _define(self, path, name, body, top=""):
        self.files.setdefault(path, '#pragma once\n#include "macros.h"\n')
        self.files[path] += f"{top}inline void {name}(int a) {{\n{body}\n}}\n"

    def _entry(self, path, name, body, top=""):
        self._define(path, name, body, top)
        self._calls.append(name)

    def _elsewhere(self, home, name):
        return self._pick([home, home, home, f"{LLK}/{name}.h", f"{LLK}/{name}.h", f"tests/{name}.h", f"old/{name}.h"])

    def _plain(self, number):
        body = "\n".join(self._pick(PLAIN) for _ in range(self._random.randint(1, 4)))
        self._entry(f"{LLK}/k{number}.h", f"plain{number}", f"{body}\nPAD;")

    def _recorded(self, number):
        home, name, start = f"{LLK}/k{number}.h", f"LEN{number}", self._next_slot
        words = [self._pick(["MUL", "USE", "PAD", "OTHER"]) for _ in range(self._random.randint(0, 3))]
        words.insert(self._random.randint(0, len(words)), "MUL;\nUSE")
        count, body = len(words) + 1, "".join(f"{word};\n" for word in words)
        self._next_slot += count + self._pick([0, 0, 2])
        top = self._pick([f"constexpr int {name} = {count};\n", f"#define {name} {count}\n"])
        length, recorder = self._pick([name, name, count]), home
        if self._random.random() < 0.3:
            self._define(home, f"body{number}", body, top)
            body, top, recorder = f"body{number}(a);\n", "", self._elsewhere(home, f"recorder{number}")
        if self._random.random() < 0.15:
            self._define(home, f"open{number}", f"lltt::record({start}, {length});", top)
            recording, top = f"open{number}(a);\n{body}", ""
        else:
            recording = self._pick(
                [
                    f"lltt::record({start}, {length});\n{body}",
                    f"lltt::record<lltt::Exec>({start}, {length});\n{body}PAD;",
                    f"TTI_REPLAY({start}, {length}, 0, 1);\n{body}",
                    f"load_replay_buf({start}, {length}, [&] {{\n{body}}});",
                ]
            )
        self._entry(recorder, f"init{number}", recording, top)
        for use in range(self._random.randint(1, 3)):
            first = self._random.randrange(count)
            part = f"{start + first}, {self._random.randint(1, count - first)}"
            code = self._pick(
                [
                    *[f"lltt::replay({start}, {length});"] * 3,
                    f"for (int i = 0; i < a; i++) {{\nTTI_REPLAY({part}, 0, 0);\nPAD;\n}}",
                    f"show({name});\nlltt::replay({part});",
                    f"show(PASTE(LEN, {number}));\nlltt::replay({start}, {count});",
                    f"show({name} * 4);",
                ]
            )
            self._entry(self._elsewhere(home, f"use{number}_{use}"), f"use{number}_{use}", f"{code}\nPAD;")

    def write(self, folder):
        for name, text in {**self.files, "tt_metal/sfpi-version": "sfpi_version='7.69.0'\n"}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(spelled(text))


def outputs(folders, build):
    """For each checkout, the lines that it prints for each argument. One program holds them all, to spare time."""
    units = []
    for index, folder in enumerate(folders):
        paths = [f"-I{folder / each}" for each in (LLK, "old")]
        text = subprocess.check_output(["g++", "-E", "-P", *paths, folder / "tests/entry.cpp"], text=True)
        units.append(f"namespace unit{index} {{\n{text}\n}}\n")
    runs = "".join(f"run(unit{index}::entry);" for index in range(len(units)))
    main = 'void run(void (*entry)(int)) { for (int a = 0; a < 4; a++) entry(a); left = 0; puts("END"); }\n'
    (build / "main.cpp").write_text(f"{STUBS}{''.join(units)}{main}int main() {{ {runs} }}\n")
    subprocess.run(["g++", "-std=c++17", "-w", "main.cpp", "-o", "main"], cwd=build, check=True)
    return [each.splitlines() for each in subprocess.check_output([build / "main"], text=True).split("END\n")[:-1]]
