"""What the benchmarks on a real tree share: the rules, the parse that they are set against, git and an edit."""

import re
import subprocess
from pathlib import Path

RULES = ("--offline", "--sfpi", "7.69.0")
SOURCE_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".inl", ".inc", ".ipp", ".tpp")
FIRST_INSTRUCTION = re.compile(r"^ +TTI_\w+\(", re.MULTILINE)
BARE_PARSE = f"""
import pathlib, tree_sitter, tree_sitter_cpp
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))
for path in pathlib.Path().rglob("*"):
    if path.name.endswith({SOURCE_SUFFIXES!r}) and "tests" not in path.parts:
        parser.parse(path.read_bytes())
"""


def git(tree: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", "-C", tree, *identity, *arguments], check=True, capture_output=True)


def commit_as_base(tree: Path) -> None:
    for command in (["init"], ["add", "--all"], ["commit", "--message=base"]):
        git(tree, *command)


def edited(text: str, number: int, lines: int = 1) -> str:
    """With one more instruction before the file's first, and so many more lines."""
    first = FIRST_INSTRUCTION.search(text)
    assert first
    instruction = f"TTI_SFPLOADI(7, 0, {number});" if "TTI_SFP" in text else f"TTI_SETDMAREG(0, {number}, 0, 126);"
    return text[: first.start()] + f"    {instruction}" + "\n" * lines + text[first.start() :]
