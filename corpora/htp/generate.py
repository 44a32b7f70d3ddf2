"""Writes the synthetic runs of the HTP demo: `python -m corpora.htp.generate`. No device produced these numbers."""

import json
from pathlib import Path

from corpora.htp import synthetic
from corpora.htp.synthetic import Op

MATMULS = 6
TILE = 8 * 32 * 256


def _traffic(name: str, flag: str) -> tuple[int, int, int, int]:
    if flag == "dma":
        return (0, TILE, TILE, 0) if "Output" in name else (TILE, 0, 0, TILE)
    return {"hvx": (0, 0, TILE, TILE), "hmx": (0, 0, 2 * TILE, TILE)}.get(flag, (0, 0, 0, 0))


def native_ops() -> list[Op]:
    """Independent matmuls: load, change layout on an HVX thread, multiply, change back, store."""
    ops: list[Op] = []
    free = dict.fromkeys((256, 512, 513, 514, 515), 0)

    def add(name: str, flag: str, cycles: int, packets: int, layer: str, *inputs: int) -> int:
        tid = min(range(512, 516), key=free.__getitem__) if flag == "hvx" else 256
        start = max([free[tid], *(ops[source].end for source in inputs)]) + 40
        dims = (1, 8, 32, 256) if flag in ("hmx", "hvx", "dma") else ()
        ops.append(Op(start, cycles, flag, tid, name, layer, dims, inputs, packets, traffic=_traffic(name, flag)))
        free[tid] = start + cycles
        return len(ops) - 1

    loads = [add("q::*InputSlice", "dma", 300 if n else 2400, 52, "Input") for n in range(MATMULS)]
    add("DmaCheckpointSet", "dma_set", 60, 4, "Input")
    products = []
    for n, load in enumerate(loads):
        layer = f"MatMul_{n}"
        activation = add("q::ForceFormat_Crouton", "hvx", 4500 if n > 3 else 14000 + 2500 * n, 2750, layer, load)
        weights = add("q::ConvLayer.opt.weights_to_vtcm", "dma", 350, 51, layer)
        products.append(add("q::ConvLayer_s1.opt", "hmx", 1500 if n else 5200, 346, layer, activation, weights))
    flats = [add("q::ForceFormat_Flat", "hvx", 4200, 1080, "Output", product) for product in products]
    for flat in flats:
        add("q::*OutputSlice", "dma", 420, 97, "Output", flat)
        add("q::*OutputSlice", "dma_wait", 1300, 260, "Output")
    add("SyncOp", "sync", 400, 3, "Output")
    return ops


def demo_files() -> dict[str, str]:
    ops = native_ops()
    wall = max(op.end for op in ops)
    walls = [wall + 2400, 27_900, 26_800, 27_150]
    layers = synthetic.layer_cycles(ops)
    warm_layers = [{name: cycles * share // 100 for name, cycles in layers.items()} for share in (49, 46, 47)]
    microseconds = [round(cycles / 1900) for cycles in walls]
    documents = {
        "qhas": synthetic.qhas(ops, microseconds[0]),
        "optrace": synthetic.op_trace(ops),
        "runtrace": synthetic.run_trace([(n * 10**8 - 1200, each, each // 99) for n, each in enumerate(walls)]),
    }
    cold = {"mac": 11_900, "wt": 9_800, "bias": 2_100, "act": 61_000, "alg": 8_400, "io": 14_500, "bulk": 19_000}
    cold |= {"spin": 41_000, "lmax": 35_100, "calls": MATMULS, "per_call": 1_450, "us": 23}
    warm = cold | {"mac": 8_900, "wt": 5_200, "act": 24_000, "spin": 19_500, "lmax": 18_900, "us": 13}
    files = {
        f"native/{name}.json": json.dumps(document).replace("}, {", "},\n{") + "\n"
        for name, document in documents.items()
    }
    return files | {
        "native/profile.csv": synthetic.profile_csv(list(zip([layers, *warm_layers], microseconds, strict=True))),
        "builds/one-thread.csv": synthetic.net_run_csv([4900, 4010, 3980, 4030], {"q_proj": 4_600_000, "add": 90_000}),
        "builds/four-threads.csv": synthetic.net_run_csv(
            [2700, 2020, 1990, 2005], {"q_proj": 6_900_000, "add": 91_000}
        ),
        "bare-metal/cold.log": synthetic.harness_log([36_700], cold, heads=MATMULS),
        "bare-metal/warm.log": synthetic.harness_log([36_700, 21_300, 20_900, 21_050, 20_700], warm, heads=MATMULS),
    }


if __name__ == "__main__":
    for name, text in demo_files().items():
        target = Path(__file__).parent / name
        target.parent.mkdir(exist_ok=True)
        target.write_text(text, encoding="utf-8")
