import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corpora.ascend.synthetic import WRITERS, Schedule, vector_add
from tests.traces.ascend.builders import hole, loop


@pytest.fixture
def cause(analyse):
    """Of the bubble that `hole` leaves."""

    def of_hole(*schedules, **how):
        cores = analyse(*schedules, **how)["cores"]
        (bubble,) = [each for core in cores for each in core["bubbles"] if each["start_tick"] == 1000]
        return bubble["subtype"], bubble["evidence"], bubble["producer"]

    return of_hole


@pytest.mark.parametrize(("ticks", "tier"), [(1, "A"), (2, "B"), (30, "B"), (31, "C"), (500, "C"), (501, "D")])
def test_a_limit_belongs_to_the_lower_tier(analyse, ticks, tier):
    assert [bubble["tier"] for bubble in analyse(hole(ticks))["cores"][0]["bubbles"]] == [tier]


def test_waiting_is_not_work_and_overlapping_work_counts_once(analyse):
    schedule = hole(412).run("VECTOR", "VADD", 910, 920).wait("MTE2", "VECTOR", 985, 1412)
    (core,) = analyse(schedule)["cores"]
    assert (core["span_ticks"], core["busy_ticks"]) == (612, 200)


def test_a_flag_outranks_coverage(cause):
    schedule = hole(400).run("SCALAR", "ADD", 1000, 1400).wait("MTE3", "VECTOR", 1000, 1400)
    assert cause(schedule) == ("D_MTE3_WAIT", "explicit", "MTE3")


@pytest.mark.parametrize("dialect", WRITERS)
def test_of_several_waits_the_last_to_end_wins(cause, dialect):
    schedule = hole(400).wait("MTE2", "VECTOR", 1000, 1200).wait("MTE3", "VECTOR", 1200, 1398)
    assert cause(schedule, dialect=dialect) == ("D_MTE3_WAIT", "explicit", "MTE3")


@pytest.mark.parametrize("dialect", ["msopgen", "npusim", "msprof merged"])
def test_a_wait_whose_flag_was_long_set_is_not_blamed(cause, dialect):
    def with_set_at(tick):
        schedule = hole(400).run("SCALAR", "ADD", 1000, 1399).wait("MTE2", "VECTOR", 1399, 1400, released=tick)
        return cause(schedule, dialect=dialect)

    assert with_set_at(950) == ("SC_COMPUTE_BLOCK", "inferred", "SCALAR")
    assert with_set_at(1398) == ("D_MTE2_WAIT", "explicit", "MTE2")


def test_a_wait_that_ends_as_the_bubble_begins_is_not_blamed(cause):
    assert cause(hole(900).wait("MTE2", "VECTOR", 950, 1003)) == ("S_DRAIN", "inferred", None)


def test_the_highest_coverage_wins_and_a_jump_does_not_outrank_it(cause):
    schedule = (
        hole(100).run("SCALAR", "ADD", 1000, 1040).run("MTE2", "MOV", 1000, 1090).run("FLOWCTRL", "JUMP", 1001, 1002)
    )
    assert cause(schedule) == ("D_MTE2_IMPLICIT", "inferred", "MTE2")


@pytest.mark.parametrize(("ticks", "subtype"), [(100, "SC_COMPUTE_BLOCK"), (900, "D_MTE2_IMPLICIT")])
def test_ties_depend_on_the_tier(cause, ticks, subtype):
    assert (
        cause(hole(ticks).run("SCALAR", "ADD", 900, 1000 + ticks).run("MTE2", "MOV", 900, 1000 + ticks))[0] == subtype
    )


def test_overlapping_instructions_do_not_inflate_coverage(cause):
    schedule = hole(1000)
    for _ in range(5):
        schedule.run("MTE2", "MOV", 1000, 1200)
    assert cause(schedule) == ("UNATTRIBUTED", "inferred", None)


def test_mte1_stays_visible_and_gets_its_own_advice(analyse):
    report = analyse(hole(900, "CUBE").wait("MTE1", "CUBE", 1000, 1900))
    (core,) = report["cores"]
    assert (core["main_pipe"], core["bubbles"][0]["subtype"], core["bubbles"][0]["producer"]) == (
        "CUBE",
        "D_MTE2_WAIT",
        "MTE1",
    )
    assert "L0A and L0B" in report["action"]


def test_a_wait_on_the_scalar_pipe_is_split_by_what_it_did(cause):
    for mnemonic, subtype in (("LD_XD", "SC_LDST_BLOCK"), ("MUL", "SC_COMPUTE_BLOCK")):
        schedule = hole(900).run("SCALAR", mnemonic, 1000, 1890).wait("SCALAR", "VECTOR", 1000, 1900)
        assert cause(schedule)[:2] == (subtype, "explicit")


