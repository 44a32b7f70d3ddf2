"""Each of the 29 triggers with a twin that does not fire; the bound type, derived metrics and special kernels."""

import pytest

from hazard_audit.traces.ascend.analyse.summary.assessment import TRIGGERS
from hazard_audit.traces.ascend.read.summary import SECTIONS
from tests.traces.ascend.builders import finding, names_in, not_checked, summary

CUBE = {"AIC_CUBE": 0.85, "AIC_MTE2": 0.5}
CUBE_LOADS = {"AIC_CUBE": 0.45, "AIC_MTE2": 0.9}
MIXED = {**CUBE, "AIV0_SIMD": 0.1, "AIV0_MTE2": 0.1}
VECTOR = {"AIV0_SIMD": 0.8, "AIV0_MTE2": 0.4}
LOADS = {"AIV0_SIMD": 0.3, "AIV0_MTE2": 0.65}
SCALAR = {"AIV0_SIMD": 0.2, "AIV0_SCALAR": 0.8}


def path(name, gbps=150, average=100, count=40):
    return {name: {"total_gbps": gbps, "avg_transaction_gbps": average, "transaction_count": count}}


def functions(signals=(), **changes):
    usual = {"rvecsu_overhead_ratio": 0.05, "vf_executions_per_core": 4, "vf_stall_ratio": 0.05, "rvecex_per_vf": 50}
    return summary(VECTOR, simd_vf_metrics=usual | changes | {"pattern_signals": {"rv_vmul": 0, **dict(signals)}})


def instructions(**changes):
    usual = {"RVECEX_count": 500, "ub_traffic_ratio": 0.5, "SIMD_ExecIPC": 1.6, "SIMD_LdStIPC": 0.4}
    return summary(VECTOR, aiv_vector_instructions=usual | changes)


def round_trip(gbps):
    return summary(MIXED, bandwidth=path("AIC_FIXPIPE_L0C_TO_OUT", 100) | path("AIV0_MTE2_OUT_TO_UB", gbps))


# For each trigger: a summary as a function of one figure, a value that fires, and one that does not.
TWINS = {
    "G1": (lambda x: summary(CUBE, cores=x), 8, 9),
    "G2": (lambda x: summary(CUBE, imbalance=x), 1.31, 1.3),
    "G3": (lambda x: summary(CUBE, imbalance=x), 1.1, 1.0),
    "G4": (lambda x: summary({"AIC_CUBE": x, "AIC_SCALAR": 0.4}, {"all": 0.02}), 0.09, 0.1),
    "C1": (lambda x: summary(MIXED, {"AIC_CUBE": x}), 0, 0.01),
    "C2": (lambda x: summary(CUBE, {"AIC_MTE1": x}), 0.29, 0.3),
    "C3": (lambda x: summary(CUBE_LOADS, {"AIC_MTE2": x}), 0.29, 0.3),
    "C4": (lambda x: summary(CUBE_LOADS, bandwidth=path("AIC_MTE2_OUT_TO_L1", x)), 137, 138),
    "C5": (lambda x: summary(CUBE_LOADS, {"AIC_MTE2": x}), 0.6, 0.61),
    "C6": (lambda x: summary({"AIC_CUBE": 0.6, "AIC_MTE2": x}), 0.7, 0.5),
    "C7": (lambda x: summary({**CUBE, "AIC_FIXP": x}, {"AIC_FIXP": 0.1}), 0.21, 0.2),
    "C8": (round_trip, 95, 300),
    "C9": (lambda x: summary(CUBE, cache={"dcache_refill_count": x}), 1, 0),
    "C10": (lambda x: summary(CUBE, cache={"icache_refill_ticks": x}), 1, 0),
    "C11": (lambda x: summary({"AIC_CUBE": x, "AIC_SCALAR": 0.8}), 0.4, 0.39),
    "A1": (lambda x: instructions(ub_traffic_ratio=x), 1.0, 0.99),
    "A2": (lambda x: instructions(SIMD_ExecIPC=x), 1.19, 1.2),
    "A3": (lambda x: summary(LOADS, {"AIV0_MTE2": x}), 0.04, 0.05),
    "A4": (lambda x: summary({**LOADS, "AIV0_MTE2": x}, {"AIV0_MTE2": 0.2}), 0.69, 0.7),
    "A5": (lambda x: summary(LOADS, bandwidth=path("AIV0_MTE2_OUT_TO_UB", average=x)), 19, 20),
    "A6": (lambda x: summary(LOADS, imbalance=x), 1.3, 1.31),
    "A7": (lambda x: summary({"AIV0_SIMD": 0.2, "AIV0_MTE3": 0.7}, {"AIV0_MTE3": x}), 0.29, 0.3),
    "A8": (lambda x: summary(VECTOR, spills={"AIV0": x}), 0.3, 0.29),
    "A9": (lambda x: summary(SCALAR, {"AIV0_SCALAR": x}), 0.29, 0.3),
    "A10": (lambda x: summary({"AIV0_SIMD": 0.6, "AIV0_SCALAR": 0.8}, {"AIV0_SCALAR": x}), 0.51, 0.5),
    "A11": (lambda x: summary(SCALAR, spills={"AIV0": x}), 0.29, 0.3),
    "V1": (lambda x: functions(rvecsu_overhead_ratio=x), 0.16, 0.15),
    "V2": (lambda x: functions({"rv_vmax": 90}, vf_stall_ratio=x), 0.21, 0.2),
    "V3": (lambda x: functions({"rv_vadd": x, "rv_vcadd": 10}), 40, 39),
}

