import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corpora.ascend.synthetic import (
    MSOPGEN,
    MSPROF,
    NPUSIM,
    WRITERS,
    msopgen_events,
    msprof_events,
    npusim_events,
    vector_add,
    write_trace,
)
from tests.traces.ascend.builders import hole, summary


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ('{"traceEvents": [{"ph": "X", "ts": 1', "cut off"),
        ('{"traceEvents": []}', "no events"),
        ('{"traceEvents": [{"ph": "X", "name": "aten::add", "pid": 1, "tid": 2, "ts": 1, "dur": 2}]}', "not an Ascend"),
        ('{"name": "package"}', "neither an Ascend trace nor a summary.json"),
        ("[1, 2]", "traceEvents[0]"),
        ('[{"ph": "X", "pid": "core0_veccore0", "tid": "MTE2", "ts": "soon"}]', "traceEvents[0].ts"),
        ('[{"ph": "X", "pid": "core0_veccore0", "tid": "MTE2", "ts": 1e300, "dur": 1}]', "times run past"),
        ('[{"ph": "X", "pid": "core0_veccore0", "tid": "MTE2", "ts": 1}]', "no instruction with a valid time"),
        ('[{"ph": "B", "pid": "core0_veccore0", "tid": "MTE2", "ts": 1}]', "no complete instruction"),
        ('{"kernel_info": [1]}', "kernel_info must be an object"),
        ('{"kernel_info": {"kernel_total_clocks": null}}', "no usable value"),
    ],
)
def test_named_errors(refusal, tmp_path, text, message):
    path = tmp_path / "input.json"
    path.write_text(text)
    error = refusal(path)
    assert error.startswith(f"error: {path}: ")
    assert message in error


def test_negative_durations_are_skipped_and_counted(run, write):
    folder = write(hole(400).run("VECTOR", "RV_SEND", 1300, 1268).run("VECTOR", "RV_SEND", 9000, 1), dialect="msopgen")
    result = run("ascend", "report", folder, "--format", "json")
    assert "2 events with a negative duration" in result.stderr
    assert json.loads(result.stdout)["cores"][0]["span_ticks"] == 600


@pytest.mark.parametrize(
    ("events", "top_level", "lost", "message"),
    [
        (msopgen_events, MSOPGEN, ("name", "SET_FLAG"), "1 unpaired flag: awaited, but never set"),
        (msopgen_events, MSOPGEN, ("name", "WAIT_FLAG"), "1 unpaired flag: set, but never awaited"),
        (lambda each: msprof_events(each, True), MSPROF, ("ph", "E"), "2 B or E events without the other half"),
        (lambda each: npusim_events([each]), NPUSIM, ("ph", "f"), "1 flow event without the other end"),
    ],
)
def test_what_lacks_its_other_half_is_counted(report, tmp_path, events, top_level, lost, message):
    kept = [event for event in events(hole(400).wait("MTE2", "VECTOR", 990, 1400)) if lost not in event.items()]
    result = report(write_trace(tmp_path / "a.json", kept, top_level))
    (warning,) = result["warnings"]
    assert message in warning
    assert result["cores"][0]["busy_ticks"] == 200


def test_an_unknown_pipe_is_pointed_out(analyse):
    assert "1 event on the unknown track 'MTE9'" in analyse(hole(9).run("MTE9", "MOV", 900, 950))["warnings"][0]


def test_nonsense_in_a_summary_is_unknown(analyse):
    document = summary({"AIC_CUBE": 85, "AIC_MTE2": 0.4}, imbalance="high")
    report = analyse(summary=document)
    assert "3 invalid values taken as unknown" in report["warnings"][0]
    assert report["summary"]["values"]["pipe_utilization.AIC_CUBE.mean"] is None
    assert report["summary"]["bound"] is None


_junk = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1,
        0.5,
        1e-320,
        1e17,
        1e308,
        10**400,
        "",
        "X",
        "B",
        "E",
        "s",
        "f",
        "WAIT_FLAG",
        "core1",
        [],
        {},
        [1],
    ]
)


def _mutate(data, document):
    """Replace or delete a few values, at any depth."""
    for _ in range(data.draw(st.integers(1, 4))):
        node = document
        while node:
            key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
            if isinstance(node[key], dict | list) and data.draw(st.integers(0, 9)):
                node = node[key]
                continue
            node[key] = copy.deepcopy(data.draw(_junk))
            if not data.draw(st.integers(0, 3)):
                del node[key]
            break


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
@given(st.data(), st.sampled_from([*WRITERS, "summary"]), st.sampled_from(["text", "json", "html", "export"]))
def test_any_damage_gives_a_result_or_a_named_error(run, write, data, kind, form):
    document = summary({"AIC_CUBE": 0.5, "AIV0_MTE2": 0.6, "AIV0_SIMD": 0.2})
    (path,) = (write(summary=document) if kind == "summary" else write(vector_add(3), dialect=kind)).rglob("*.json")
    document = json.loads(path.read_text())
    _mutate(data, document.get("traceEvents", document) if isinstance(document, dict) else document)
    path.write_text(json.dumps(document))
    result = run("ascend", *(["export"] if form == "export" else ["report", "--details", "--format", form]), path)
    assert result.exit_code == 0 or (result.exit_code == 2 and f"error: {path}" in result.stderr)
