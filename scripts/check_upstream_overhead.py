"""Compare `swimlane report --upstream` with the upstream tool's scheduler figures. Exits with 1 on any difference.

Each folder under CAPTURES holds a capture, and an `expected.json` with those figures under `sched_overhead`.
"""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def compared(expected: Any, actual: Any, name: str) -> Iterator[str | None]:
    """For each expected figure, how ours differs, or None."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            yield from compared(value, (actual or {}).get(key), f"{name}.{key}")
    else:
        numbers = all(isinstance(each, (int, float)) for each in (expected, actual))
        agrees = math.isclose(expected, actual, abs_tol=1e-6) if numbers else expected == actual
        yield None if agrees else f"{name}: expected {expected}, got {actual}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", type=Path)
    results: list[str | None] = []
    for path in sorted(parser.parse_args().captures.glob("*/expected.json")):
        if expected := json.loads(path.read_text()).get("sched_overhead"):
            arguments = ["swimlane", "report", str(path.parent), "--upstream", "--format=json"]
            done = subprocess.run([sys.executable, "-m", "hazard_audit", *arguments], stdout=subprocess.PIPE)
            results += compared(expected, json.loads(done.stdout)["captures"][0]["sched_overhead"], path.parent.name)
    print(*filter(None, results), f"scheduler figures: {results.count(None)} of {len(results)} agree", sep="\n")
    return 1 if any(results) or not results else 0


if __name__ == "__main__":
    sys.exit(main())
