import numpy as np
import pytest

from hazard_audit.common.text import Bullets, Heading, Table
from hazard_audit.traces.timeline import Bars, Timeline, colours_of, html_page

HOSTILE = "</script><!--<img src=x onerror=alert(1)>"


def pipeline(**changes):
    """A load, a two-block compute that waits for it, and a store."""
    fields = {
        "lanes": ["core 0", "core 1"],
        "categories": ["copy", "math"],
        "lane": [0, 0, 1, 1],
        "start": [1000, 1400, 1450, 1800],
        "end": [1300, 1700, 1750, 2000],
        "category": [0, 1, 1, 0],
        "group": [0, 1, 1, 2],
        "names": ["load", "matmul", "store"],
        "details": {"Id": ["17", "170", "1"], "Note": [None, "slow", ""]},
        "span_details": {"Block": np.array([0, 0, 1, 0])},
        "links": ([0, 1], [1, 2]),
        "marks": {"Critical": [0, 2]},
        "colours": {"copy": "#0000ff", "math": "#00ff00"},
    }
    return Timeline(**fields | changes)


@pytest.fixture
def show(page, tmp_path):
    def open_page(*blocks, title="Report"):
        path = tmp_path / "page.html"
        path.write_text(html_page(title, blocks), encoding="utf-8")
        page.goto(path.as_uri())

    return open_page


def ask(page, call):
    return page.evaluate(f"document.querySelector('.timeline').timeline.{call}")


def click_span(page, span):
    page.mouse.click(**ask(page, f"pointOf({span})"))


def pixel(page, span, rise):
    """The colour `rise` pixels above the middle of a span."""
    point = ask(page, f"pointOf({span})")
    script = """([x, y]) => {
        const canvas = document.querySelector('canvas'), corner = canvas.getBoundingClientRect();
        return [...canvas.getContext('2d').getImageData(x - corner.x, y - corner.y, 1, 1).data.slice(0, 3)];
    }"""
    return page.evaluate(script, [point["x"], point["y"] - rise])


def test_spans_are_painted_in_their_colour_and_marked_ones_are_outlined(page, show):
    show(pipeline())
    assert pixel(page, 0, rise=8) == [0, 0, 255]
    assert pixel(page, 1, rise=8) == [0, 255, 0]
    assert pixel(page, 0, rise=12)[0] > 100
    page.select_option("select", label="Mark nothing")
    assert pixel(page, 0, rise=12) == [0, 0, 255]


def test_a_click_shows_details_every_span_of_the_item_and_its_links(page, show):
    show(pipeline())
    click_span(page, 2)
    assert page.inner_text(".facts").split() == ["matmul", "Id", "170", "Note", "slow"]
    assert page.locator(".spans tbody tr").all_inner_texts() == [
        "core 0\tmath\t1,400\t1,700\t300 ticks\t0",
        "core 1\tmath\t1,450\t1,750\t300 ticks\t1",
    ]
    assert page.inner_text(".sources button") == "load"
    page.click(".targets button")
    assert page.inner_text(".facts").split() == ["store", "Id", "1"]


def test_zoom_pan_and_fit(page, show):
    show(pipeline())
    page.click("text=Zoom in")
    assert ask(page, "view()") == [1250, 1750]
    page.locator("canvas").press("d")
    assert ask(page, "view()")[0] > 1250
    page.click("text=Fit")
    assert ask(page, "view()") == [1000, 2000]


def test_shift_drag_measures(page, show):
    show(pipeline(unit="µs", ticks_per_unit=50))
    page.mouse.move(**ask(page, "pointOf(0)"))
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(**ask(page, "pointOf(1)"))
    page.mouse.up()
    assert page.inner_text(".range") == "Measured 8 µs. Showing 20 to 40 µs"


def test_search_puts_the_exact_match_first(page, show):
    show(pipeline())
    page.fill("input", "1")
    assert page.inner_text(".matches") == "3 found"
    page.press("input", "Enter")
    assert page.inner_text(".facts h3") == "store"


