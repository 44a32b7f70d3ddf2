"""What every benchmark needs: the cost of a subprocess, and a ratio judged against its target.

ours, plain = best_of(3, hazard_audit("htp", "report", trace), plain_json_load(trace))
met = check("CPU time against json.load", ours.cpu_seconds / plain.cpu_seconds, at_most=2)
sys.exit(0 if met else 1)
"""

import compileall
import json
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import hazard_audit as package

Command = Sequence[str | Path]

# A child's peak memory starts at its parent's, and a benchmark that has just built its input is large.
# So a small fresh interpreter starts the command and reports on it.
_LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
wall = time.perf_counter() - started
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([code, wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6]))
"""
_JSON_LOAD = """
import json, sys
documents = [json.load(open(name, encoding="utf-8")) for name in sys.argv[1:]]
"""


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_seconds:.2f} s wall, {self.cpu_seconds:.2f} s CPU, {self.peak_mb:,.0f} MB"


@cache
def _compile_bytecode() -> None:
    """As pip does on installing. A clone under PYTHONDONTWRITEBYTECODE would be compiled again in every run."""
    compileall.compile_dir(Path(package.__file__).parent, quiet=2)


def hazard_audit(*arguments: str | Path) -> Command:
    _compile_bytecode()
    return [sys.executable, "-m", "hazard_audit", *arguments]


def plain_json_load(*paths: Path) -> Command:
    return [sys.executable, "-c", _JSON_LOAD, *paths]


def measure(command: Command, exit_codes: Collection[int] = (0,), cwd: Path | None = None) -> Cost:
    """Run `command` once and discard its output. Any other exit code ends the benchmark: a failure has no speed."""
    words = [str(word) for word in command]
    launch = subprocess.run([sys.executable, "-c", _LAUNCHER, *words], capture_output=True, cwd=cwd, check=False)
    code, *figures = json.loads(launch.stdout) if launch.returncode == 0 else [None]
    if code not in exit_codes:
        raise SystemExit(f"{' '.join(words)} exited with {code}:\n{launch.stderr.decode(errors='replace')}")
    return Cost(*figures)


def best_of(runs: int, *commands: Command, exit_codes: Collection[int] = (0,), cwd: Path | None = None) -> list[Cost]:
    """Each command's lowest figures. The commands take turns, so that a busy spell slows all of them."""
    rounds = [[measure(command, exit_codes, cwd) for command in commands] for _ in range(runs)]
    return [
        Cost(
            min(cost.wall_seconds for cost in costs),
            min(cost.cpu_seconds for cost in costs),
            min(cost.peak_mb for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def check(label: str, value: float, at_most: float, unit: str = "x") -> bool:
    """Print `value` beside its target, and say whether the target is met."""
    met = value <= at_most
    print(f"{label}: {value:,.2f}{unit} (target: at most {at_most:,g}{unit}) {'ok' if met else 'MISSED'}")
    return met
