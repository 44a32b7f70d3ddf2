import pytest

from corpora.htp import synthetic
from tests.traces.htp.samples import DEMO, GROWING_FEED

HOSTILE = "</script><img src=x onerror=alert(1)>|*x*\x1b[2J"


@pytest.fixture
def show(run, page, tmp_path):
    def load(*arguments):
        run("htp", *arguments, "--format", "html", "--output", tmp_path / "page.html")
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
