"""The verdicts on random kernels agree with running them for every input and looking at the issued stream.

Set KERNEL_SEEDS to a larger number for a longer run.
"""

import os
from collections import Counter
from itertools import pairwise

from hazard_audit.analysis.findings import HAZARD, SAFE, UNCERTAIN
from tests.analysis.random_kernels import Kernel
from tests.kernels.expectations import audit_text, worst_sites

# 145 has the rare BH-DST-STORE. In 1690, the first pass of a loop sets a flag for all the others.
SEEDS = sorted({*range(int(os.environ.get("KERNEL_SEEDS", "80"))), 145, 1690})


def reads(kind, first=None, second=None):
    return {first, second} if kind == "add" else {first} if kind in ("multiply", "move", "shuffle", "store") else set()


def is_too_soon(arch, producer, follower):
    if producer[1] not in ("multiply", "shuffle"):
        return False
    _, kind, _, result = producer
    is_read = result in reads(*follower[1:])
    if arch == "wh":
        return is_read or (kind == "shuffle" and follower[1] in ("add", "move"))
    is_missed = follower[1] == "shuffle" or (follower[1] == "add" and follower[2] != result)
    return kind == "multiply" and is_read and is_missed


def hazards(kernel):
    found = set()
    for stream in kernel.streams():
        for arch in ("wh", "bh"):
            found.update(
                (first[0], arch) for first, second in set(pairwise(stream)) if is_too_soon(arch, first, second)
            )
            for at, (line, kind, *_) in enumerate(stream):
                if kind == "fpu" and any(later[1] == "load" for later in stream[at + 1 : at + 4]):
                    found.add((line, arch))
        for first, second, third in set(zip(stream, stream[1:], stream[2:], strict=False)):
            if (first[1], second[1], third[1]) == ("multiply", "store", "fpu") and first[3] in reads(*second[1:]):
                found.add((second[0], "bh"))  # the store stalls, and the FPU overtakes it
    return found


def test_verdicts_agree_with_the_issued_stream(tmp_path):
    counts, wrong = Counter(), []
    for seed in SEEDS:
        kernel = Kernel(seed)
        true_hazards, unused = hazards(kernel), kernel.unused_lines()
        sites = worst_sites(audit_text(kernel.text, tmp_path))
        sites = {key: site for key, site in sites.items() if site.instruction != "REPLAY"}  # these overwrite each other
        assert true_hazards <= sites.keys(), f"seed {seed}"
        for key, site in sites.items():
            # What nothing here plays or calls is judged as if other code did.
            if key[0] in unused:
                continue
            truth = HAZARD if key in true_hazards else SAFE
            if site.verdict not in (truth, UNCERTAIN):
                wrong.append(f"seed {seed}, line and architecture {key}, {site.verdict}:\n{kernel.text}")
            counts[truth, site.verdict] += 1
    print("Sites by truth and verdict:", dict(counts))
    assert not wrong, wrong[0]
    assert counts[HAZARD, HAZARD] > len(SEEDS) / 2
    assert counts[HAZARD, UNCERTAIN] + counts[SAFE, UNCERTAIN] < counts[HAZARD, HAZARD] / 10
