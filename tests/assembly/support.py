"""Short ways to write assembly and to judge it."""

import functools

from hazard_audit.analysis.engine import Analysis
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN
from hazard_audit.assembly.reader import read_compiled
from hazard_audit.compiler.resolve import resolve_rules
from tests.assembly.toolchain import HERE

BUILT = HERE / "built"
OFFLINE = ("--offline", "--sfpi", "7.69.0")

MAD = "sfpmad L0,L1,L2,L3,0"
READER = "sfpiadd L0,L4,0,4"
MAD_WORD, READER_WORD, NOP_WORD, STORE_WORD = 0x84012300, 0x79000404, 0x8F000000, 0x7200C000
BUFFER = "lui t6,%hi(__instrn_buffer); addi t6,t6,%lo(__instrn_buffer)"
PUSH = "sw a5,0(t6)"


@functools.cache
def rules():
    return resolve_rules(None, sfpi="7.69.0", offline=True).table.arches


def read(content, name="k.s", arch="wh"):
    (unit,) = read_compiled(content.encode() if isinstance(content, str) else content, name, [arch])
    return unit


def findings(unit):
    analysis = Analysis(unit.arch, rules()[unit.arch])
    return [finding for entry in unit.entries for finding in analysis.run(entry).findings]


def listing(body, **functions):
    """`kernel` holds the buffer's address in t6, and ends in a NOP."""
    functions = {"kernel": f"{BUFFER}; {body}; sfpnop; ret"} | functions
    return "".join(f".text\n.type {name}, @function\n{name}:\n{text}\n" for name, text in functions.items())


def outcome(body, arch="wh", **functions):
    """`hazard`, `safe`, or the reason why the verdict is uncertain."""
    found = findings(read(listing(body, **functions), arch=arch))
    if any(finding.verdict == HAZARD for finding in found):
        return "hazard"
    return next((finding.reason_code for finding in found if finding.verdict == UNCERTAIN), "safe")
