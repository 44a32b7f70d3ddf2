"""What holds for every report. Remedies are judged by their words, as a reader would judge them."""

import json
import re
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.ascend.on_board import Block, write_tables
from corpora.ascend.synthetic import Schedule, write_npusim
from hazard_audit.traces.ascend.analyse.diagnosis import diagnose
from hazard_audit.traces.ascend.analyse.feasibility import Sizes
from hazard_audit.traces.ascend.read.launches import read_launch
from hazard_audit.traces.ascend.render.html import page_blocks
from hazard_audit.traces.ascend.render.json import report_json
from hazard_audit.traces.ascend.render.text import report_text
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.timeline import Timeline
from tests.traces.ascend.builders import summary

OPPOSITES = [
    (r"fewer (cores|blocks)", r"its core count|evenly between|over the cores"),
    (
        r"larger tile|enlarge the cop|more rows|more elements|widen the|several (tiles per|rows at)"
        r"|more per copy|batch the",
        r"cut the work into tiles|resize the tile|smaller (base )?tile|split the last round",
    ),
    (r"stagger the loads", r"stop taking turns"),
    (r"unroll", r"shrink the (hot|loop's) code"),
]
BUFFERS = r"double-buffer\b|two buffers(?! already)|\d buffers per|buffer split"

shares = st.sampled_from([0.02, 0.15, 0.3, 0.45, 0.6, 0.85, 0.97])


@st.composite
def subcores(draw, core, name):
    """A loop whose tiles load, compute and store, in turn or overlapped, with or without barriers."""
    schedule = Schedule(core, name).run("SCALAR", "LD", 0, draw(st.sampled_from([5, 400])))
    main, store = ("CUBE", "FIXP") if name == "AIC" else ("VECTOR", "MTE3")
    stages = [(pipe, draw(st.sampled_from([20, 200, 700, 2500]))) for pipe in ("SCALAR", "MTE2", main, store)]
    period = draw(st.sampled_from([max, sum]))(ticks for _, ticks in stages) + 2
    size, has_barrier = draw(st.sampled_from([512, 32768])), draw(st.booleans())
    for tile in range(draw(st.sampled_from([0, 1, 2, 6, 6]))):
        tick = 400 + tile * period
        for index, (pipe, ticks) in enumerate(stages):
            schedule.run(pipe, "OP", tick, tick + ticks, 0x10 * index, size=size, line=index + 1)
            tick += ticks
        if has_barrier:
            schedule.run("ALL", "BAR", tick, tick + 1, 0x80, line=9)
    return schedule


@st.composite
def schedules(draw):
    places = draw(st.lists(st.sampled_from([(0, "AIV0"), (1, "AIV0"), (0, "AIC")]), min_size=1, unique=True))
    return [draw(subcores(*place)) for place in places]


@st.composite
def summaries(draw):
    names = ["AIV0_SIMD", "AIV0_MTE2", "AIV0_MTE3", "AIV0_SCALAR", "AIC_CUBE", "AIC_MTE2", "AIC_FIXP", "AIC_SCALAR"]
    pipes = draw(st.dictionaries(st.sampled_from(names), shares, min_size=1))
    paths = {"AIV0_MTE2_OUT_TO_UB": {"avg_transaction_gbps": 3, "transaction_count": 9}}
    return summary(
        pipes,
        {"all": draw(st.sampled_from([0.01, 0.2, 0.5]))},
        imbalance=draw(st.sampled_from([1.0, 1.1, 1.1, 2.5])),
        cores=draw(st.sampled_from([2, 32])),
        cache={"icache_refill_count": 9, "icache_refill_ticks": 20000},
        bandwidth=draw(st.sampled_from([None, paths])),
    )


sizes = st.sampled_from([Sizes(), Sizes(196608, 16400, 2, 3), Sizes(196608, 1024, 2, 3, buffers=2)])
blocks = st.lists(st.tuples(st.sampled_from([2000, 30000, 70000]), shares, shares, shares), min_size=1, max_size=3)


def diagnosed(traces=(), document=None, counters=(), given_sizes=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_npusim(folder, traces)
        if document:
            (folder / "summary.json").write_text(json.dumps(document))
        if counters:
            write_tables(folder, counters)
        return diagnose(read_launch(folder), Thresholds(), given_sizes or Sizes())


def check(report):
    everything = report_text([report], with_details=True) + report_json([report])
    for timeline in (block for block in page_blocks(report) if isinstance(block, Timeline)):
        everything += " ".join(filter(None, timeline.details.get("Remedy", ())))
    for one, other in OPPOSITES:
        found = [re.search(words, everything, re.IGNORECASE) for words in (one, other)]
        assert not all(found), found
    document = json.loads(report_json([report]))
    loads = report.usage.loads()
    if any(load.share >= 0.8 and load.pipe.name.startswith(("MTE", "FIX")) for load in loads):
        assert not re.search(BUFFERS, everything, re.IGNORECASE)
    bubbles = document["overview"]["top_bubbles"] if document["overview"] else []
    for text, gain in [
        (document["action"], document["gain"]),
        *((each["remedy"], each["gain"]) for each in (*document["findings"], *bubbles)),
    ]:
        if gain:
            assert 0 <= gain["max_share"] <= 1
            if re.search(f"{BUFFERS}|barrier|stagger (the|their) stages", text, re.IGNORECASE):
                assert gain["max_share"] <= 1 - loads[0].share + 1e-6


@settings(max_examples=100)
@given(schedules(), st.none() | summaries(), sizes)
def test_advice_on_traces_is_consistent_and_within_the_busiest_pipe(traces, document, given_sizes):
    check(diagnosed(traces, document, given_sizes=given_sizes))


@settings(max_examples=100)
@given(summaries(), sizes)
def test_so_is_advice_on_a_summary(document, given_sizes):
    check(diagnosed(document=document, given_sizes=given_sizes))


@given(blocks, sizes)
def test_so_is_advice_on_hardware_counters(rows, given_sizes):
    counters = [
        Block(
            number,
            "vector0",
            ticks,
            {unit: round(share * ticks) for unit, share in zip(("vec", "mte2", "mte3"), busy, strict=True)},
        )
        for number, (ticks, *busy) in enumerate(rows)
    ]
    check(diagnosed(counters=counters, given_sizes=given_sizes))


@given(schedules(), st.lists(st.tuples(st.integers(0, 20000), st.integers(1, 900)), min_size=1, max_size=6))
def test_masks_never_change_the_action(traces, masks):
    plain = diagnosed(traces)
    for start, ticks in masks:
        traces[0].run("VECTOR", "MOVEMASK", start, start + ticks, 0x4)
    masked = diagnosed(traces)
    assert (masked.action, masked.bound, masked.hotspots) == (plain.action, plain.bound, plain.hotspots)
