import pytest

from hazard_audit.analysis.findings import Slot
from hazard_audit.report.model import Report
from hazard_audit.report.table.page import render_html
from hazard_audit.report.table.rows import verdict_table
from tests.report.sample import KERNEL, audit_of, elf_report, one_hazard, twin_report, without_rules


@pytest.fixture
def show(page, tmp_path):
    def open_page(report, grouping="site"):
        file = tmp_path / "verdicts.html"
        file.write_text(render_html(report, verdict_table(report, grouping)), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    return open_page


def row_count(page):
    return page.locator("#table tr[data-verdicts]:visible").count()


def pipeline(page):
    return [row.locator("th, td").all_inner_texts() for row in page.locator(".pipeline:visible tr").all()[1:]]


def test_the_chart_is_drawn_to_scale(show):
    page = show(twin_report())
    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar i").all()]
    assert [round(width / widths[0]) for width in widths] == [1, 1, 2, 4]
    assert page.locator(".chart button").all_inner_texts() == ["1", "1", "2", "0", "0", "4", "0", "0", "0"]


def test_a_finding_shows_its_lines_and_its_slots(show):
    page = show(twin_report())
    assert page.locator("mark:visible").all_inner_texts() == ["TTI_SFPMAD", "TTI_SFPSTORE"]
    assert pipeline(page) == [
        ["issued", "SFPMAD", "SFPSTORE", ""],
        ["LReg3", "busy", "busy", ""],
        ["padded", "SFPMAD", "SFPNOP", "SFPSTORE"],
    ]


def test_a_macro_finding_shows_each_sub_unit(show):
    page = show(one_hazard(slots=(Slot("SFPLOADMACRO"), Slot("SFPNOP", (("MAD", "SFPMAD L0"),)))))
    assert pipeline(page) == [["issued", "SFPLOADMACRO", "SFPNOP"], ["MAD", "", "SFPMAD L0"]]


def test_filters_combine_survive_a_reload_and_clear(show):
    page = show(twin_report())
    page.select_option("[name=verdict]", "SAFE")
    assert (row_count(page), page.locator(".card:visible").count()) == (2, 0)
    page.select_option("[name=arch]", "wh")
    assert row_count(page) == 0
    page.click("text=Clear")
    page.fill("[name=path]", "WORMHOLE scale")
    page.reload()
    assert (row_count(page), page.inner_text("#table output")) == (2, "2 of 4")
    page.click(".chart button[data-arch=wh][data-verdict=UNCERTAIN]")
    assert (row_count(page), page.input_value("[name=path]")) == (1, "")


def test_markup_in_sources_and_paths_stays_text(show):
    markup = "\"></pre></script><img src=x onerror='throw 1'>"
    page = show(one_hazard(f"{markup}.h", KERNEL.replace("3, 0);", f"3, 0); // {markup}"), message=markup))
    assert page.locator("img").count() == 0
    for selector in (".source pre", ".source .place", ".card dl", "#table tbody th"):
        assert markup in page.inner_text(selector)


@pytest.mark.parametrize(("grouping", "rows"), [("function", 2), ("file", 2)])
def test_a_roll_up_can_be_shown(show, grouping, rows):
    assert row_count(show(twin_report(), grouping)) == rows


def test_binary_input_and_missing_rules_are_shown(show):
    assert "k.elf:main+0x14: SFPSTORE" in show(elf_report()).inner_text(".card")
    assert "--gcc-src" in show(without_rules(Report.plain(audit_of({})))).inner_text(".problem")


def test_a_narrow_screen_needs_no_sideways_scrolling(show):
    page = show(twin_report())
    page.set_viewport_size({"width": 420, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
