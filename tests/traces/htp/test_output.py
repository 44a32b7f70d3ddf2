import pytest

from corpora.htp import synthetic
from tests.traces.htp.samples import DEMO, GROWING_FEED, trace_with_views

HOSTILE = "</script><img src=x onerror=alert(1)>|*x*\x1b[2J"


@pytest.fixture
def show(run, page, tmp_path):
    def load(*arguments):
        run("htp", *arguments, "--output", tmp_path / "page.html")
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return load


def click_span(page, index):
    timeline = page.locator(".timeline")
    timeline.scroll_into_view_if_needed()
    page.mouse.click(**timeline.evaluate("(element, index) => element.timeline.pointOf(index)", index))
    return timeline.locator(".details").inner_text()


def tooltips(page):
    return page.locator(".bar i").evaluate_all("segments => segments.map(segment => segment.title)")


def test_the_report_page_stacks_categories_and_details_a_clicked_op(show):
    page = show("report", DEMO / "native")
    assert {"compute: 12,700 cycles", "prep: 105,200 cycles", "idle: 320 cycles"} <= set(tooltips(page))
    details = click_span(page, 9)
    assert all(text in details for text in ("q::ConvLayer_s1.opt", "MatMul_0", "5,200", "1x8x32x256 QUInt8"))


def test_the_sweep_plot_draws_the_intercept_above_the_tail(show, write):
    page = show("sweep", write("s.csv", GROWING_FEED))
    tails = page.locator('[data-series="honest tail"] circle')
    assert (tails.count(), tails.last.text_content()) == (4, "honest tail at P = 4: 254,308.5")
    assert page.locator('[data-series="intercept b"] polyline').bounding_box()["y"] < tails.last.bounding_box()["y"]


def test_the_intercept_is_labelled_beside_its_line(show, write):
    page = show("sweep", write("s.csv", GROWING_FEED))
    label = page.locator("svg").get_by_text("intercept b = 698,284").bounding_box()
    line = page.locator('[data-series="intercept b"] polyline').bounding_box()
    assert abs(line["y"] - (label["y"] + label["height"])) < 10
    assert line["x"] <= label["x"] < label["x"] + label["width"] <= line["x"] + line["width"]


def ranking(page, heading):
    return page.locator(f'h2:text-is("{heading}") + .ranking')


def column(table, index):
    return table.locator(f"tbody td:nth-child({index})").all_inner_texts()


def test_op_tables_sort_over_all_their_rows_by_click_or_key(show, write):
    ops = [
        synthetic.Op(0, 3000, "hmx", name="op10", packets=100, traffic=(900, 0, 0, 0)),
        synthetic.Op(3000, 900, "hmx", name="op9", traffic=(12_000, 0, 0, 0)),
        *(synthetic.Op(0, 2500, "hvx", tid, "hidden", packets=5, traffic=(0, 0, 7, 0)) for tid in (512, 513)),
    ]
    page = show("report", write("q.json", synthetic.qhas(ops)), "--top", 2)
    table = ranking(page, "HTP op types")
    assert column(table, 1) == ["op10", "op9"]
    table.get_by_role("button", name="cycles_used").click()
    assert (column(table, 4), table.locator("[aria-sort=descending]").inner_text()) == (
        ["5,000", "3,000"],
        "cycles_used",
    )
    page.keyboard.press("Enter")
    assert column(table, 4) == ["900", "3,000"]
    table.get_by_role("button", name="Show all 3 rows").click()
    table.locator("th").first.click()
    assert column(table, 1) == ["hidden", "op9", "op10"]
    table.get_by_role("button", name="packets").dblclick()
    assert column(table, 7) == ["10", "100", "-"]
    traffic = ranking(page, "Memory traffic by HTP op type, in bytes")
    assert column(traffic, 2) == ["12,000", "900"]
    traffic.get_by_role("button", name="VTCM read").click()
    assert column(traffic, 1) == ["hidden", "op9"]


def test_the_op_tables_fit_the_screen(show):
    tables = show("report", DEMO / "native").locator(".ranking .scrolls")
    assert set(tables.evaluate_all("boxes => boxes.map(box => box.scrollWidth - box.clientWidth)")) == {0}


def test_the_comparison_page_opens_with_the_winner_and_sorts_signed_changes(show, write):
    a = write("a.csv", synthetic.net_run_csv([9, 8, 8], {"shrank": 5000, "grew": 10}))
    b = write("b.csv", synthetic.net_run_csv([9, 4, 4], {"shrank": 1000, "grew": 20}))
    page = show("compare", a, b, "--shape", "9", "--scenario", "single v75")
    assert page.locator("main > p").first.inner_text().startswith("B is 2.00x as fast as A")
    table = page.locator(".ranking")
    assert column(table, 4) == ["-4,000", "10"]
    table.get_by_role("button", name="B - A").click()
    assert column(table, 4) == ["10", "-4,000"]


def test_the_path_page_links_an_op_to_the_views_that_it_reads(show, write):
    assert "reshape" in click_span(show("path", write("t.json", trace_with_views())), 1)


def test_the_comparison_page_draws_only_what_may_be_compared(show):
    page = show("compare", DEMO / "bare-metal/cold.log", DEMO / "native")
    assert [tooltip.partition(":")[0] for tooltip in tooltips(page)] == ["compute", "compute", "prep", "prep"]


def test_the_path_page_links_an_op_to_its_inputs(show):
    assert "weight prep" in click_span(show("path", DEMO / "graph.toml"), 3)


def test_names_stay_text_in_every_format(run, show, write):
    path = write("q.json", synthetic.qhas([synthetic.Op(0, 9, "hmx", name=HOSTILE, layer=HOSTILE)]))
    page = show("report", path, "--shape", HOSTILE)
    assert HOSTILE[:30] in click_span(page, 0)
    assert page.locator("img").count() == 0
    assert "\x1b" not in run("htp", "report", path).stdout
    assert "<img" not in run("htp", "report", path, "--format", "md").stdout


@pytest.mark.parametrize("format_name", ["text", "md", "json", "html"])
@pytest.mark.parametrize(
    ("arguments", "code", "figure"),
    [
        (["report", DEMO / "native"], 0, "105200"),
        (["report", DEMO / "native/runtrace.json"], 0, "27150"),
        (["report", DEMO / "native/profile.csv"], 0, "63296"),
        (["report", DEMO / "bare-metal/warm.log"], 0, "20975"),
        (["compare", DEMO / "bare-metal/warm.log", DEMO / "native"], 1, "8900"),
        (["compare", DEMO / "claims.toml"], 1, "187500"),
        (["sweep", DEMO / "sweep.csv", "--predict", 5], 1, "504615"),
        (["path", DEMO / "native"], 0, "27920"),
    ],
)
def test_every_format_has_the_figure_and_the_exit_code(run, arguments, code, figure, format_name):
    result = run("htp", *arguments, "--format", format_name)
    assert (result.exit_code, figure in result.stdout.replace(",", "")) == (code, True)


def test_a_report_in_the_runs_folder_is_written_again_but_never_over_an_input(run, write):
    text = synthetic.net_run_csv([9, 5])
    profile = write("p.csv", text)
    codes = [
        run("htp", "report", profile.parent, "-o", profile.with_name(name)).exit_code
        for name in ("r.html", "r.html", "p.csv")
    ]
    assert (codes, profile.read_text()) == ([0, 0, 2], text)
