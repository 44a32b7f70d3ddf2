"""The pipes of an Ascend subcore, and what an instruction's mnemonic says about it."""

import re
from enum import IntEnum


class Pipe(IntEnum):
    """In display order. `OTHER` is a pipe that the trace does not name, or that we do not know."""

    OTHER = 0
    SCALAR = 1
    SCALARLDST = 2
    FLOWCTRL = 3
    MTE2 = 4
    MTE1 = 5
    PUSHQ = 6
    VECTOR = 7
    CUBE = 8
    FIXP = 9
    MTE3 = 10
    ALL = 11
    ICACHE = 12


class Role(IntEnum):
    """Only `WORK` makes a pipe busy. The last four exist only while a trace is being read."""

    WORK = 0
    SET = 1
    WAIT = 2
    BARRIER = 3
    MISS = 4
    FLOW_START = 5
    FLOW_END = 6
    CLOSE = 7
    IGNORED = 8


class Scope(IntEnum):
    """Who is at the other end of a flag."""

    SUBCORE = 0
    CORE = 1
    CHIP = 2


COMPUTE = (Pipe.CUBE, Pipe.VECTOR)
DMA = (Pipe.MTE2, Pipe.MTE1, Pipe.FIXP, Pipe.MTE3)

_SPELLINGS = {
    **{pipe.name: pipe for pipe in Pipe if pipe is not Pipe.OTHER},
    "SCALAR_LDST": Pipe.SCALARLDST,
    "VEC": Pipe.VECTOR,
    "FIXPIPE": Pipe.FIXP,
    "FIX": Pipe.FIXP,
    "FLOWCONTROL": Pipe.FLOWCTRL,
    "FC": Pipe.FLOWCTRL,
    "Q": Pipe.PUSHQ,
    "CACHEMISS": Pipe.ICACHE,
    "ICACHELOAD": Pipe.ICACHE,
    "ICACHE_EVENTS": Pipe.ICACHE,
}
_VECTOR_LANE = re.compile(r"RVEC(EX|LD|ST|SU|LP)|(SIMT_(INSTR_)?)?WARP_?\d*")
# By prefix, first match wins.
_SYNC = (
    ("WAIT_FLAG_DEV", Role.WAIT, Scope.CHIP),
    ("SET_CROSS_CORE", Role.SET, Scope.CHIP),
    ("WAIT_INTRA_BLOCK", Role.WAIT, Scope.CORE),
    ("SET_INTRA_BLOCK", Role.SET, Scope.CORE),
    (("WAIT_FLAG", "WAIT_EVENT", "GET_BUF"), Role.WAIT, Scope.SUBCORE),
    (("SET_FLAG", "SET_EVENT", "RLS_BUF"), Role.SET, Scope.SUBCORE),
    (("BAR", "PIPEBARRIER", "PIPE_BARRIER"), Role.BARRIER, Scope.SUBCORE),
)

DRAINING = re.compile(r"VNCHWCONV")
JUMP = re.compile(r"JUMP|CALL|RET")
MASK_SETUP = re.compile(r"MOVEMASK")
"""Runs on the vector pipe at the start of every kernel, even one that computes nothing there."""
REGISTER_SETUP = re.compile(r"MOV_SPR|SET_")
"""Runs on a DMA pipe but copies nothing."""
VECTOR_FUNCTION = re.compile(r"(VF|VFI|VF_SIMT)$")


def pipe_named(name: str) -> Pipe:
    name = name.strip().upper()
    return Pipe.VECTOR if _VECTOR_LANE.fullmatch(name) else _SPELLINGS.get(name, Pipe.OTHER)


def side_named(subcore: str) -> Pipe | None:
    """The compute pipe that a subcore is built around, if its name says so."""
    if re.search("cubecore|AIC", subcore):
        return Pipe.CUBE
    return Pipe.VECTOR if re.search("veccore|AIV", subcore) else None


def role_of(mnemonic: str) -> tuple[Role, Scope]:
    upper = mnemonic.upper()
    return next(((role, scope) for start, role, scope in _SYNC if upper.startswith(start)), (Role.WORK, Scope.SUBCORE))
