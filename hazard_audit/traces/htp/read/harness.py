"""PCYCLE logs in the format of the bare-metal harness of zzh-www/qcom_htp.

Only the named value of each marked line is read: the lines also quote fixed reference figures. Stage tags are matched
by their ASCII half, so a log saved in another encoding reads the same.
"""

import re

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.model import MIXED, PURE_HMX, HarnessRun

_N = r"([0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?![0-9])"
_REP = re.compile(r"\w_solve +rc=(\w+)")
_BREAKDOWN = "QNN-ALIGNED breakdown"
_STAGE = re.compile(r"\[[^\[\]]{1,12}-(MAC|wt|bias|act|alg|IO)\]")
_STAGE_CYCLES = re.compile(rf"cyc(?:\(cycles_used\))? ?= ?{_N}")
_RAW_STATS = re.compile(r"raw stats\[0\.\.11\]:([-0-9, ]*)")
_CLOCK = re.compile(rf"clock self-check wall/us ?= ?{_N} ?/ ?{_N}")
_BREAKDOWN_VALUES = {
    "graph_wall": re.compile(rf"graph-wall \([^()]*\) ?= ?{_N}"),
    "calls": re.compile(rf"graph-wall \(.*N_conv={_N}"),
    "per_call": re.compile(rf"-MAC\].*per-call occupancy={_N}"),
    "bulk_ddr": re.compile(rf"-IO\].*bulk DDR[^=]*={_N}"),
    "spin": re.compile(rf"\[waste\][^=]*cyc={_N}"),
    "slowest_producer": re.compile(rf"\[waste\].*\(lmax\)={_N}"),
}
_ENDS_IN_VALUE = re.compile(r"(_solve +rc=.*\bwall|\[waste\][^=\n]*cyc)=[0-9,]*\Z")
_LONGEST_LINE = 1000


def is_harness_log(text: str) -> bool:
    return bool(_REP.search(text) or _RAW_STATS.search(text)) or _BREAKDOWN in text


def read_harness_log(text: str, name: object, build: str | None) -> list[HarnessRun]:
    """Each invocation in the log. Without `build`, the raw stats slots that depend on the build are left unread."""
    if _ENDS_IN_VALUE.search(text[-_LONGEST_LINE:]):
        raise UserError(f"{name}: the log is cut off in the middle of a line")
    parser = _Parser(name, build)
    for number, line in enumerate(text.split("\n"), 1):
        parser.read(number, " ".join(line[:_LONGEST_LINE].split()))
    parser.finish()
    if not parser.runs:
        raise UserError(f"{name}: the bare-metal log holds no measurement")
    return parser.runs


def _integer(text: str) -> int:
    return int(text.replace(",", ""))


class _Parser:
    def __init__(self, name: object, build: str | None) -> None:
        self.runs: list[HarnessRun] = []
        self._name = name
        self._build = build
        self._line = 0
        self._open: HarnessRun | None = None
        self._promised_reps = 0
        self._has_breakdown = False

    def read(self, number: int, line: str) -> None:
        self._line = number
        if found := _REP.search(line):
            self._rep(found[1], line)
        elif found := _RAW_STATS.search(line):
            self._raw_stats([_integer(word) for word in re.findall(_N, found[1])])
        elif _BREAKDOWN in line:
            if self._open and self._open.stages:
                self.finish()
            self._current()
            self._has_breakdown = True
        elif self._open and self._has_breakdown:
            self._breakdown_line(self._open, line)

    def finish(self) -> None:
        # A note that only mentions the breakdown opens a run that stays empty.
        if (run := self._open) and run != HarnessRun(run.line):
            self._complete(run)
            self.runs.append(run)
        self._open, self._promised_reps, self._has_breakdown = None, 0, False

    def _complete(self, run: HarnessRun) -> None:
        where = f"{self._name}: the run at line {run.line} is cut off"
        if run.reps and max(run.reps) < self._promised_reps:
            raise UserError(f"{where} after rep {max(run.reps)} of {self._promised_reps}")
        if self._has_breakdown and (run.spin is None or "MAC" not in run.stages):
            raise UserError(f"{where}: its breakdown lacks the {'[waste]' if run.spin is None else 'MAC'} line")
        if not run.graph_wall:
            raise UserError(f"{where}: it has no graph wall")
        if self._has_breakdown:
            run.consumer = run.stages["MAC"]
            run.feed = sum(run.stages.values()) - run.consumer

    def _current(self) -> HarnessRun:
        if self._open is None:
            self._open = HarnessRun(self._line)
        return self._open

    def _error(self, problem: str) -> UserError:
        return UserError(f"{self._name}: line {self._line}: {problem}")

    def _rep(self, code: str, line: str) -> None:
        if not re.fullmatch("(0x)?0+", code):
            raise self._error(f"the call failed with rc={code}, so its cycles mean nothing")
        values = {key: _integer(value) for key, value in re.findall(rf"\b(P|H|wall|cons)={_N}", line)}
        if "wall" not in values:
            raise self._error("the rep has no wall=; the file may be cut off")
        found = re.search(rf"\brep={_N}/{_N}", line)
        rep, promised = map(_integer, found.groups()) if found else (1, 1)
        if self._open and (self._has_breakdown or rep <= max(self._open.reps, default=0)):
            self.finish()
        run = self._current()
        run.reps[rep] = run.graph_wall = values["wall"]
        run.producers, run.heads, run.consumer = values.get("P"), values.get("H"), values.get("cons")
        self._promised_reps = promised

    def _breakdown_line(self, run: HarnessRun, line: str) -> None:
        for attribute, pattern in _BREAKDOWN_VALUES.items():
            if found := pattern.search(line):
                setattr(run, attribute, _integer(found[1]))
        if found := _CLOCK.search(line):
            run.microseconds = _integer(found[2])
        if (stage := _STAGE.search(line)) and (found := _STAGE_CYCLES.search(line, stage.end())):
            run.stages.setdefault(stage[1], _integer(found[1]))

    def _raw_stats(self, slots: list[int]) -> None:
        if len(slots) < 12:
            raise self._error(f"raw stats has {len(slots)} of its 12 values; the file may be cut off")
        if self._open and self._open.graph_wall not in (None, slots[0]):
            self.finish()
        run = self._current()
        run.graph_wall, run.producers, run.heads, run.consumer = slots[:4]
        run.microseconds = slots[6]
        if not self._has_breakdown and self._build == PURE_HMX:
            run.spin, run.per_call, run.slowest_producer = slots[4], slots[5], slots[11]
        elif not self._has_breakdown and self._build == MIXED:
            run.feed, run.slowest_producer, run.spin = slots[4], slots[8], slots[9] * slots[1]
        self.finish()
