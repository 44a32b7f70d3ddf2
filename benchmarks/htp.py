"""`htp report` on a synthetic op trace of 500,000 events, against a plain `json.load` of the same file."""

import json
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.measure import best_of, check, hazard_audit, plain_json_load
from corpora.htp.synthetic import Op, op_trace

EVENTS = 500_000
OPS_PER_LAYER = 50
KINDS = (("hmx", 256), ("dma", 256), ("dma_wait", 256), *(("hvx", tid) for tid in range(512, 516)))


def write_trace(path: Path, minor: int) -> None:
    """Nearly all events are ops, which cost the most; in real traces more than half are counters."""
    choose = random.Random(1)
    free = {tid: 0 for _, tid in KINDS}
    ops = []
    for index in range(EVENTS // 2):
        flag, tid = choose.choice(KINDS)
        cycles, dims = choose.randrange(100, 5000), (1, 8, 32, 32 * choose.randrange(1, 9))
        name, layer = f"q::{flag}_{choose.randrange(8)}", f"layer_{index // OPS_PER_LAYER}"
        inputs = tuple(range(max(0, index - 3), index))
        ops.append(Op(free[tid] + 20, cycles, flag, tid, name, layer, dims, inputs, packets=cycles // 4))
        free[tid] = ops[-1].end
    path.write_text(json.dumps(op_trace(ops, minor, credited=[op.cycles for op in ops])))


def main() -> int:
    met = []
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "optrace.json")
        for minor in (0, 1):
            write_trace(trace, minor)
            ours, plain = best_of(3, hazard_audit("htp", "report", trace), plain_json_load(trace))
            print(f"op trace 1.{minor}, {trace.stat().st_size / 1e6:,.0f} MB: report {ours}; json.load {plain}")
            met.append(check("CPU time against json.load", ours.cpu_seconds / plain.cpu_seconds, at_most=2))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