def test_a_load_that_waited_for_the_cube_is_a_cube_wait(cause):
    def with_load_from(tick):
        vector = hole(2000).run("MTE2", "WAIT_INTRA_BLOCK", 1000, tick).run("MTE2", "MOV", tick, 2998)
        return cause(vector.wait("MTE2", "VECTOR", 1000, 3000), Schedule(0, "AIC").run("CUBE", "MMAD", 990, tick))

    assert with_load_from(2700) == ("CV_CUBE_WAIT", "explicit", "CUBE")
    assert with_load_from(1300) == ("D_MTE2_WAIT", "explicit", "MTE2")


def test_edge_bubbles_still_name_what_covers_them(analyse):
    first, *_, last = analyse(vector_add(1))["cores"][0]["bubbles"]
    assert (first["subtype"], first["producer"], first["evidence"]) == ("S_COLD_START", "MTE2", "explicit")
    assert (last["subtype"], last["producer"], last["evidence"]) == ("S_TAIL_DRAIN", "MTE3", "inferred")


def test_a_kernel_without_compute_reports_its_dma_pipes(analyse):
    report = analyse(Schedule().run("MTE2", "MOV", 100, 700).run("MTE3", "MOV", 700, 1100))
    assert report["verdict"].startswith("no compute; the DMA pipes are busy for MTE2 60.0%, MTE3 40.0%")
    assert "taking turns" in report["action"]


def test_tiles_follow_the_outer_loop(analyse):
    schedule = loop(tiles=5)
    for begin in range(1400, 6400, 1000):
        for step in range(8):
            schedule.run("VECTOR", "VMUL", begin + 10 * step, begin + 10 * step + 10, 0x24)
    for step in range(7):
        schedule.run("VECTOR", "VDUP", 100 + 20 * step, 120 + 20 * step, 0x8)
    tiles = analyse(schedule)["cores"][0]["tiles"]
    assert (tiles["count"], tiles["period_ticks"]) == (5, 1000)
    assert analyse(loop(tiles=2))["cores"][0]["tiles"] is None


def test_the_loop_inside_one_vector_function_is_not_tiles(analyse):
    schedule = loop(tiles=6).run("PUSHQ", "VF", 1390, 6810)
    (core,) = analyse(schedule, dialect="msopgen")["cores"]
    assert (core["tiles"], core["busy_ticks"]) == (None, 2400)


def test_overlap_is_measured_per_tile(analyse):
    overlap = analyse(loop(tiles=4, load=(0, 600)))["cores"][0]["load_overlap"]
    assert overlap == {"ratio": 0.25, "per_tile": [0.25] * 4}


def uneven_loop():
    schedule = Schedule()
    for tile, length in enumerate((200, 700, 400, 900, 300, 600)):
        schedule.run("VECTOR", "VADD", 1000 * tile, 1000 * tile + length, 0x20)
    return schedule


@pytest.mark.parametrize(
    ("schedule", "patterns"),
    [
        (loop(), ["periodic"]),
        (uneven_loop(), ["sporadic"]),
        (loop(period=500).run("SCALAR", "LD", 500, 1000), ["periodic", "cold_start_dominant"]),
        (loop().run("MTE3", "MOV", 6800, 9000), ["periodic", "tail_dominant"]),
        (loop(tiles=3).run("MTE3", "MOV", 3800, 9000), ["periodic"]),
        (loop(compute=(0, 1000)), []),
    ],
)
def test_patterns(analyse, schedule, patterns):
    assert analyse(schedule)["cores"][0]["patterns"] == patterns


_PIPES = ["VECTOR", "VECTOR", "CUBE", "MTE2", "MTE3", "SCALAR", "FLOWCTRL"]
_instructions = st.tuples(
    st.sampled_from(_PIPES),
    st.sampled_from(["VADD", "VADD", "BAR", "WAIT_FLAG", "WAIT_FLAG_DEV", "JUMP", "LD"]),
    st.integers(0, 3000),
    st.integers(0, 700),
    st.integers(0, 2),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(_instructions, min_size=1, max_size=25))
def test_bubbles_are_exactly_the_ticks_without_main_pipe_work(analyse, instructions):
    schedule = Schedule()
    for pipe, name, start, length, address in instructions:
        schedule.run(pipe, name, start, start + length, address)
    (core,) = analyse(schedule, dialect="msopgen")["cores"]
    work = [each for each in schedule.instructions if each.pipe == core["main_pipe"] and each.name[0] not in "BW"]
    busy = {tick for each in work for tick in range(each.start, each.end)}
    span = range(min(each.start for each in schedule.instructions), max(each.end for each in schedule.instructions))
    idle = [tick for bubble in core["bubbles"] for tick in range(bubble["start_tick"], bubble["end_tick"])]
    assert idle == [tick for tick in span if tick not in busy]
    assert core["busy_ticks"] + len(idle) == core["span_ticks"]
