"""The time from an edit to its diagnostics, as a ratio to a bare tree-sitter parse of the tree in the same run.

python benchmarks/editor.py [TREE]       # ttnn 0.81.1 by default, downloaded on first use
python benchmarks/editor.py --sample 40  # so many of its files with instructions, drawn with a fixed seed

The real server runs in a subprocess. Every edit changes an instruction, and makes a text that it has not seen.
Every other edit also adds a line, which moves all the functions below it.
"""

import argparse
import asyncio
import random
import statistics
import sys
import time
from pathlib import Path

from lsprotocol import types as lsp
from measure import check, hazard_audit, measure
from pygls.lsp.client import LanguageClient
from tree import BARE_PARSE, FIRST_INSTRUCTION, RULES, edited

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from corpora.real_trees import fetch

FILES = (
    "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/llk_sfpu/ckernel_sfpu_exp.h",
    "tt_metal/hw/ckernels/blackhole/metal/llk_api/llk_sfpu/ckernel_sfpu_exp.h",
    "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/llk_sfpu/ckernel_sfpu_reshuffle_rows.h",
    "tt_metal/tt-llk/tt_llk_wormhole_b0/llk_lib/llk_math_matmul.h",
)
TYPING_SECONDS = 0.25  # between one answer and the next edit
Timings = tuple[float, dict[str, list[float]]]


async def session(tree: Path, file: Path, edits: int) -> Timings:
    """The seconds that opening the file takes, and each edit by its kind."""
    client, uri, text = LanguageClient("benchmark", "1"), file.as_uri(), file.read_text(encoding="utf-8")
    published: asyncio.Queue[lsp.PublishDiagnosticsParams] = asyncio.Queue()
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    for method in (lsp.WINDOW_SHOW_MESSAGE, lsp.WINDOW_LOG_MESSAGE):
        client.feature(method)(lambda _: None)
    await client.start_io(*map(str, hazard_audit("lsp", *RULES)), cwd=tree)
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    seconds = []
    for version in range(edits + 1):
        started = time.perf_counter()
        if version:
            document = lsp.VersionedTextDocumentIdentifier(version=version, uri=uri)
            change = lsp.TextDocumentContentChangeWholeDocument(edited(text, version, (version + 1) // 2))
            client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        else:
            client.text_document_did_open(lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "cpp", 0, text)))
        while (answer := await asyncio.wait_for(published.get(), 600)).version != version:
            pass
        seconds.append(time.perf_counter() - started)
        if notices := [each.message for each in answer.diagnostics if not each.code]:
            raise SystemExit(f"{file}: {notices[0]}")
        await asyncio.sleep(TYPING_SECONDS)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds[0], {"within a line": seconds[2::2], "that adds a line": seconds[1::2]}


def edit_ratios(tree: Path, name: str, edits: int) -> dict[str, float]:
    """The median for each kind. A shared machine's speed drifts, so the parse is timed before and after."""
    before = measure([sys.executable, "-c", BARE_PARSE], cwd=tree).wall_seconds
    opening, kinds = asyncio.run(session(tree, tree / name, edits))
    parse = (before + measure([sys.executable, "-c", BARE_PARSE], cwd=tree).wall_seconds) / 2
    print(f"{name}\nbare parse: {parse:.2f} s; opening: {opening:.2f} s")
    for kind, seconds in kinds.items():
        print(f"an edit {kind}: {statistics.median(seconds):.2f} s median, {max(seconds):.2f} s at most")
    return {kind: statistics.median(seconds) / parse for kind, seconds in kinds.items()}


def check_edits(ratios: dict[str, float]) -> list[bool]:
    return [check(f"an edit {kind} to its diagnostics", ratio, at_most=0.1) for kind, ratio in ratios.items()]


def sample(tree: Path, count: int) -> list[str]:
    paths = (path for path in sorted(tree.rglob("*.h")) if "wormhole" in str(path) or "blackhole" in str(path))
    issuing = [path for path in paths if FIRST_INSTRUCTION.search(path.read_text(encoding="utf-8"))]
    return [path.relative_to(tree).as_posix() for path in random.Random(0).sample(issuing, count)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, nargs="?")
    parser.add_argument("--edits", type=int, default=14)
    parser.add_argument("--file", action="append", help="within the tree, in place of the usual ones")
    parser.add_argument("--sample", type=int, default=0)
    given = parser.parse_args()
    tree = (given.tree or fetch("ttnn-0.81.1")).resolve()
    names = given.file or sample(tree, given.sample) or FILES
    met = [each for name in names for each in check_edits(edit_ratios(tree, name, given.edits))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
