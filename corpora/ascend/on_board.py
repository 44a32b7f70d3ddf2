"""Synthetic results of `msprof op` on hardware: made-up counters in the layout of its tables and of a `.rep`."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_UNITS = {"aic": ("cube", "scalar", "mte1", "mte2", "mte3", "fixpipe"), "aiv": ("vec", "scalar", "mte2", "mte3")}
_LAUNCH_TICKS = 1200


@dataclass(frozen=True)
class Block:
    number: int
    subcore: str
    """`cube0`, `vector0` or `vector1`."""
    ticks: int
    busy: Mapping[str, int]
    """Ticks by the unit's name in the columns."""


def _cells(block: Block, prefix: str, mhz: int, whole: int) -> dict[str, str]:
    cells = {f"{prefix}_time(us)": f"{block.ticks / mhz:.6f}", f"{prefix}_total_cycles": str(block.ticks)}
    for unit in _UNITS[prefix]:
        ticks = block.busy.get(unit, 0)
        cells |= {f"{prefix}_{unit}_time(us)": f"{ticks / mhz:.6f}", f"{prefix}_{unit}_ratio": f"{ticks / whole:.6f}"}
    return cells if (prefix == "aic") == block.subcore.startswith("cube") else dict.fromkeys(cells, "NA")


def _csv(rows: Sequence[Mapping[str, object]]) -> str:
    return "".join("".join(f"{cell}," for cell in line) + "\n" for line in (rows[0], *(row.values() for row in rows)))


def tables(blocks: Sequence[Block], mhz: int = 1800) -> dict[str, str]:
    task = max(block.ticks for block in blocks) + _LAUNCH_TICKS
    kinds = {block.subcore[:-1] for block in blocks}
    rows = []
    for block in blocks:
        whole = task if len(kinds) > 1 else block.ticks  # as in a real mixed kernel
        cells = _cells(block, "aic", mhz, whole) | _cells(block, "aiv", mhz, whole)
        rows.append({"block_id": block.number, "sub_block_id": block.subcore, **cells})
    info = {
        "Op Name": "synthetic_add",
        "Op Type": "mix" if len(kinds) > 1 else min(kinds),
        "Task Duration(us)": f"{task / mhz:.6f}",
        "Block Dim": len({block.number for block in blocks}),
        "Current Freq": mhz,
        "Rated Freq": mhz,
    }
    return {"OpBasicInfo.csv": _csv([info]), "PipeUtilization.csv": _csv(rows)}


def write_tables(folder: Path, blocks: Sequence[Block]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in tables(blocks).items():
        (folder / name).write_bytes(text.encode())
    return folder


def packed(members: Mapping[str, str]) -> bytes:
    """The bytes of a `.rep`."""
    first = offset = 36 + 160 * len(members)
    entries, payloads = [], [text.encode() for text in members.values()]
    for name, payload in zip(members, payloads, strict=True):
        entries.append(struct.pack("<8s128sHHIQQ", b"rep-file", name.encode(), 1, 0, 0, len(payload), offset))
        offset += len(payload)
    return b"".join(
        [struct.pack("<8sIIIQQ", b"cann-rep", 0x10000, len(members), 36, offset, first), *entries, *payloads]
    )
