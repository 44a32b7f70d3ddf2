from pathlib import Path

import pytest

from corpora.ascend.synthetic import vector_add
from tests.traces.ascend.builders import hole, summary

DEMO = Path(__file__).parents[3] / "corpora" / "ascend"


def open_page(run, page, tmp_path, *arguments):
    page.set_viewport_size({"width": 1280, "height": 800})
    target = tmp_path / "page.html"
    assert run("ascend", *arguments, "-o", target).exit_code == 0
    page.goto(target.as_uri())


def click_span(page, span):
    point = page.eval_on_selector(".timeline", f"element => element.timeline.pointOf({span})")
    page.mouse.click(point["x"], point["y"])
    return page.inner_text(".timeline .details")


def test_a_bubble_explains_itself(run, write, page, tmp_path):
    open_page(run, page, tmp_path, "report", write(vector_add(4)))
    assert "VECTOR is idle" in page.inner_text("body")
    assert {"DATA_STALL", "STRUCTURAL", "busy"} <= set(page.inner_text(".timeline .legend").split())
    details = click_span(page, 1)
    for text in ("D_MTE2_WAIT", "explicit wait on MTE2", "Double-buffer", "add.cpp:27"):
        assert text in details
    assert "vector subcores: MTE2" in page.locator(".bars").last.inner_text()


def test_markup_in_a_trace_stays_text(run, write, page, tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    open_page(run, page, tmp_path, "report", write(hole(100, before=name)))
    assert name in click_span(page, 1)
    assert page.locator("img").count() == 0


def test_a_summary_alone_has_bars_and_no_timeline(run, write, page, tmp_path):
    open_page(run, page, tmp_path, "report", write(summary=summary({"AIC_CUBE": 0.85})))
    assert "AIC_CUBE" in page.inner_text(".bars")
    assert page.locator(".timeline").count() == 0


def test_a_comparison_shows_both_timelines(run, write, page, tmp_path):
    open_page(run, page, tmp_path, "compare", write(vector_add(4)), write(vector_add(4, buffers=2)))
    assert page.locator(".timeline canvas").count() == 2


def test_few_cores_and_a_cold_start_do_not_get_opposite_advice(run, page, tmp_path):
    open_page(run, page, tmp_path, "report", DEMO / "before")
    details = click_span(page, 0)
    assert "S_COLD_START" in details
    assert "few of the chip's cores are active" in page.inner_text("body")
    assert "fewer cores" not in page.inner_text("body")


def test_the_action_and_its_gain_are_on_the_first_screen(run, page, tmp_path):
    open_page(run, page, tmp_path, "report", DEMO / "before")
    box = page.get_by_text("Gain: at most 3,130 of 8,529 clocks").bounding_box()
    assert box["y"] + box["height"] < 800


@pytest.mark.parametrize("query", ["VEXP", "add.cpp:62", "0x77c"])
def test_search_finds_an_instruction_inside_its_neighbours_span(run, write, page, tmp_path, query):
    schedule = hole(100).run("VECTOR", "VEXP", 1150, 1180, line=62).run("VECTOR", "VLN", 1200, 1230, 0x77C)
    open_page(run, page, tmp_path, "report", write(schedule))
    page.fill(".timeline input", query)
    assert page.inner_text(".timeline .matches") == "1 found"
    page.press(".timeline input", "Enter")
    details = page.inner_text(".timeline .details")
    assert "VMUL and 2 more" in details
    assert "VMUL, VEXP, VLN" in details


def test_only_the_run_that_is_kept_gets_remedies(run, write, page, tmp_path):
    open_page(run, page, tmp_path, "compare", write(vector_add(4)), write(vector_add(4, buffers=2)))
    assert "Double-buffer" not in page.content()


def test_hardware_counters_have_bars_and_no_timeline(run, page, tmp_path):
    open_page(run, page, tmp_path, "report", DEMO / "on_board")
    assert "MTE2 bound" in page.inner_text("body")
    assert "vector subcores: MTE2" in page.inner_text(".bars")
    assert page.locator(".timeline").count() == 0
