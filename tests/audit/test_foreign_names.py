"""A kernel that needs another architecture's library is not audited for this one."""

import pytest

from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from tests.source.checkout import BH, KERNELS, READ, WH, WRITE, check, function, producers

KERNEL, OWN, OTHER = f"{KERNELS}kernel.cpp", f"{WH}own.h", f"{BH}other.h"
API = "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/llk_math_common_api.h"
DECLARED = "void configure(); struct semaphore { static constexpr int DONE = 1; };"
LIBRARY = {f"{WH}common/inc/ckernel_ops.h": "", API: "", OWN: "", OTHER: DECLARED}
PAIR = function(WRITE, READ, name="pair")


def on_wormhole(folder, code, files=LIBRARY):
    return producers(check(folder, {**files, KERNEL: code + PAIR}))


@pytest.mark.parametrize(
    "use", ["configure();", "int done = semaphore::DONE;", "MATH((configure()));", "if constexpr (0) configure();"]
)
def test_a_name_that_only_another_library_has_rules_the_architecture_out(tmp_path, use):
    result = check(tmp_path, {**LIBRARY, KERNEL: function(use) + PAIR})
    assert (producers(result), len(producers(result, arch="bh"))) == ([], 1)


@pytest.mark.parametrize(
    "code",
    [
        function("#ifdef NEWER", "configure();", "#endif"),
        function("#ifdef NEWER", "MATH((configure()));", "#endif"),
        function("#ifdef ARCH_BLACKHOLE", "configure();", "#endif"),
        f"#ifdef NEWER\n{function('configure();')}#endif\n",
        "template <class T> void late(T it) { configure(it); }\n",
        "void late(auto it) { configure(it); }\n",
        function("auto late = [](auto it) { configure(it); };"),
        function(name="configure") + function("configure();"),
        function("auto configure = [] {};", "configure();"),
        "void call(void (*configure)()) { configure(); }\n",
        "#define configure()\n" + function("configure();"),
        function("int done = args::DONE;"),
        function("device.configure();"),
    ],
)
def test_a_use_that_may_compile_does_not(tmp_path, code):
    assert on_wormhole(tmp_path, code) == ["HAZARD"]


def test_nor_does_one_that_a_missing_part_of_the_library_may_declare(tmp_path):
    partial = {path: text for path, text in LIBRARY.items() if path != API}
    assert on_wormhole(tmp_path, function("configure();"), partial) == ["HAZARD"]


def test_such_a_kernel_is_no_caller(tmp_path):
    helper = "template <bool PADDED> void write() { " + WRITE + " if (PADDED) TTI_SFPNOP; " + READ + " }"
    kernel = '#include "own.h"\n' + function("USE", "write<false>();")
    for use, paths in (("", 1), ("configure();", 0)):
        files = {**LIBRARY, OWN: helper, KERNEL: kernel.replace("USE", use)}
        (finding,) = check(tmp_path, files).findings
        assert sum(each.path == KERNEL for each in finding.call_path) == paths


def test_edits_to_either_library_are_followed(tmp_path):
    assert on_wormhole(tmp_path, function("configure();"), {**LIBRARY, OTHER: ""}) == ["HAZARD"]
    held = IncrementalAudit(AuditOptions(base=tmp_path, offline=True, use_cache=False, jobs=1))
    for path, text, verdicts in (
        (OWN, "", ["HAZARD"]),
        (OTHER, DECLARED, []),
        (OWN, DECLARED, ["HAZARD"]),
        (OWN, "", []),
        (OTHER, "", ["HAZARD"]),
    ):
        held.update(path, text)
        assert producers(held.audit()) == verdicts
