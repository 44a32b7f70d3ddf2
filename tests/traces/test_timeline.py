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
