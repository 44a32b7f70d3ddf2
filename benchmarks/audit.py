"""The auditor's speed on a real tree, as ratios to a bare single-process tree-sitter parse of the same files.

python benchmarks/audit.py [TREE]           # ttnn 0.81.1 by default, downloaded on first use
python benchmarks/audit.py --against CLONE  # also another version of hazard-audit, in the same rounds
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from editor import FILES, check_edits, edit_ratios
from measure import Command, Cost, best_of, check, hazard_audit, measure
from tree import BARE_PARSE, RULES, commit_as_base, edited

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from corpora.real_trees import fetch

VERDICT_CODES = (0, 1)
EDITED = "tt_metal/hw/ckernels/{}/metal/llk_api/llk_sfpu/ckernel_sfpu_exp.h"
ONE_FILE = "ckernel_sfpu_reshuffle_rows.h"
SYNTHETIC_KERNEL = """
#include "shared.h"
template <bool FAST, int ITERATIONS>
inline void step_{n}(unsigned row) {{
    for (int d = 0; d < ITERATIONS; d++) {{
        TT_SFPLOAD(0, 0, 3, row + {n});
        TTI_SFPMAD(0, 1, 2, {register}, 0);
        if constexpr (!FAST) {{ settle(); }}
        TT_SFPSTORE({register}, 0, 3, row);
    }}
    TTI_SFPMUL(0, 1, 9, 2, 0);
}}
inline void kernel_{n}(unsigned row) {{
    for (int face = 0; face < 4; face++) {{ step_{n}<false, 8>(row + face); settle(); }}
}}
"""


def cold(cache: Path, command: Command, cwd: Path) -> Cost:
    shutil.rmtree(cache, ignore_errors=True)
    return measure(command, VERDICT_CODES, cwd)


def sites(tree: Path, path: str) -> list[dict[str, object]]:
    done = subprocess.run(hazard_audit("check", path, *RULES, "--format", "json"), cwd=tree, capture_output=True)
    kernel = kernel_in(tree)
    return [site for site in json.loads(done.stdout)["sites"] if site["path"] == kernel]


def kernel_in(tree: Path) -> str:
    found = (path.relative_to(tree).as_posix() for path in sorted(tree.rglob(ONE_FILE)))
    return next(path for path in found if "wormhole" in path and b"TTI_" in (tree / path).read_bytes())


def against_base(tree: Path, arch: str, rounds: int) -> float:
    """The median ratio after one more line in the architecture's exp, with the base in the cache."""
    file, ratios = tree / EDITED.format(arch), []
    text = file.read_text(encoding="utf-8")
    for number in range(rounds):
        file.write_text(edited(text, number), encoding="utf-8")
        parse = measure([sys.executable, "-c", BARE_PARSE], cwd=tree)
        audit = measure(hazard_audit("check", "--base=HEAD", *RULES), VERDICT_CODES, tree)
        ratios.append(audit.wall_seconds / parse.wall_seconds)
    file.write_text(text, encoding="utf-8")
    return statistics.median(ratios)


def synthetic_checkout(root: Path, kernels: int) -> Path:
    folder = root / "tt_llk_wormhole_b0"
    folder.mkdir(parents=True)
    (folder / "shared.h").write_text("inline void settle() { TTI_SFPNOP; }\n")
    for number in range(kernels):
        (folder / f"kernel_{number}.h").write_text(SYNTHETIC_KERNEL.format(n=number, register=number % 8))
    return root


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, nargs="?")
    parser.add_argument("--against", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    source = given.tree or fetch("ttnn-0.81.1")
    with tempfile.TemporaryDirectory() as work:
        tree, cache = Path(shutil.copytree(source, Path(work, "ttnn"))), Path(work, "cache")
        os.environ["HAZARD_AUDIT_CACHE"] = str(cache)
        whole, one = hazard_audit("check", ".", *RULES), hazard_audit("check", kernel_in(tree), *RULES)
        rounds, others = [], []
        for _ in range(given.rounds):
            if given.against:
                others.append(cold(cache, ["env", f"PYTHONPATH={given.against.resolve()}", *whole], tree))
            rounds.append((measure([sys.executable, "-c", BARE_PARSE], cwd=tree), cold(cache, whole, tree)))
        # A shared machine's speed drifts, so each audit is set against the parse just before it.
        ratios = sorted(full.wall_seconds / parse.wall_seconds for parse, full in rounds)
        parse, full = (min(costs, key=lambda cost: cost.wall_seconds) for costs in zip(*rounds, strict=True))
        (warm,) = best_of(given.rounds + 1, one, exit_codes=VERDICT_CODES, cwd=tree)
        commit_as_base(tree)
        after_edit = {arch: against_base(tree, arch, max(given.rounds, 5)) for arch in ("wormhole_b0", "blackhole")}
        typed = edit_ratios(tree, FILES[0], 14)
        agrees = sites(tree, kernel_in(tree)) == sites(tree, ".") != []
        small, large = (cold(cache, whole, synthetic_checkout(Path(work, str(n)), n)) for n in (300, 3000))
        python, usage = best_of(10, [sys.executable, "-c", "pass"], hazard_audit("--help"))
    print(f"{os.cpu_count()} cores\nbare parse: {parse}\nwhole tree, cold cache: {full}\none file, warm cache: {warm}")
    print("whole tree, cold cache, every round:", ", ".join(f"{ratio:.2f}x" for ratio in ratios))
    print(f"one file gets the verdicts of the full run: {'ok' if agrees else 'MISSED'}")
    met = [
        check("whole tree, cold cache, median round", statistics.median(ratios), at_most=1.5),
        check("largest process", max(full.peak_mb for _, full in rounds), at_most=500, unit=" MB"),
        *(check(f"--base after an edit for {arch}, warm", ratio, at_most=0.5) for arch, ratio in after_edit.items()),
        check("one file, warm cache", warm.wall_seconds / parse.wall_seconds, at_most=0.15),
        *check_edits(typed),
        check("ten times the synthetic kernels", large.wall_seconds / small.wall_seconds, at_most=12),
        check("--help against a bare Python start", usage.wall_seconds / python.wall_seconds, at_most=8),
    ]
    if others:
        print(f"{given.against}, whole tree, cold cache: {min(others, key=lambda cost: cost.wall_seconds)}")
        slower = (own.wall_seconds / other.wall_seconds for (_, own), other in zip(rounds, others, strict=True))
        met.append(check("whole tree, cold cache, against that", statistics.median(slower), at_most=1))
    return 0 if agrees and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
