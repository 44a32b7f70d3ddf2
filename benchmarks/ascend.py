"""`ascend report --format json` on 1,000,000 synthetic events in each dialect, against a plain `json.load`.

Usage: python benchmarks/ascend.py [DIALECT...]
"""

import sys
import tempfile
from pathlib import Path

from measure import Cost, best_of, check, hazard_audit, plain_json_load

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from corpora.ascend.synthetic import WRITERS, vector_add

EVENTS = 1_000_000
OPERATIONS_PER_TILE = 14


def write(dialect: str, folder: Path, tiles: int) -> tuple[Path, int]:
    """The trace, and how many events it has."""
    WRITERS[dialect](folder, [vector_add(tiles, operations=OPERATIONS_PER_TILE)])
    (path,) = folder.rglob("*.json")
    with path.open("rb") as lines:
        return path, sum(1 for _ in lines) - 2


def costs(dialect: str, events: int) -> list[Cost]:
    with tempfile.TemporaryDirectory() as folder:
        per_tile = write(dialect, Path(folder), 2)[1] - write(dialect, Path(folder), 1)[1]
        path, written = write(dialect, Path(folder), -(-events // per_tile))
        ours, plain = best_of(3, hazard_audit("ascend", "report", path, "--format", "json"), plain_json_load(path))
        print(f"{dialect}, {written:,} events, {path.stat().st_size / 1e6:,.0f} MB: {ours}; json.load {plain}")
        return [ours, plain]


def main() -> int:
    met = []
    for dialect in sys.argv[1:] or WRITERS:
        (quarter, _), (ours, plain) = costs(dialect, EVENTS // 4), costs(dialect, EVENTS)
        met += [
            check("  CPU time against json.load", ours.cpu_seconds / plain.cpu_seconds, at_most=2),
            check("  peak memory", ours.peak_mb, at_most=1000, unit=" MB"),
            check("  CPU time for 4 times the events", ours.cpu_seconds / quarter.cpu_seconds, at_most=5),
            check("  memory for 4 times the events", ours.peak_mb / quarter.peak_mb, at_most=5),
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
