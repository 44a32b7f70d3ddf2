"""npusim's summary.json as a flat table of numbers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hazard_audit.common.errors import UserError
from hazard_audit.common.text import counted
from hazard_audit.traces.ascend.model import Summary
from hazard_audit.traces.jsonfile import decode_json

SECTIONS = (
    "kernel_info",
    "top_level_diagnosis",
    "pipe_utilization",
    "scalar_instructions",
    "aiv_vector_instructions",
    "cache",
    "bandwidth",
    "pipeline_overlap",
    "simd_vf_metrics",
)
MAX_BYTES = 16 << 20
_MAX_DEPTH = 4
_LARGEST = 1e18
_FRACTIONS = (".mean", ".min", ".max", ".per_core", ".dominant_pipeline_util", ".load_store_ratio", "_VEC", "_CUBE")
_POSITIVE = (".kernel_total_clocks", ".imbalance_ratio")
_GHZ_RANGE = (0.01, 100)
_DOMINANT = "top_level_diagnosis.dominant_pipeline"
_RENAMED = {
    "pipe_utilization.pipeline_util_summary": "pipe_utilization",
    "pipe_utilization.AIC_FIXPIPE": "pipe_utilization.AIC_FIXP",
    # npusim computes this from AIV1 against AIV1, and mislabels it.
    "pipeline_overlap.AIV1_SCALAR_vs_AIV0_VEC": "pipeline_overlap.AIV1_SCALAR_vs_AIV1_VEC",
}


def parse_summary(data: bytes, path: Path) -> Summary | None:
    """None for JSON of another kind."""
    document = decode_json(data, Any, path) if len(data) <= MAX_BYTES else None
    if not isinstance(document, dict) or not document.keys() & set(SECTIONS) - {"cache", "bandwidth"}:
        return None
    values: dict[str, float | None] = {}
    per_core, dominant, rejected = {}, None, []
    for section in SECTIONS:
        if not isinstance(document.get(section), dict | None):
            raise UserError(f"{path}: {section} must be an object or null")
        for key, value in _leaves(section, document.get(section) or {}):
            if key == _DOMINANT and isinstance(value, str):
                dominant = value.replace("FIXPIPE", "FIXP")
            elif key.endswith(".per_core") and isinstance(value, list) and all(_is_valid(key, each) for each in value):
                per_core[key.split(".")[1]] = value
            elif key != _DOMINANT and _is_valid(key, value):
                values[key] = value
            else:
                values[key] = None
                rejected += [] if value is None else [f"{key} is {repr(value)[:40]}"]
    if dominant is None and all(value is None for value in values.values()):
        raise UserError(f"{path}: the summary holds no usable value")
    warning = f"{path}: {counted(len(rejected), 'invalid value')} taken as unknown: {'; '.join(rejected[:3])}"
    return Summary(path, values, per_core, dominant, [warning] if rejected else [])


def _leaves(key: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    key = _RENAMED.get(key, key)
    if isinstance(value, dict) and depth < _MAX_DEPTH and (value or depth == 0 or key in SECTIONS):
        for name, inner in value.items():
            yield from _leaves(f"{key}.{name}", inner, depth + 1)
    else:
        yield key, None if value == {} else value


def _is_valid(key: str, value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    if key.endswith(".frequency_ghz"):
        return _GHZ_RANGE[0] <= value <= _GHZ_RANGE[1]
    return 0 <= value <= (1 if key.endswith(_FRACTIONS) else _LARGEST) and (value > 0 or not key.endswith(_POSITIVE))
