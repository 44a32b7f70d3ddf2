"""What the ISA pages say about two adjacent SFPU instructions."""

from typing import NamedTuple

from hazard_audit.analysis.effects import SELECTED, Form, lregs_overlap, with_selector
from hazard_audit.isa import operands
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.catalog import catalog, misjudged_reader


class Reading(NamedTuple):
    """`hazard` is None where it depends on something unknown. With `stalls`, the hardware waits by itself."""

    hazard: bool | None
    rule: str = ""
    resource: str | None = None
    stalls: bool = False
    doubt: str = "unresolved-operand"
    verb: str = "use"


ALLOWED = Reading(False)
STALLS = Reading(False, stalls=True)


def is_documented(arch: Arch, producer: Form) -> bool:
    """Whether a page describes what may follow this instruction."""
    return arch != "qsr" and (
        producer.mnemonic in operands.MAD_CLASS or producer.is_shuffle or producer.mnemonic == "SFPSWAP"
    )


def read_pair(arch: Arch, producer: Form, follower: Form, selector: int | None, age: int) -> Reading:
    """For a documented producer, `age` slots earlier. `selector` is the value of LReg7."""
    if follower.mnemonic == "SFPNOP":
        return ALLOWED
    if producer.mnemonic in operands.MAD_CLASS:
        return (_wormhole_mad if arch == "wh" else _blackhole_mad)(producer, follower, selector)
    return (
        after_wormhole_shuffle(producer, with_selector(follower, selector), age)
        if (arch == "wh" and producer.is_shuffle)
        else STALLS
    )


def _wormhole_mad(producer: Form, follower: Form, selector: int | None) -> Reading:
    writes = with_selector(producer, selector).writes
    same, register = lregs_overlap(writes, with_selector(follower, selector).reads)
    if producer.is_indirect and SELECTED in producer.writes:
        return Reading(same, "WH-MAD-IND", register)
    named = tuple(each for each in follower.reads if each != 7 and each is not SELECTED)
    through_selector = follower.is_indirect and not lregs_overlap(writes, named)[0]
    return Reading(same, "WH-MAD-IND-SRC" if through_selector else "WH-MAD", register)


def after_wormhole_shuffle(producer: Form, follower: Form, age: int = 0) -> Reading:
    read, register = lregs_overlap(producer.writes, follower.reads)
    readings = [Reading(read, "WH-SHFT2-RAW", register)]
    if producer.mod == 2:
        overwritten, register = lregs_overlap(follower.writes, (1, 2, 3))
        readings.append(Reading(overwritten, "WH-SHFT2-WAW", register, verb="overwrite"))
    if follower.mnemonic in operands.BARRED_AFTER_SHUFFLE or (
        follower.mnemonic == "SFPSHFT2" and not follower.is_shuffle
    ):
        readings.append(Reading(True, "WH-SHFT2-NEXT"))
    in_reach = (reading for reading in readings if age < (catalog()[reading.rule].gap or 0))
    return max(in_reach, key=lambda reading: (False, None, True).index(reading.hazard), default=ALLOWED)


def _blackhole_mad(producer: Form, follower: Form, selector: int | None) -> Reading:
    writes = with_selector(producer, selector).writes
    reads = with_selector(follower, selector).reads
    dependent, register = lregs_overlap(writes, reads)
    if dependent is False:
        return ALLOWED
    spot = misjudged_reader("bh", follower.mnemonic, follower.mod)
    indirect_write = SELECTED in producer.writes
    mistaken_write = indirect_write and producer.mnemonic == "SFPLUTFP32"
    if not spot and (SELECTED in follower.reads or not mistaken_write):
        return STALLS
    if indirect_write and not mistaken_write and follower.believed:
        return STALLS
    believed_writes = (producer.destination,) if mistaken_write else writes
    detected, _ = lregs_overlap(believed_writes, follower.believed)
    if detected:
        return STALLS
    if mistaken_write:
        return Reading(dependent if detected is False else None, "BH-LUT-IND", register)
    assert spot
    missed, register = lregs_overlap(writes, tuple(each for each in reads if each not in follower.believed))
    if missed is False:
        return STALLS
    if missed and lregs_overlap(writes, follower.doubtful)[0]:
        return Reading(None, spot[0], register, doubt="undocumented")
    return Reading(missed, spot[0], register)
