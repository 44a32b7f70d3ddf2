"""Waits and replay lengths in random kernels agree with running them for every input.

Set KERNEL_SEEDS to a larger number for a longer run.
"""

import os
from collections import Counter
from dataclasses import dataclass

from hazard_audit.analysis.findings import HAZARD
from tests.analysis.random_kernels import Function, Kernel, render_block, run_block, value_of
from tests.kernels.expectations import audit_text

SEEDS = range(int(os.environ.get("KERNEL_SEEDS", "80")))
TEXT = {
    "fill": "TT_SETDMAREG(0, 1, 0, 2 * ({0}));",
    "load": "TT_LOADREG({0}, 0x100);",
    "write": "TT_WRCFG({0}, 0, SCRATCH_SEC0_val_ADDR32);",
    "release": "TTI_SETRWC(1, 0, 0, 0, 0, 0);",
    "move": "TTI_MOVD2A(0, 0, 3, 0, 0);",
    "semaphore": "TTI_SEMWAIT(p_stall::STALL_PACK, 2, p_stall::STALL_ON_ZERO);",
    "nop": "TTI_NOP;",
    "wait": "TTI_STALLWAIT({0}, {1});",
}
WEIGHTS = (3, 2, 4, 2, 3, 2, 1, 6)
BLOCKED_BY = {"fill": "THCON", "load": "THCON", "write": "CFG", "release": "MATH", "move": "MATH", "semaphore": "SYNC"}
# For each kind of producer: its architectures, its consumer, and the conditions to wait for, in this order.
NEEDS = {
    "fill": (("bh",), "write", ["THCON"]),
    "load": (("wh", "bh"), "write", ["THCON"]),
    "release": (("wh", "bh"), "move", ["MATH", "SRCA_VLD"]),
}


@dataclass
class Word:
    kind: str
    operands: tuple
    line: int = 0

    def render(self, lines):
        operands = self.operands
        if self.kind == "wait":
            blocks, conditions = operands
            names = [f"STALL_{each}" for each in blocks], conditions
            operands = [" | ".join(f"p_stall::{each}" for each in listed) for listed in names]
        lines.append(TEXT[self.kind].format(*operands))
        self.line = len(lines)

    def run(self, names, thread):
        operands = self.operands if self.kind == "wait" else value_of(self.operands[0], names)
        thread.issued.append((self.line, self.kind, operands))


class WaitingKernel(Kernel):
    def statement(self, counters, registers, depth, calls_left):
        self.replays = False
        return super().statement(counters, registers, depth, calls_left)

    def record(self, *_, **__):
        return Word("nop", ("0",))

    def mop(self, registers):
        return self.issue(registers)

    def issue(self, registers):
        kind, pick = self.random.choices(list(TEXT), WEIGHTS)[0], self.random.sample
        if kind == "wait":
            return Word(kind, (pick(["CFG", "MATH", "SYNC", "PACK"], 2), pick(["THCON", "MATH", "SRCA_VLD"], 2)))
        return Word(kind, (self.random.choice(["0", "1", *registers]),))


def overtaker(arch, stream, at):
    """The line of the first consumer that no completed wait separates from the instruction at `at`."""
    _, kind, *register = stream[at]
    arches, consumer, needed = NEEDS.get(kind, ((), "", []))
    blocks, conditions = (), ()
    for line, later, *operands in stream[at + 1 :] if arch in arches else ():
        if later == "wait" or BLOCKED_BY.get(later) in blocks or (later, arch) == ("semaphore", "bh"):
            while needed and needed[0] in conditions:
                needed = needed[1:]
        if later in ("wait", "semaphore") or BLOCKED_BY.get(later) in blocks:
            blocks, conditions = operands[0] if later == "wait" else ((), ())
        if not needed:
            break
        if later == consumer and (later == "move" or operands == register):
            return line
    return None


def test_waits_agree_with_the_issued_stream(tmp_path):
    counts = Counter()
    for seed in SEEDS:
        kernel = WaitingKernel(seed)
        pairs = {
            (arch, stream[at][0], consumer)
            for stream in kernel.streams()
            for arch in ("wh", "bh")
            for at in range(len(stream))
            if (consumer := overtaker(arch, stream, at))
        }
        unused = kernel.unused_lines()
        findings = [each for each in audit_text(kernel.text, tmp_path).findings if each.consumer]
        found = {(each.arch, each.producer.line, each.consumer.line): each for each in findings if each.basis != "none"}
        # Of several producers that one wait would cure, only the last is named.
        missed = {(arch, consumer) for arch, _, consumer in pairs} - {(arch, line) for arch, _, line in found}
        false = [
            key for key, each in found.items() if each.verdict == HAZARD and key not in pairs and key[1] not in unused
        ]
        assert not missed and not false, f"seed {seed}:\n{kernel.text}"
        counts.update(found[key].verdict for key in pairs & found.keys())
    assert counts[HAZARD] > len(SEEDS) / 2


@dataclass
class Load:
    """`load_replay_buf`, which notes its length and what its body issued."""

    length: str
    body: list
    line: int = 0

    def render(self, lines):
        lines.append(f"load_replay_buf(0, {self.length}, [&]")
        self.line = len(lines)
        render_block(self.body, lines)
        lines.append(");")

    def run(self, names, thread):
        thread.issued.clear()
        run_block(self.body, dict(names), thread)
        thread.issued[:] = [(self.line, value_of(self.length, names), len(thread.issued))]


class RecordingKernel(WaitingKernel):
    def issue(self, registers):
        return Word("nop", ("0",))

    def function(self, calls_left):
        if calls_left < 2:
            return super().function(calls_left)
        body = self.block([], ["reg"], 1, 1)
        self.load = Load(self.random.choice(["1", "2", "3", "4", "2 + a", "1 + 2 * b"]), body)
        self.functions.append(Function("load_body", [self.load]))
        return self.functions[-1]


def test_replay_lengths_agree_with_what_the_body_issues(tmp_path):
    counts = Counter()
    for seed in SEEDS:
        kernel = RecordingKernel(seed)
        runs = {each[1:] for stream in kernel.streams() for each in stream if each[0] == kernel.load.line}
        truth = {"REPLAY-LONG" if issued < length else "REPLAY-SHORT" for length, issued in runs if issued != length}
        findings = audit_text(kernel.text, tmp_path, arches=("bh",)).findings
        assert {each.rule for each in findings if each.verdict == HAZARD} == truth, f"seed {seed}:\n{kernel.text}"
        counts.update(truth or ["safe"])
    assert min(counts[each] for each in ("safe", "REPLAY-LONG", "REPLAY-SHORT")) > len(SEEDS) / 40