# The other ways in which a trigger fires, or is held back.
ALTERNATIVES = [
    ("C2", lambda x: summary({"AIC_CUBE": 0.5, "AIC_MTE1": x}, {"AIC_MTE1": 0.1}), 0.6, 0.4),
    ("C3", lambda x: summary({"AIC_CUBE": x}, {"AIC_MTE2": 0.1}), 0.81, 0.8),
    ("C4", lambda x: summary(CUBE_LOADS, bandwidth=path("AIC_MTE2_OUT_TO_L1", average=5, count=x)), 2, 1),
    ("C4", lambda x: summary(CUBE_LOADS, scalar_instructions={"AIC": {"total_count": x}}), 8000, 900),
    ("C8", lambda x: summary(MIXED, {"AIC_CUBE": x}), 0, 0.2),
    ("C9", lambda x: summary(CUBE, spills={"AIC": x}), 0.3, 0.29),
    ("A1", lambda x: instructions(SIMD_ExecIPC=0.5, SIMD_LdStIPC=x), 0.35, 0.34),
    ("A1", lambda x: instructions(ub_traffic_ratio=2, RVECEX_count=x), 1, 0),
    ("A9", lambda x: summary({"AIV1_SIMD": 0.2, "AIV1_SCALAR": 0.8}, {"AIV1_SCALAR": x}), 0.1, 0.4),
    ("V1", lambda x: functions(vf_executions_per_core=x), 9, 8),
    ("V2", lambda x: functions({"rv_vadd": 100, "rv_vst": x}, vf_stall_ratio=0.4), 50, 51),
    ("V2", lambda x: functions({"rv_vadd": 100, "rv_vmul": x}, vf_stall_ratio=0.4), 0, 100),
    ("V2", lambda x: functions({"rv_vadd": 100, "rv_vcadd": x}, vf_stall_ratio=0.4), 50, 10),
]


def test_every_trigger_has_twins():
    assert len(TWINS) == 29
    assert sorted(TWINS) == sorted(trigger.id for trigger in TRIGGERS)


@pytest.mark.parametrize(
    ("name", "build", "fires", "twin"), [(name, *rest) for name, rest in TWINS.items()] + ALTERNATIVES
)
def test_fires_and_its_twin_does_not(analyse, name, build, fires, twin):
    assert finding(analyse(summary=build(fires)), name)["evidence"]
    assert name not in names_in(analyse(summary=build(twin)))


@pytest.mark.parametrize("name", ["G1", "G2", "C1", "C2", "C3", "C9", "C10", "A1", "A2", "A3", "A7", "A8", "V1", "V3"])
def test_null_is_unknown_not_zero(analyse, name):
    report = analyse(summary=TWINS[name][0](None))
    assert name not in names_in(report)
    assert name in not_checked(report)


@pytest.mark.parametrize("section", SECTIONS)
def test_a_missing_section_adds_no_firm_finding(analyse, section):
    healthy = (
        functions() | instructions() | {"cache": {"icache_refill_count": 0}, "bandwidth": path("AIV0_MTE2_OUT_TO_UB")}
    )
    assert not analyse(summary=healthy | {section: None})["findings"]


def test_one_false_part_decides_despite_an_unknown_one(analyse):
    assert "C2" not in not_checked(analyse(summary=summary(VECTOR)))


@pytest.mark.parametrize(
    ("pipes", "bound"),
    [
        ({"AIC_CUBE": 0.81, "AIC_MTE2": 0.9}, "CUBE"),
        ({"AIV1_SIMD": 0.51, "AIV1_MTE2": 0.9}, "VECTOR"),
        ({"AIV0_SIMT": 0.6, "AIV0_MTE2": 0.3}, "SIMT"),
        (CUBE_LOADS, "MTE2"),
        ({"AIC_CUBE": 0.5, "AIC_MTE1": 0.6}, "MTE1"),
        ({"AIC_CUBE": 0.5, "AIC_FIXPIPE": 0.6}, "FIXP"),
        ({"AIV0_SIMD": 0.4, "AIV0_SCALAR": 0.6}, "SCALAR"),
        ({"AIV0_SIMD": 0.41, "AIV0_SCALAR": 0.6}, None),
        ({"AIV0_SCALAR": 0.1, "AIV0_MTE3": 0.7}, "MTE3"),
        ({"AIC_CUBE": 0.79}, None),
    ],
)
def test_bound_type(analyse, pipes, bound):
    report = analyse(summary=summary(pipes))
    assert report["summary"]["bound"] == bound
    assert ("dominant, not saturated" in report["verdict"]) == (bound is None)


