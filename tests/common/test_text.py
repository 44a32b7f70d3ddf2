import pytest
from markdown_it import MarkdownIt

from hazard_audit.common.text import Bullets, Heading, Table, counted, number, percent, times, to_markdown, to_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(2**63 + 1), "9,223,372,036,854,775,809"),
        (number(254308.5), "254,308.5"),
        (number(1000.0), "1,000"),
        (number(1000.4, 0), "1,000"),
        (number(-0.001), "0"),
        (number(None), "-"),
        (percent(1, 8), "12.5%"),
        (percent(0.5), "50.0%"),
        (percent(0, 0), "-"),
        (times(3789, 3543), "1.07x"),
        (times(1, 0), "-"),
        (counted(1, "task"), "1 task"),
        (counted(1200, "copy", "copies"), "1,200 copies"),
    ],
)
def test_numbers(text, expected):
    assert text == expected


def test_text_aligns_figures_right_and_counts_chinese_as_two_columns():
    table = Table(["op", "cycles", "share"], [["真算", 1200, "5.0%"], ["add", None, "95.0%"]])
    assert to_text([Heading("Ops"), table, Bullets(["one"]), "Done."]).splitlines() == [
        "Ops",
        "---",
        "",
        "  op    cycles  share",
        "  真算   1,200   5.0%",
        "  add        -  95.0%",
        "",
        "- one",
        "",
        "Done.",
    ]


def test_empty_blocks_are_left_out():
    assert to_text(["a", Table(["x"], []), Bullets([]), "", "b"]) == "a\n\nb\n"


def every_block(text):
    return [Heading(text), text, Bullets([text]), Table([text], [[text]])]


@pytest.mark.parametrize("name", ["\x1b[2Jx", "a\n::error::x", "::error::x", "  ::stop-commands::x"])
def test_users_text_cannot_drive_a_terminal_or_a_ci_runner(name):
    text = to_text(every_block(name))
    assert "\x1b" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


@pytest.mark.parametrize("name", ["q::*InputSlice*", "a|b", "<img src=x>", "[x](y)", "- item", "1. item", "# title"])
def test_users_text_stays_text_in_markdown(name):
    tokens = MarkdownIt().enable("table").parse(to_markdown(every_block(name)))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert [[(child.type, child.content) for child in children] for children in inline] == [[("text", name)]] * 5
