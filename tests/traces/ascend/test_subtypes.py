"""Each of the 27 subtypes: a schedule that has it, and a twin that differs in one respect and has not."""

import pytest

from corpora.ascend.synthetic import Schedule
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from tests.traces.ascend.builders import finding, hole, loop, names_in, not_checked


def stores(size):
    schedule = Schedule()
    for begin in range(1000, 5000, 1000):
        schedule.run("VECTOR", "VADD", begin, begin + 400, 0x20)
        schedule.run("MTE3", "MOV_UB_TO_OUT", begin + 400, begin + 1000, 0x30, size=size)
    return schedule


def branchy(jumps):
    schedule = hole(300)
    for index in range(30):
        pipe, name = ("FLOWCTRL", "JUMPCMP") if index < jumps else ("SCALAR", "ADD")
        schedule.run(pipe, name, 1000 + 10 * index, 1010 + 10 * index)
    return schedule


def conflicting(count):
    schedule = Schedule()
    for index in range(40):
        schedule.run("VECTOR", "RV_VADD", 1000 + 10 * index, 1010 + 10 * index, conflicts=2 * (index < count))
    return schedule


def missing(tiles):
    schedule = loop()
    for tile in range(tiles):
        schedule.run("CACHEMISS", "0x5000", 1500 + 1000 * tile, 1501 + 1000 * tile, 0x5000 + 16 * tile)
    return schedule


def sharing_the_bus(ticks):
    schedule = hole(100).run("MTE2", "MOV_OUT_TO_UB", 500, 1000, size=32768)
    for index in range(4):
        schedule.run("MTE2", "MOV_OUT_TO_UB", 1000 + ticks * index, 1000 + ticks * (index + 1), size=32768)
    return schedule.run("MTE3", "MOV_UB_TO_OUT", 1000, 1000 + 4 * ticks, size=131072)


def computing(*ends, start=1000):
    """One core for each end; all stop at tick 5000."""
    return [
        Schedule(core).run("VECTOR", "VADD", end - start, end).run("FLOWCTRL", "END", 4999, 5000)
        for core, end in enumerate(ends)
    ]


def busy_for(*ticks):
    return [Schedule(core).run("VECTOR", "VADD", 5000 - length, 5000) for core, length in enumerate(ticks)]


def at_barrier(name):
    return [hole(900, core=core).run("FLOWCTRL", name, 1000, 1895) for core in range(3)]


def behind_partner(main, name):
    other, subcore = ("VECTOR", "AIV0") if main == "CUBE" else ("CUBE", "AIC")
    return [hole(900, main).run("FLOWCTRL", name, 1000, 1895), Schedule(0, subcore).run(other, "OP", 1000, 1890)]


