"""The full swimlane report at 100,000 synthetic tasks, against a plain `json.load` of the same files.

python benchmarks/swimlane.py [GENERATOR]

GENERATOR is a script that takes a folder and a number of tasks; by default, the one that wrote the demo captures.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import best_of, check, hazard_audit, plain_json_load

TASKS, FEWER_TASKS = 100_000, 25_000
FORMATS = ("text", "json", "html")
DEFAULT_GENERATOR = Path(__file__).resolve().parent.parent / "corpora" / "swimlane" / "generate.py"


def main(generator: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large"), Path(scratch, "small")
        for folder, tasks in ((large, TASKS), (small, FEWER_TASKS)):
            subprocess.run([sys.executable, generator, folder, str(tasks)], check=True)
        reports = {form: hazard_audit("swimlane", "report", large, "--format", form) for form in FORMATS}
        reports["json --upstream"] = [*reports["json"], "--upstream"]
        plain, smaller, *costs = best_of(
            3,
            plain_json_load(*large.iterdir()),
            hazard_audit("swimlane", "report", small, "--format", "json"),
            *reports.values(),
        )
    print(f"json.load: {plain}")
    met = []
    cost_of = dict(zip(reports, costs, strict=True))
    for form, cost in cost_of.items():
        met.append(check(f"{form}: CPU time against json.load", cost.cpu_seconds / plain.cpu_seconds, at_most=3))
        met.append(check(f"{form}: peak memory", cost.peak_mb, at_most=500, unit=" MB"))
    # Linear growth gives at most 4, and quadratic 16. The allowance is for sorting and for noise.
    growth = TASKS / FEWER_TASKS
    met.append(
        check("CPU time for 4 times the tasks", cost_of["json"].cpu_seconds / smaller.cpu_seconds, 1.25 * growth)
    )
    met.append(check("Memory for 4 times the tasks", cost_of["json"].peak_mb / smaller.peak_mb, growth))
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_GENERATOR) else 1)
