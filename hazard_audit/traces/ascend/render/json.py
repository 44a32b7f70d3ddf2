"""Reports and comparisons as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from hazard_audit.common.escape import terminal
from hazard_audit.traces.ascend.analyse.comparison import Comparison
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.gain import Gain
from hazard_audit.traces.ascend.analyse.summary.assessment import Assessment
from hazard_audit.traces.ascend.analyse.timing.bubbles import TIERS, Evidence
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.timing.launch_checks import busy_imbalance, peers
from hazard_audit.traces.ascend.analyse.timing.overview import Bubble, Overview
from hazard_audit.traces.ascend.analyse.timing.profile import Profile
from hazard_audit.traces.ascend.analyse.verdict import verdict
from hazard_audit.traces.ascend.model import UNKNOWN, Board
from hazard_audit.traces.ascend.pipes import Pipe
from hazard_audit.traces.ascend.render.text import comparison_action
from hazard_audit.traces.findings import Finding

SCHEMA = 1
_Object = dict[str, Any]


class BubbleRecord(msgspec.Struct, gc=False):
    start_tick: int
    end_tick: int
    tier: str
    subtype: str
    category: str
    evidence: str
    producer: str | None
    coverage: float
    source: str | None


def bubble_records(profile: Profile) -> list[BubbleRecord]:
    bubbles = profile.bubbles

    def spelled(names: Sequence[str | None], numbers: Any) -> list[Any]:
        return list(np.array(names, dtype=object)[numbers].tolist())

    return list(
        map(
            BubbleRecord,
            bubbles.start.tolist(),
            bubbles.end.tolist(),
            spelled(list(TIERS), bubbles.tier),
            spelled([subtype.name for subtype in Subtype], bubbles.subtype),
            spelled([subtype.category.name for subtype in Subtype], bubbles.subtype),
            spelled([evidence.name.lower() for evidence in Evidence], bubbles.evidence),
            spelled([pipe.name if pipe else None for pipe in Pipe], bubbles.producer),
            bubbles.coverage.round(4).tolist(),
            spelled([None, *profile.subcore.sources], bubbles.source - UNKNOWN),
        )
    )


def report_json(reports: Sequence[Report]) -> str:
    """The first launch is the top level, and any others follow in the same shape."""
    first, *others = map(_report, reports)
    return _dumps({"schema": SCHEMA, **first, "other_launches": others})


def _dumps(document: _Object) -> str:
    return msgspec.json.format(msgspec.json.encode(document), indent=1).decode()


def _report(report: Report) -> _Object:
    launch = report.launch
    return {
        "path": terminal(str(launch.path)),
        "verdict": verdict(report),
        "action": report.action.text,
        "gain": _gain(report.action.gain),
        "bound": report.bound.name if report.bound else None,
        "hotspots": [
            {"source": each.source, "pipe": each.pipe.name, "ticks": each.ticks, "share": round(each.share, 6)}
            for each in report.hotspots
        ],
        "total_clocks": report.total_clocks,
        "dialect": launch.traces.dialect.value if launch.traces else None,
        "clock": {"mhz": launch.clock.mhz, "basis": launch.clock.basis, "slack_ticks": launch.clock.slack},
        "overview": _overview(report, report.overview) if report.overview else None,
        "findings": [_finding(report, finding) for finding in report.findings],
        "not_checked": [asdict(gap) for gap in report.not_checked],
        "feasibility": {change.value: asdict(fit) for change, fit in report.feasibility.fit.items()},
        "warnings": [terminal(warning) for warning in launch.warnings],
        "summary": _summary(report.assessment) if report.assessment else None,
        "cores": [_core(profile) for profile in report.profiles],
        "on_board": _board(launch.board) if launch.board else None,
    }


def _gain(gain: Gain | None) -> _Object | None:
    if gain is None:
        return None
    limit = gain.limited_by.name if gain.limited_by else None
    return {"max_ticks": gain.ticks, "max_share": round(gain.share, 6), "limited_by": limit}


def _board(board: Board) -> _Object:
    subcores = [
        {
            "name": each.name,
            "main_pipe": each.side.name,
            "span_ticks": each.ticks,
            "pipe_busy_ticks": {pipe.name: ticks for pipe, ticks in each.busy.items()},
        }
        for each in board.subcores
    ]
    return {"operator": board.operator, "task_ticks": board.task_ticks, "subcores": subcores}


def _overview(report: Report, overview: Overview) -> _Object:
    return {
        "density": round(overview.density, 6),
        "optimisable_share": round(overview.optimisable_share, 6),
        "main_category": overview.main_category.name if overview.main_category else None,
        "ticks_by_category": {category.name: ticks for category, ticks in overview.ticks_by_category.items()},
        "ticks_by_subtype": {subtype.name: ticks for subtype, ticks in overview.ticks_by_subtype.items()},
        "busy_imbalance": {pipe.name: busy_imbalance(group) for pipe, group in peers(report.profiles).items()},
        "top_bubbles": [_top_bubble(report, bubble) for bubble in overview.top],
    }


def _top_bubble(report: Report, bubble: Bubble) -> _Object:
    advice = report.adviser.on_bubble(bubble)
    return {
        "core": bubble.profile.subcore.name,
        "start_tick": bubble.start,
        "end_tick": bubble.start + bubble.ticks,
        "subtype": bubble.subtype.name,
        "cause": bubble.cause,
        "remedy": advice.text if advice else None,
        "gain": _gain(advice.gain),
        "source": bubble.source,
        "count": bubble.count,
        "total_ticks": bubble.total_ticks,
    }


def _finding(report: Report, finding: Finding) -> _Object:
    advice = report.adviser.on_finding(finding)
    return {
        "id": finding.id,
        "title": finding.title,
        "evidence": finding.evidence,
        "remedy": advice.text,
        "gain": _gain(advice.gain),
        "subcores": finding.places,
        "condition": finding.condition,
        "severity": finding.severity,
        "step": finding.step,
    }


def _summary(assessment: Assessment) -> _Object:
    kernel = assessment.kernel
    return {
        "bound": kernel.bound.kind,
        "dominant_pipeline": kernel.dominant,
        "copy_only": kernel.is_copy_only.holds,
        "simt": kernel.is_simt.holds,
        "notes": assessment.notes,
        "metrics": {metric.name: {"value": metric.value, "reading": metric.reading} for metric in assessment.metrics},
        "values": kernel.summary.values,
    }


def _core(profile: Profile) -> _Object:
    subcore, tiles, overlap = profile.subcore, profile.tiles, profile.overlap
    return {
        "name": subcore.name,
        "main_pipe": subcore.main_pipe.name if subcore.main_pipe else None,
        "computes": profile.computes,
        "start_tick": subcore.start,
        "span_ticks": subcore.span,
        "busy_ticks": profile.busy_ticks,
        "pipe_busy_ticks": {pipe.name: busy.length for pipe, busy in subcore.busy.items() if len(busy)},
        "tiles": {"count": len(tiles), "period_ticks": tiles.period, "edges": tiles.edges.tolist()} if tiles else None,
        "load_overlap": {"ratio": round(overlap.ratio, 4), "per_tile": overlap.per_tile} if overlap else None,
        "patterns": profile.patterns,
        "bubbles": bubble_records(profile),
    }


def comparison_json(comparison: Comparison) -> str:
    reports = {"before": comparison.before, "after": comparison.after}
    sides = {
        side: {"path": terminal(str(report.launch.path)), "total_clocks": clocks, "verdict": verdict(report)}
        for (side, report), clocks in zip(reports.items(), comparison.clocks, strict=True)
    }
    return _dumps(
        {
            "schema": SCHEMA,
            "verdict": comparison.verdict,
            "action": comparison_action(comparison),
            "basis": comparison.basis,
            **sides,
            "moved": [asdict(moved) for moved in comparison.moved],
            "came": [_finding(comparison.after, finding) for finding in comparison.came],
            "went": [_finding(comparison.before, finding) for finding in comparison.went],
            "stayed": [_finding(comparison.after, finding) for finding in comparison.stayed],
            "cautions": comparison.cautions,
        }
    )
