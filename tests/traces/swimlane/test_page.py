import pytest

from tests.traces.swimlane.builder import RECORDS, Row, Run, diamond

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def show(run, page, tmp_path):
    def open_report(subject, exit_code=0):
        folder = subject.write(tmp_path / "run") if isinstance(subject, Run) else subject
        assert run("swimlane", "report", folder, "-o", tmp_path / "page.html").exit_code == exit_code
        page.goto((tmp_path / "page.html").as_uri())

    return open_report


def search(page, text):
    page.locator("input").press_sequentially(text)
    page.press("input", "Enter")


def test_a_click_shows_the_task_its_blocks_and_its_dependencies(page, show):
    rows = [Row(0, 2, 0, 100), Row(1, 0, 150, 400), Row(1, 1, 160, 450), Row(2, 2, 500, 600)]
    show(Run(rows, [(0, 1), (1, 7), (7, 2)]))
    page.mouse.click(**page.evaluate("document.querySelector('.timeline').timeline.pointOf(2)"))
    assert "On the observed path, after 1 µs of data-wait" in page.inner_text(".facts")
    assert page.locator(".spans tbody tr").all_inner_texts() == [
        "AIC_0\tk1\t3\t8\t5 µs\t2.8\t8.1",
        "AIC_1\tk1\t3.2\t9\t5.8 µs\t3\t9.1",
    ]
    assert page.inner_text(".sources button") == "k0(t0)"
    page.click(".targets button")
    assert page.inner_text(".facts h3") == "untimed(t7)"
    assert page.inner_text(".targets button") == "k2(t2)"


def test_the_verdict_comes_first_and_both_paths_can_be_walked(page, show):
    show(diamond())
    assert page.locator("h2").first.inner_text().startswith("run: ")
    for mark, first in (("Observed critical path", "k4(t4)"), ("Static critical path", "k0(t0)")):
        page.select_option("select", label=mark)
        page.click("[data-action=next]")
        assert (page.inner_text(".matches"), page.inner_text(".facts h3")) == ("1 of 3", first)


def test_search_by_an_id_past_a_double_and_names_stay_text(page, show):
    task = 1 << 62 | 1
    show(Run([Row(task - 1, 0, 0, 50), Row(task, 1, 0, 50)], names={task % 100: HOSTILE}))
    search(page, str(task))
    assert (page.inner_text(".matches"), page.inner_text(".facts h3")) == ("1 of 1", f"{HOSTILE}(g0t1)")
    assert page.locator("img").count() == 0


def test_a_hazard_and_an_unreadable_rank_are_on_the_page(page, show, tmp_path):
    Run([Row(0, 0, 0, 100), Row(1, 1, 50, 200)], [(0, 1)]).write(tmp_path / "tree" / "rank0")
    (diamond().write(tmp_path / "tree" / "rank1") / RECORDS).write_text("{")
    show(tmp_path / "tree", exit_code=2)
    page.select_option("select", label="Hazards")
    page.click("[data-action=next]")
    assert "Hazard: started 1 µs before k0(t0) ended" in page.inner_text(".facts")
    assert "cut off" in page.locator("li").first.inner_text()
