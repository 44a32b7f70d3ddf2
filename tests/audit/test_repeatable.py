"""A report does not depend on the order of sets, which differs from one process to the next."""

import os
import subprocess
import sys

from tests.audit.trees import WH, checkout

USES = "".join(f"    SCALE({register}); FOLLOW({register + 1});\n" for register in range(6))
KERNEL = f"""
#define SCALE(reg) TTI_SFPMULI(0x4000, reg, 0)
#define FOLLOW(reg) TTI_SFPSTORE(reg, 0, 3, 0)
inline void first() {{\n{USES}}}
inline void second() {{\n{USES}}}
"""


def test_the_uses_of_one_macro_come_in_one_order(tmp_path):
    root = checkout(tmp_path, {f"{WH}/kernel.h": KERNEL}).root
    command = [sys.executable, "-m", "hazard_audit", "table", "--offline", "--no-cache", "--all", "--format=json"]
    reports = {
        subprocess.check_output(command, cwd=root, env=os.environ | {"PYTHONHASHSEED": str(seed)}) for seed in range(4)
    }
    assert len(reports) == 1
    assert b"SFPMULI" in reports.pop()
