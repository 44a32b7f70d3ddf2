import click
import pytest
from click.testing import CliRunner

from hazard_audit.cli.trace_options import format_and_output


@click.command()
@format_and_output("text", "md", "json", "html")
def show(form, output):
    click.echo(form)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "text"),
        (["-o", "-"], "text"),
        (["-o", "page.html"], "html"),
        (["-o", "PAGE.HTML"], "html"),
        (["-o", "a.b.json"], "json"),
        (["-o", "notes.md"], "md"),
        (["-o", "notes.txt"], "text"),
        (["-o", "page.html", "--format", "json"], "json"),
        (["--format", "text", "-o", "page.html"], "text"),
    ],
)
def test_the_suffix_picks_the_format_unless_one_is_given(arguments, expected):
    assert CliRunner().invoke(show, arguments).output == f"{expected}\n"