def test_the_search_box_takes_keystrokes(page, show):
    show(pipeline())
    page.locator("input").press_sequentially("stores")
    assert page.inner_text(".matches") == "0 found"
    page.press("input", "Backspace")
    assert page.inner_text(".matches") == "1 found"


def test_next_steps_through_the_marked_items(page, show):
    show(pipeline())
    visited = []
    for _ in range(3):
        page.click("text=Next")
        visited.append(page.inner_text(".facts h3"))
    assert visited == ["load", "store", "load"]


def test_integers_past_a_double_stay_exact(page, show):
    big = 2**62 + 1
    show(Timeline(["a"], ["b"], [0], [big], [big + 10], [0], ["c"], details={"Id": [big], "Ratio": [float("nan")]}))
    click_span(page, 0)
    assert page.inner_text(".facts").split() == ["c", "Id", str(big)]
    assert f"{big:,}\t{big + 10:,}" in page.inner_text(".spans")


def test_users_text_stays_text(page, show):
    timeline = pipeline(names=[HOSTILE] * 3, categories=[HOSTILE, "b"], marks={HOSTILE: [0]})
    blocks = [HOSTILE, Heading(HOSTILE), Bullets([HOSTILE]), Table([HOSTILE], [[HOSTILE]])]
    show(*blocks, Bars([HOSTILE], {HOSTILE: [1]}), timeline, title=HOSTILE)
    click_span(page, 0)
    assert page.locator("img").count() == 0
    for selector in ("h1", "p", "h2", "li", "td", ".bars span", ".facts h3"):
        assert page.locator(selector).first.inner_text() == HOSTILE


def test_an_empty_timeline_beside_a_full_one(page, show):
    show(Timeline([], [], [], [], [], [], []), pipeline())
    assert page.locator(".range").all_inner_texts() == ["Showing 0 to 1 ticks", "Showing 1,000 to 2,000 ticks"]


def test_one_span_among_200_000_can_be_found_and_clicked(page, show):
    index = np.arange(200_000)
    start = index // 100 * 10
    names = [f"op{number}" for number in index]
    show(Timeline([f"lane {n}" for n in range(100)], ["a", "b"], index % 100, start, start + 8, index % 2, names))
    page.fill("input", "op123499")
    page.press("input", "Enter")
    assert ask(page, "view()") == [12324, 12364]
    click_span(page, 123_598)
    assert page.inner_text(".facts h3") == "op123598"


def test_a_long_list_of_spans_comes_in_pages(page, show):
    start, zeros = np.arange(250) * 10, np.zeros(250)
    show(Timeline(["a"], ["b"], zeros, start, start + 9, zeros, ["wide"], group=zeros))
    click_span(page, 100)
    page.click("text=Show more (50 left)")
    assert page.locator(".spans tbody tr").count() == 250


def test_bars_share_one_scale():
    bars = Bars(["x", "y"], {"a": [10, 30], "b": [None, 20], "c": [None, None]}, unit="ticks", full_scale=80)
    assert [(total, [width for *_, width in segments]) for _, total, segments in bars.layout()] == [
        ("40 ticks (50.0%)", [12.5, 37.5]),
        ("20 ticks (25.0%)", [25]),
        ("-", []),
    ]


def test_every_category_gets_its_own_colour():
    assert len(set(colours_of([str(number) for number in range(60)], {}))) == 60


def tall_page(show, page):
    """At 1280x800: a report's opening, and then more lanes than fit."""
    page.set_viewport_size({"width": 1280, "height": 800})
    lanes, details = np.arange(72), {f"Fact {number}": ["text"] * 72 for number in range(20)}
    names = [f"op{lane}" for lane in lanes]
    timeline = Timeline(names, ["a"], lanes, lanes * 100, lanes * 100 + 90, lanes * 0, names, details=details)
    show(*["A paragraph."] * 10, timeline, *["More."] * 40)


