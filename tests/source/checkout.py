"""Small synthetic checkouts, and the verdicts that they get."""

from hazard_audit.audit.incremental import IncrementalAudit, audit
from hazard_audit.audit.options import AuditOptions

WH, BH, QSR = (f"tt_metal/tt-llk/tt_llk_{name}/" for name in ("wormhole_b0", "blackhole", "quasar"))
COMMON, KERNELS = "tt_metal/tt-llk/common/", "ttnn/kernels/"
WRITE, READ, NOP = "TTI_SFPMULI(0x4000, 0, 0);", "TTI_SFPSTORE(0, 0, 3, 0);", "TTI_SFPNOP;"
HAZARDOUS = f"inline void bare() {{\n{WRITE}\n{READ}\n}}\n"


def function(*statements, name="kernel"):
    return "\n".join([f"inline void {name}() {{", *statements, "}\n"])


def check(folder, files, **options):
    for name, content in {"tt_metal/sfpi-version": "sfpi_version='7.69.0'\n", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    result = audit(AuditOptions(base=folder, offline=True, use_cache=False, jobs=1, **options))
    coverage = result.coverage
    assert coverage.sites_in_text == coverage.sites_audited + len(coverage.inactive) + len(coverage.skipped_sites)
    return result


def audit_of(folder):
    return IncrementalAudit(AuditOptions(base=folder, offline=True, use_cache=False, jobs=1, arches=("wh",)))


def producers(result, path="", arch="wh"):
    """The verdict on each SFPMULI, in order. An uncertain one gives its reason code."""
    return [
        site.reason_code if site.verdict == "UNCERTAIN" else site.verdict.removeprefix("LATENCY-")
        for site in result.sites
        if (site.instruction, site.arch) == ("SFPMULI", arch) and site.path.endswith(path)
    ]


def judge(folder, text, **options):
    return producers(check(folder, {f"{WH}kernel.h": text}, **options))