TWINS = {
    "N_ISSUE_GAP": (hole(30), hole(31)),
    "S_DRAIN": (hole(20, before="VNCHWCONV_B16"), hole(20)),
    "S_BARRIER": (hole(20).run("VECTOR", "BAR", 1010, 1011), hole(20).run("MTE2", "BAR", 1010, 1011)),
    "S_COLD_START": (hole(1).run("SCALAR", "ADD", 100, 102), hole(1).run("SCALAR", "ADD", 900, 902)),
    "S_TAIL_DRAIN": (hole(1).run("MTE3", "MOV", 1000, 1900), hole(1).run("MTE3", "MOV", 1000, 1101)),
    "S_ICACHE_MISS": (hole(90).run("CACHEMISS", "0x80", 1005, 1006), hole(90).run("CACHEMISS", "0x80", 990, 991)),
    "S_FLOWCTRL": (hole(500).run("FLOWCTRL", "JUMP", 1005, 1007), hole(501).run("FLOWCTRL", "JUMP", 1005, 1007)),
    "D_MTE2_WAIT": (hole(400).wait("MTE2", "VECTOR", 990, 1400), hole(400).wait("MTE2", "MTE3", 990, 1400)),
    "D_MTE3_WAIT": (hole(900).wait("MTE3", "VECTOR", 990, 1900), hole(900).wait("VECTOR", "MTE3", 990, 1900)),
    "D_MTE2_IMPLICIT": (hole(100).run("MTE2", "MOV", 1000, 1031), hole(100).run("MTE2", "MOV", 1000, 1030)),
    "D_MTE3_IMPLICIT": (hole(1000).run("MTE3", "MOV", 1000, 1501), hole(1000).run("MTE3", "MOV", 1000, 1500)),
    "D_MTE2_UNDERSIZE": (loop(size=16383), loop(size=16384)),
    "D_MTE3_UNDERSIZE": (stores(16383), stores(16384)),
    "D_NO_OVERLAP": (loop(load=(0, 439)), loop(load=(0, 440))),
    "D_PARTIAL_OVERLAP": (loop(load=(0, 640)), loop(load=(0, 641))),
    "SC_LDST_BLOCK": (hole(100).run("SCALAR", "LD_XD_XN", 1000, 1090), hole(100).run("SCALAR", "MADD", 1000, 1090)),
    "SC_COMPUTE_BLOCK": (hole(100).run("SCALAR", "MADD", 1000, 1090), hole(100).run("SCALAR", "ST_XD", 1000, 1090)),
    "SC_TILING_COMPLEX": (branchy(3), branchy(2)),
    "R_UB_PRESSURE": (conflicting(3), conflicting(2)),
    "R_ICACHE_THRASH": (missing(3), missing(2)),
    "R_BUS_CONTENTION": (sharing_the_bus(600), sharing_the_bus(599)),
    "X_TILING_IMBALANCE": (busy_for(1000, 1301), busy_for(1000, 1300)),
    "X_TAIL_CORE": (computing(4600, 4600, 4199), computing(4600, 4600, 4200)),
    "X_SYNC_BARRIER": (at_barrier("WAIT_FLAG_DEV"), at_barrier("SET_CROSS_CORE")),
    "CV_CUBE_WAIT": (behind_partner("VECTOR", "WAIT_INTRA_BLOCK"), behind_partner("VECTOR", "SET_INTRA_BLOCK")),
    "CV_VECTOR_WAIT": (behind_partner("CUBE", "WAIT_FLAG_DEV"), behind_partner("CUBE", "SET_CROSS_CORE")),
    "CV_HANDOFF": (
        hole(900, "CUBE").wait("FIXP", "CUBE", 990, 1900),
        hole(900, "CUBE").wait("MTE1", "CUBE", 990, 1900),
    ),
}


def test_every_subtype_has_twins():
    assert len(TWINS) == 27
    assert set(TWINS) == {subtype.name for subtype in Subtype} - {"UNATTRIBUTED", "NO_COMPUTE"}
    assert len({Subtype[name].category for name in TWINS}) == 7


@pytest.mark.parametrize("name", TWINS)
def test_fires_and_its_twin_does_not(analyse, name):
    dialect = "npusim" if name == "R_UB_PRESSURE" else "msprof merged"
    fires, twin = (analyse(*(each if isinstance(each, list) else [each]), dialect=dialect) for each in TWINS[name])
    assert name in names_in(fires)
    assert name not in names_in(twin)
    assert name not in not_checked(twin)


def test_small_copies_that_stall_nothing_are_not_undersized(analyse):
    assert not analyse(loop(load=(100, 120), compute=(0, 1000), size=64))["findings"]


def test_many_copies_per_tile_are_undersized_even_without_sizes(analyse):
    def with_copies(count):
        schedule = loop(size=None)
        for begin in range(1000, 7000, 1000):
            for index in range(count - 1):
                schedule.run("MTE2", "MOV_OUT_TO_UB", begin + index, begin + 400)
            schedule.run("MTE2", "MOV_SPR_XN", begin, begin + 5)
        return analyse(schedule)

    assert "21 copies per tile" in finding(with_copies(21), "D_MTE2_UNDERSIZE")["evidence"]
    assert "bytes per copy" in not_checked(with_copies(20))["D_MTE2_UNDERSIZE"]


def test_imbalance_is_graded(analyse):
    assert finding(analyse(*busy_for(1000, 2001)), "X_TILING_IMBALANCE")["severity"] == "severe"
    assert finding(analyse(*busy_for(1000, 2000)), "X_TILING_IMBALANCE")["severity"] == "normal"


def test_a_barrier_is_a_finding_only_when_most_cores_wait_at_once(analyse):
    assert "3 of 3" in finding(analyse(*at_barrier("WAIT_FLAG_DEV")), "X_SYNC_BARRIER")["evidence"]
    alone = analyse(at_barrier("WAIT_FLAG_DEV")[0], *at_barrier("NOP")[1:])
    assert not alone["findings"]
    assert "Cube/vector waits" in not_checked(alone)


def test_what_the_dialect_lacks_is_not_checked(analyse):
    gaps = not_checked(analyse(loop(), dialect="msopgen"))
    assert {"D_MTE2_UNDERSIZE", "R_ICACHE_THRASH", "R_UB_PRESSURE", "Explicit waits"} <= set(gaps)
    assert "ResourceConflictRatio.csv" in gaps["R_UB_PRESSURE"]
