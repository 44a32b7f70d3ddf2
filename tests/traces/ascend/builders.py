"""Small schedules and summaries."""

from corpora.ascend.synthetic import Schedule


def hole(ticks, main="VECTOR", before="VADD", core=0):
    """The main pipe is busy up to tick 1000, idle for `ticks`, then busy for 100 more."""
    schedule = Schedule(core, "AIC" if main == "CUBE" else "AIV0")
    return schedule.run(main, before, 900, 1000).run(main, "VMUL", 1000 + ticks, 1100 + ticks)


def loop(tiles=6, load=(0, 400), compute=(400, 800), period=1000, size=32768, **where):
    """Each tile loads and computes at the given offsets."""
    schedule = Schedule(**where)
    for begin in range(1000, 1000 + tiles * period, period):
        schedule.run("MTE2", "MOV_OUT_TO_UB", begin + load[0], begin + load[1], 0x10, size=size)
        schedule.run("VECTOR", "VADD", begin + compute[0], begin + compute[1], 0x20)
    return schedule


def names_in(report):
    """Every subtype and trigger that the report names, as a bubble's cause or as a finding."""
    causes = {bubble["subtype"] for core in report["cores"] for bubble in core["bubbles"]}
    return causes | {finding["id"] for finding in report["findings"]}


def finding(report, name):
    (found,) = [each for each in report["findings"] if each["id"] == name]
    return found


def not_checked(report):
    return {gap["what"]: gap["supply"] for gap in report["not_checked"]}


def summary(pipes, overlap=(), imbalance=1.0, cores=32, spills=(), **sections):
    """A summary in npusim's layout. Overlaps are keyed by the first pipe, and default to a healthy 0.7."""
    overlap, spills = dict(overlap), dict(spills)
    subcores = sorted({pipe.split("_")[0] for pipe in pipes})
    pairs = [f"AIC_{pipe}_vs_AIC_CUBE" for pipe in ("MTE2", "MTE1", "FIXP", "SCALAR")]
    pairs += [f"{aiv}_{pipe}_vs_{aiv}_VEC" for aiv in ("AIV0", "AIV1") for pipe in ("MTE2", "SCALAR", "MTE3")]
    pairs += ["AIC_CUBE_vs_AIV0_VEC", "AIC_CUBE_vs_AIV1_VEC"]

    def overlap_of(pair):
        first, second = pair.split("_vs_")
        ran = {first.split("_")[0], second.split("_")[0]} <= set(subcores)
        return overlap.get(first, overlap.get("all", 0.7)) if ran else None

    dominant = max(pipes, key=pipes.get)
    return {
        "kernel_info": {"kernel_total_clocks": 100000, "kernel_instructions_executed": 9000, "ai_core_active": cores},
        "pipe_utilization": {"pipeline_util_summary": {pipe: {"mean": mean} for pipe, mean in pipes.items()}},
        "top_level_diagnosis": {
            "dominant_pipeline": dominant,
            "dominant_pipeline_util": pipes[dominant],
            "imbalance_ratio": imbalance,
        },
        "scalar_instructions": {
            subcore: {"total_count": 1000, "load_store_ratio": spills.get(subcore, 0.1)} for subcore in subcores
        },
        "pipeline_overlap": {pair.replace("SCALAR_vs_AIV1", "SCALAR_vs_AIV0"): overlap_of(pair) for pair in pairs},
        **sections,
    }
