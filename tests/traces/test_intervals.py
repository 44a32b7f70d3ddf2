from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.traces.intervals import covered, difference, gaps, intersection, merge, union

ticks = st.integers(-20, 60)
pair_lists = st.lists(st.tuples(ticks, ticks), max_size=8)


def build(pairs, slack=0):
    return union([start for start, _ in pairs], [end for _, end in pairs], slack)


def tick_set(pairs):
    return {tick for start, end in pairs for tick in range(start, end)}


def assert_holds(intervals, expected):
    edges = [edge for pair in intervals.pairs() for edge in pair]
    assert edges == sorted(set(edges))
    assert tick_set(intervals.pairs()) == expected
    assert intervals.length == len(expected)


@given(pair_lists, pair_lists, ticks, ticks)
def test_every_operation_agrees_with_sets_of_ticks(first, second, start, end):
    assert_holds(build(first), tick_set(first))
    assert_holds(merge(build(first), build(second)), tick_set(first) | tick_set(second))
    assert_holds(intersection(build(first), build(second)), tick_set(first) & tick_set(second))
    assert_holds(difference(build(first), build(second)), tick_set(first) - tick_set(second))
    assert_holds(gaps(build(first), start, end), set(range(start, end)) - tick_set(first))
    lengths = covered(build(first), [start for start, _ in second], [end for _, end in second])
    assert lengths.tolist() == [len(tick_set([window]) & tick_set(first)) for window in second]


def test_slack_closes_only_holes_up_to_its_size():
    assert build([(0, 5), (7, 9), (12, 13)], slack=2).pairs() == [(0, 9), (12, 13)]


def test_ticks_past_the_precision_of_a_float_stay_exact():
    base = 2**62
    busy = build([(base, base + 1), (base + 2, base + 3)])
    assert gaps(busy, base, base + 3).pairs() == [(base + 1, base + 2)]
    assert covered(busy, [base + 1], [base + 3]).tolist() == [1]
