"""How `fix` grows with the hazards in a file and with the files of a checkout. The kernels are synthetic.

python benchmarks/fix.py [NAME...]    # some of the keys of SHAPES; all by default
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Cost, check, hazard_audit, measure

FEW = 200
LLK = "tt_metal/tt-llk/tt_llk_wormhole_b0"
PAIR = "    TTI_SFPMUL(0, 1, 9, 2, 0);\n    TTI_SFPSTORE(2, 0, 3, 0);\n"
MACROS = "#define SCALE() TTI_SFPMUL(0, 1, 9, 2, 0)\n#define STORE() TTI_SFPSTORE(2, 0, 3, 0)\n"


def function(number: int, body: str) -> str:
    return f"inline void kernel_{number}() {{\n{body}}}\n"


def recorded(start: int) -> str:
    return f"    lltt::record({start}, 2);\n{PAIR}    lltt::replay({start}, 2);\n"


def mixed(number: int) -> str:
    """A recording at slot 30 has no room, so `fix` declines it."""
    return (PAIR, recorded(0), recorded(30))[number % 3]


# For a number of hazards, the files that hold them.
SHAPES: dict[str, Callable[[int], list[str]]] = {
    "one-function": lambda count: [function(0, PAIR * count)],
    "macro-uses": lambda count: [MACROS + function(0, "    SCALE();\n    STORE();\n" * count)],
    "recordings": lambda count: [function(0, "".join(map(mixed, range(count))))],
    "functions": lambda count: ["".join(function(each, PAIR) for each in range(count))],
    "files": lambda count: [function(each, mixed(each)) for each in range(count)],
}


def cost_of_fixing(texts: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, LLK).mkdir(parents=True)
        Path(folder, "tt_metal/sfpi-version").write_text("sfpi_version='7.69.0'\n")
        paths = [Path(folder, LLK, f"kernel_{number}.h") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        cost = measure(hazard_audit("fix", "--offline", "--no-cache"), (0, 1), Path(folder))
        whole = "".join(texts)
        wanted = (whole.count("    SCALE();") or whole.count(PAIR)) - whole.count("record(30")
        if (added := sum(path.read_text().count("TTI_SFPNOP") for path in paths)) != wanted:
            raise SystemExit(f"fix added {added} NOPs, not {wanted}")
        return cost


def main(names: list[str]) -> bool:
    met = True
    for name in names:
        few, many = (cost_of_fixing(SHAPES[name](count)) for count in (FEW, 10 * FEW))
        print(f"{name}: {FEW:,} hazards: {few}; {10 * FEW:,} hazards: {many}")
        met &= check("CPU time for ten times the hazards", many.cpu_seconds / few.cpu_seconds, at_most=12)
    return met


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(SHAPES):
        raise SystemExit(__doc__)
    sys.exit(0 if main(sys.argv[1:] or list(SHAPES)) else 1)
