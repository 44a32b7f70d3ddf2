"""Small synthetic checkouts, and what an audit says about them."""

from hazard_audit.audit.incremental import audit
from hazard_audit.audit.options import AuditOptions
from tests.review.checkout import MAD, NOP, PIN, STORE, Checkout, function

WH = "tt_metal/tt-llk/tt_llk_wormhole_b0"
BH = "tt_metal/tt-llk/tt_llk_blackhole"
PINNED = "sfpi_version='7.69.0'\n"
BAD = function("bad", MAD, STORE)


def checkout(root, files):
    tree = Checkout(root)
    tree.write({PIN: PINNED} | files)
    return tree


def many_kernels(count):
    """Enough for several workers. They share one callee, and every third leaves its result unpadded."""
    kernels = {
        f"{WH}/kernel_{index:02}.h": function(f"kernel_{index}", "multiply();", NOP if index % 3 else "", STORE)
        + function(f"own_{index}", MAD, NOP if index % 2 else "", STORE)
        for index in range(count)
    }
    return kernels | {f"{WH}/multiply.h": function("multiply", MAD)}


def audited(base, *paths, **options):
    return audit(AuditOptions(tuple(paths) or AuditOptions().paths, base=base, offline=True, **options))


def hazards(result):
    return [(site.path, site.arch) for site in result.sites if site.verdict == "LATENCY-HAZARD"]
