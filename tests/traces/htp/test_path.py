import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.htp import synthetic
from hazard_audit.traces.htp.analyse.path import critical_path
from hazard_audit.traces.htp.conditions import Conditions
from hazard_audit.traces.htp.model import Op, OpGraph
from tests.traces.htp.samples import DEMO, summary, toml, trace_with_views

TABLE = """name,cycles,unit,inputs
load,100,dma,
activation prep,300,hvx,load
weight prep,500,hvx,
conv,200,hmx,activation prep; weight prep
store,80,dma,conv
"""


def test_the_path_the_resource_floor_and_the_schedule(htp):
    path = htp("path", DEMO / "graph.toml")
    assert [step["name"] for step in path["steps"]] == ["weight prep", "conv", "store"]
    assert (path["dependency_critical_path"], path["resource_floor"], path["greedy_schedule"]) == (780, 800, 1080)


@pytest.mark.parametrize("total_row", ["", "Total,1180,,\n"])
def test_a_table_with_a_second_vector_thread(htp, write, total_row):
    path = htp("path", write("g.csv", TABLE + total_row), "--scenario", "threads=2")
    assert (path["dependency_critical_path"], path["resource_floor"], path["greedy_schedule"]) == (780, 400, 780)


@pytest.mark.parametrize("writer", [synthetic.qhas, synthetic.op_trace, lambda ops: synthetic.op_trace(ops, 0)])
def test_measured_ops_weigh_their_cycles_even_when_hidden(htp, write, writer):
    ops = [
        synthetic.Op(0, 600, "hvx", 512, "unrelated"),
        synthetic.Op(0, 500, "hvx", 513, "hidden", inputs=(99,)),
        synthetic.Op(500, 200, "hmx", name="conv", inputs=(1, 98)),
    ]
    path = htp("path", write("run.json", writer(ops)))
    assert [(step["id"], step["name"], step["finish"]) for step in path["steps"]] == [
        ("0x1001", "hidden", 500),
        ("0x1002", "conv", 700),
    ]


def test_an_input_that_names_no_op_is_ignored_aloud(run, write):
    result = run("htp", "path", write("g.json", {"op": [{"name": "a", "cycles": 5, "inputs": ["lod"]}]}))
    assert (result.exit_code, "name no op and are ignored: lod" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": ["c"], "b": ["a"], "c": ["b"], "after": ["c"]}, "a -> b -> c -> a"),
        ({"a": [], "b": ["a", "b"]}, "b -> b"),
    ],
)
def test_a_cycle_is_rejected_by_name(error, write, inputs, message):
    ops = [{"name": name, "cycles": 1, "inputs": sources} for name, sources in inputs.items()]
    assert error("path", write("g.toml", toml("op", ops))).endswith(f"g.toml: the ops form a cycle: {message}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (summary(9), "needs every op instance"),
        (TABLE + "load,1,,\n", "two ops are named 'load'"),
        (TABLE + "late,-1,,\n", "line 7: cycles '-1' is not a count"),
        ("name,cycles\na,1\n", "no header row with the columns name, cycles, inputs"),
        ({"nodes": []}, "not an op graph"),
        ("hello", "not a QHAS summary"),
    ],
)
def test_what_is_not_a_graph_is_named(error, write, content, message):
    assert message in error("path", write("g", content))


@given(
    st.lists(st.tuples(st.integers(0, 9), st.sets(st.integers(0, 9)), st.sampled_from("ab")), min_size=1, max_size=10)
)
def test_the_path_is_the_longest_and_no_schedule_beats_the_bounds(rows):
    ops = {
        str(n): Op(str(n), cycles, tuple(str(source) for source in inputs if source < n), unit)
        for n, (cycles, inputs, unit) in enumerate(rows)
    }

    def longest(key):
        return ops[key].cycles_used + max(map(longest, ops[key].inputs), default=0)

    path = critical_path(OpGraph("g", Conditions(), ops, {"a": 2}))
    assert path.length == max(map(longest, ops)) == sum(step.cycles_used for step in path.steps)
    assert path.greedy_schedule >= max(path.length, path.resource_floor)
    assert all(path.starts[key] >= path.starts[s] + ops[s].cycles_used for key, op in ops.items() for s in op.inputs)


@pytest.mark.parametrize("minor", [0, 1])
def test_views_join_a_chain_at_no_cost_through_any_number_of_hops(htp, write, minor):
    path = htp("path", write("t.json", trace_with_views(minor)))
    assert [(step["name"], step["finish"]) for step in path["steps"]] == [
        ("load", 300),
        ("slice", 300),
        ("reshape", 300),
        ("conv", 800),
    ]


def test_a_summary_takes_its_views_from_the_op_trace_beside_it(htp, write):
    document = synthetic.qhas([synthetic.Op(0, 300, "dma"), synthetic.Op(320, 500, "hmx", inputs=(2,))])
    document["data"]["htp_op_instances"]["data"][1]["op_id"] = "0x1004"
    folder = write("q.json", document).parent
    assert htp("path", folder)["dependency_critical_path"] == 500
    write("t.json", trace_with_views())
    assert htp("path", folder)["dependency_critical_path"] == 800