def test_scalar_back_pressure_makes_a_cube_bound(analyse):
    def with_overlap(overlap):
        return analyse(summary=summary({"AIC_CUBE": 0.5, "AIC_SCALAR": 0.9}, {"AIC_SCALAR": overlap}))

    assert with_overlap(0.19)["summary"]["bound"] == "CUBE"
    assert "scalar work limits" in finding(with_overlap(0.51), "C11")["title"]


def test_findings_and_the_action_follow_the_order_of_work(analyse):
    document = functions(vf_executions_per_core=20) | summary(LOADS, {"all": 0.01}, 2.5, 2, {"AIV0": 0.5})
    report = analyse(summary=document | {"bandwidth": path("AIV0_MTE2_OUT_TO_UB", average=3)})
    assert [each["id"] for each in report["findings"]] == ["G1", "G2", "V1", "A8", "A3", "A5"]
    assert report["action"].endswith("[G2]")
    assert finding(report, "G2")["severity"] == "severe"


def test_too_little_work_stops_the_analysis(analyse):
    report = analyse(summary=summary({"AIC_CUBE": 0.05, "AIC_MTE2": 0.3}, {"all": 0.01}, spills={"AIC": 0.5}))
    assert names_in(report) == {"G4"}
    assert report["verdict"].startswith("too little work")
    assert report["action"].endswith("[G4]")


def test_copy_only_kernel(analyse):
    document = summary({"AIV0_MTE2": 0.45, "AIV0_MTE3": 0.4}, {"all": 0}, bandwidth=path("AIV0_MTE2_OUT_TO_UB"))
    report = analyse(summary=document)
    assert names_in(report) == {"G4", "A6"}
    assert finding(report, "G4")["severity"] == "minor"
    assert report["summary"]["notes"][0].startswith("Copy-only")
    assert "taking turns" in report["action"]


def test_simt_kernel(analyse):
    counts = {"RVECEX_count": 9, "ub_traffic_ratio": 3, "SIMT_BranchIPC": 0.02}
    report = analyse(
        summary=summary({"AIV0_SIMT": 0.3, "AIV0_SCALAR": 0.4}, {"all": 0.4}, aiv_vector_instructions=counts)
    )
    assert (names_in(report), report["summary"]["copy_only"]) == (set(), False)
    assert "divergence" in report["summary"]["notes"][0]


def test_partly_traced_kernel(analyse):
    document = summary(CUBE)
    document["pipe_utilization"]["pipeline_util_summary"]["AIC_CUBE"]["per_core"] = [0.85]
    report = analyse(summary=document)
    assert "more than one traced core" in not_checked(report)["G2"]
    assert "partly traced" in report["summary"]["notes"][0]
    assert finding(analyse(summary=summary(CUBE, cores=1)), "G1")["condition"]


def test_the_outlier_is_named(analyse):
    document = summary(CUBE, imbalance=1.5)
    document["pipe_utilization"]["pipeline_util_summary"]["AIC_CUBE"]["per_core"] = [0.9, 0.5, 0.95]
    assert "AIC_CUBE, entry 1 is least loaded" in finding(analyse(summary=document), "G2")["evidence"]


def test_refills_are_graded_by_their_share(analyse):
    def graded(ticks):
        return finding(
            analyse(summary=summary(CUBE, cache={"dcache_refill_count": 9, "dcache_refill_ticks": ticks})), "C9"
        )

    assert (graded(4999)["severity"], graded(5000)["severity"]) == ("minor", "normal")
    assert "spill" not in graded(5000)["title"]


def test_an_inconclusive_stall_ratio_with_many_runs_gets_a_note(analyse):
    report = analyse(
        summary=functions({"rv_vmax": 9}, vf_stall_ratio=0.15, vf_stall_event_count=44, vf_total_executions=4)
    )
    assert "V2" not in names_in(report)
    assert "serial chain" in report["summary"]["notes"][0]


def test_derived_metrics(analyse):
    paths = path("AIC_MTE2_OUT_TO_L1", 98.35) | path("AIC_MTE1_L1_TO_L0A", 393.39)
    document = summary(CUBE_LOADS, {"AIC_MTE2": 0.2}, bandwidth=paths)
    document["pipe_utilization"]["pipeline_util_summary"]["AIC_CUBE"] |= {"min": 0.3, "max": 0.5}
    metrics = {name: tuple(metric.values()) for name, metric in analyse(summary=document)["summary"]["metrics"].items()}
    assert metrics["duration_us"][0] == pytest.approx(100000 / 1650)
    assert metrics["busy_ticks.AIC_MTE2"][0] == 90000
    assert metrics["compute_ratio"][0] == 0.5
    assert metrics["core_spread.AIC_CUBE"] == (0.2, "one core is an outlier")
    assert metrics["bandwidth_share.AIC_MTE2_OUT_TO_L1"] == (0.5, "inefficient transfers")
    assert metrics["bandwidth_share.AIC_MTE1_L1_TO_L0A"] == (1, "at the bandwidth limit")
    assert metrics["overlap.AIC_MTE2_vs_AIC_CUBE"][1] == "partial"
