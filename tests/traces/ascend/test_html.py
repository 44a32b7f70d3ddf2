from corpora.ascend.synthetic import vector_add
from tests.traces.ascend.builders import hole, summary


def open_page(run, page, tmp_path, *arguments):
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