def point_without_scrolling(page, span):
    point = ask(page, f"pointOf({span})")
    return {"x": point["x"], "y": point["y"] + page.evaluate("(() => { const y = scrollY; scroll(0, 0); return y })()")}


def test_a_click_brings_the_details_on_screen_with_the_lanes(page, show):
    tall_page(show, page)
    page.mouse.click(**point_without_scrolling(page, 3))
    assert page.inner_text(".facts h3") == "op3"
    for part in (".toolbar", ".viewport", ".details"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= 800, part


def test_a_double_click_zooms_to_the_span_although_the_page_scrolls(page, show):
    tall_page(show, page)
    page.mouse.dblclick(**point_without_scrolling(page, 20))
    assert (page.inner_text(".facts h3"), ask(page, "view()")) == ("op20", [1820, 2270])


@pytest.mark.parametrize(("zooms", "x", "measured"), [(0, 1399, 450), (0, 1, 550), (1, 1399, 200), (1, 1, 300)])
def test_a_drag_that_leaves_the_plot_measures_only_what_is_shown(page, show, zooms, x, measured):
    show(pipeline())
    for _ in range(zooms):
        page.click("text=Zoom in")
    point = ask(page, "pointOf(1)")
    page.mouse.move(**point)
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(x, point["y"])
    page.mouse.up()
    assert page.inner_text(".range").startswith(f"Measured {measured} ticks.")


def test_an_entry_of_a_list_in_the_details_is_an_exact_match(page, show):
    show(pipeline(details={"Instructions": ["VADDS, VEXP", "VMUL, VADD, VEXP", None]}))
    page.fill("input", "vadd")
    page.press("input", "Enter")
    assert (page.inner_text(".matches"), page.inner_text(".facts h3")) == ("1 of 2", "matmul")


def chain():
    """a -> b -> (two barriers, which also form a loop) -> c -> d -> e, with each span a lane lower."""
    steps = np.arange(5)
    return Timeline(
        *(list("abcde"), ["task"], steps, steps * 100, steps * 100 + 40, steps * 0, [*"abcde", "wait1", "wait2"]),
        group=steps,
        links=([0, 1, 5, 6, 6, 2, 3], [1, 5, 6, 5, 2, 3, 4]),
    )


def arrows(page):
    return sorted("".join(ends) for ends in ask(page, "arrows()"))


def test_arrows_pass_through_items_without_spans(page, show):
    show(chain())
    between = """() => {
        const { plot } = document.querySelector('.timeline').timeline;
        const { data } = plot.pen.getImageData(plot.xOf(160), plot.yOf(1), plot.xOf(180) - plot.xOf(160), 52);
        return data.some((red, index) => index % 4 === 0 && red < 100);
    }"""
    assert not page.evaluate(between)
    click_span(page, 2)
    assert arrows(page) == ["bc", "cd"]
    assert page.evaluate(between)
    assert page.locator(".sources button").all_inner_texts() == ["wait2", "b, through wait2"]
    page.click(".sources button")
    assert (page.inner_text(".facts h3"), arrows(page)) == ("wait2", ["bc"])


def test_the_depth_setting(page, show):
    show(chain())
    click_span(page, 1)
    expected = {"No arrows": "", "Dependency depth 2": "ab bc cd", "All dependencies": "ab bc cd de"}
    for label, drawn in expected.items():
        page.select_option(".depth", label=label)
        assert arrows(page) == drawn.split()


def test_a_wide_barrier_draws_a_bounded_number_of_arrows_and_says_so(page, show):
    spans, barrier = np.arange(4000), np.full(2000, 4000)
    links = (np.append(spans[:2000], barrier), np.append(barrier, spans[2000:]))
    names = [f"t{item}" for item in range(4001)]
    show(Timeline(["a"], ["b"], spans * 0, spans, spans + 1, spans * 0, names, group=spans, links=links))
    page.fill("input", "t4000")
    page.press("input", "Enter")
    assert (len(arrows(page)), page.inner_text(".arrows")) == (500, "Only the nearest 500 arrows are drawn")
