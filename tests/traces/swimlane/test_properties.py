"""Random runs against slow, obvious definitions, and random damage against the promise of a named error."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.cli.main import cli
from tests.traces.swimlane.builder import DEMO, RECORDS, Row, Run, diamond, write_json


@st.composite
def runs(draw):
    """Rows never overlap on a core. Edges are arbitrary: cycles, hazards and untimed tasks 8 and 9 included."""
    rows, free = [], [0] * 4
    for task in draw(st.lists(st.integers(0, 7), min_size=1, max_size=12)):
        core = draw(st.integers(0, 3))
        start = free[core] + draw(st.integers(0, 30))
        free[core] = start + draw(st.integers(0, 30))
        rows.append(Row(task, core, start, free[core], start - draw(st.integers(0, 40))))
    edges = draw(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=12))
    return Run(rows, edges, submits=draw(st.dictionaries(st.integers(0, 7), st.integers(-20, 100))))


def invoke(*arguments):
    return CliRunner().invoke(cli, ["swimlane", *map(str, arguments)], catch_exceptions=False)


def report_on(subject, *options):
    with tempfile.TemporaryDirectory() as folder:
        result = invoke("report", subject.write(Path(folder)), "--format", "json", *options)
    return json.loads(result.stdout)["captures"][0]


@given(runs())
def test_the_parts_tile_the_whole_and_no_share_passes_it(subject):
    capture = report_on(subject)
    parts, scheduler = list(capture["observed"].values())[:4], capture["sched_overhead"]
    assert min(parts) >= 0
    assert sum(parts) == capture["makespan_ticks"] >= capture["static_cpm_ticks"]
    assert min(task["slack_ticks"] for task in capture["tasks"]) == 0
    assert scheduler["all_overhead_us"] <= scheduler["has_overhead_us"] <= scheduler["window_us"]
    shares = [scheduler["path"][f"{part}_us"] or 0 for part in ("exec", "sched", "core_queue", "orchestrator")]
    assert min(shares) >= 0
    assert sum(shares) == pytest.approx(scheduler["path"]["span_us"])


@given(runs())
def test_upstream_overhead_equals_a_count_made_tick_by_tick(subject):
    rows = subject.rows
    end = {row.task: max(other.end for other in rows if other.task == row.task) for row in rows}

    def waits(task, tick):
        ready = [end[pred] for pred, succ in subject.edges if succ == task and pred in end]
        return ready and max(ready) <= tick < min(row.dispatch for row in rows if row.task == task)

    by_type = {kind: [row for row in rows if subject.core_types[row.core] == kind] for kind in subject.core_types}
    every = system = 0
    for tick in range(min(row.start for row in rows), max(end.values())):
        states = [
            (
                any(waits(row.task, tick) for row in own),
                sum(row.start <= tick < row.end for row in own) < len({row.core for row in own}),
            )
            for own in by_type.values()
            if own
        ]
        every += all(waiting and idle for waiting, idle in states)
        system += {idle for waiting, idle in states if waiting} == {True}
    found = report_on(subject, "--upstream")["sched_overhead"]
    assert (found["all_overhead_us"], found["has_overhead_us"]) == pytest.approx((every / 50, system / 50))


@given(runs())
def test_every_direct_edge_that_the_timing_contradicts_is_listed(subject):
    capture = report_on(subject)
    tasks = {task["id"]: task for task in capture["tasks"]}
    timed = [(pred, succ) for pred, succ in subject.edges if pred != succ and {pred, succ} <= set(tasks)]
    early = {(pred, succ) for pred, succ in timed if tasks[succ]["start_tick"] + 2 < tasks[pred]["end_tick"]}
    assert early == {(each["producer_id"], each["consumer_id"]) for each in capture["hazards"]} & set(timed)


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@given(
    st.sampled_from(["A", "B6", "C7"]),
    st.sampled_from([RECORDS, RECORDS, "deps.json"]),
    st.sampled_from([None, -1, 0, 2**63, 2**70, 1e300, "x", "7", [], {}, [[]]]),
    st.data(),
)
def test_any_damage_gives_a_result_or_a_named_error(layout, name, junk, data):
    with tempfile.TemporaryDirectory() as folder:
        path = diamond().write(Path(folder), layout) / name
        content = json.loads(path.read_text())
        places = list(slots(content))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = junk
        write_json(path, content)
        for command in ("report", "export"):
            result = invoke(command, folder)
            assert result.stdout if result.exit_code < 2 else str(path) in result.stderr


def test_the_demo_captures_are_what_their_generator_writes(tmp_path):
    (tmp_path / "generate.py").write_bytes((DEMO / "generate.py").read_bytes())
    subprocess.run([sys.executable, tmp_path / "generate.py"], check=True)

    def contents(root):
        return {path.relative_to(root): path.read_text() for path in root.rglob("*.json")}

    assert contents(tmp_path) == contents(DEMO)
