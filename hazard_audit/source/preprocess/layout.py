"""What a file's place in an LLK checkout says about it."""

import re
from functools import cache

from hazard_audit.isa.arch import Arch

ENCODINGS_HEADER = "ckernel_ops.h"
WRAPPERS_HEADER = "llk_math_common_api.h"

_ARCH_FOLDERS: dict[Arch, re.Pattern[str]] = {
    "wh": re.compile(r"(^|/)(tt_llk_|ckernels/|tt-1xx/|hw/inc/|hw_specific/|llk_api/)wormhole(_b0)?/"),
    "bh": re.compile(r"(^|/)(tt_llk_|ckernels/|tt-1xx/|hw/inc/|hw_specific/|llk_api/)blackhole/"),
    "qsr": re.compile(r"(^|/)((tt_llk_|ckernels/|hw_specific/|llk_api/)quasar|tt-2xx)/"),
}
# A project's own folders. ttnn's `experimental/quasar/` holds kernels that are written for Wormhole.
_OWN_FOLDER = re.compile(r"(?i)(?:.*/)?(wormhole(?:_b0)?|blackhole|(?<!operations/experimental/)quasar)/")
_OWN_NAMES: dict[str, Arch] = {"wormhole": "wh", "wormhole_b0": "wh", "blackhole": "bh", "quasar": "qsr"}
_RETIRED = re.compile(r"(^|/)(tt_llk_|ckernels/|hw/inc/)grayskull/")
_PUBLIC_API = re.compile(r"(^|/)(hw/inc/api|include/compute_kernel_api)[/.]")
_COMPUTE_API = re.compile(r"(^|/)(hw/inc/api/compute/|include/compute_kernel_api[/.])")
_WRAPPERS = re.compile(r"(^|/)metal/llk_(api|io)/(.*/)?llk_[^/]*$")
_LIBRARY = re.compile(r"(^|/)(tt_llk_\w+|tt-llk|ckernels|hw/inc|compute_kernel_api)[/.]")
_INSTRUMENTATION = re.compile(
    r"(^|/)(hw/inc/(api/|internal/)?(debug|profiler)|tools/profiler|tt-llk/tools|tt-llk/common/sanitizer)/"
    r"|(^|/)llk_assert\.h$"
)
# The ends of the library's folders that tt-metal searches for a compute kernel's includes, in its order.
_SEARCHED = (
    *("hw/inc", "/metal/common", "/metal/llk_io", "/metal/llk_api", "/llk_api/llk_sfpu"),
    *("/common/inc", "/common/inc/sfpu", "/llk_lib", "tt-llk/common"),
)
_TESTS = re.compile(r"(^|/)tests/")
_OPERATIONS = re.compile(r"(^|/)(ttnn|models|tt-train|programming_examples)/")


@cache
def folder_arches(path: str) -> tuple[Arch, ...] | None:
    """The architectures that the file's folder names, or None if it names none."""
    return _arches_of(path[: path.rfind("/") + 1])


@cache
def _arches_of(folder: str) -> tuple[Arch, ...] | None:
    for arch, named in _ARCH_FOLDERS.items():
        if named.search(folder):
            return (arch,)
    if _RETIRED.search(folder):
        return ()
    if innermost := _OWN_FOLDER.match(folder):
        return (_OWN_NAMES[innermost[1].lower()],)
    return ("wh", "bh") if "tt-1xx/" in folder else None


@cache
def is_visible_on(path: str, arch: Arch) -> bool:
    arches = folder_arches(path)
    return arches is None or arch in arches


@cache
def is_public_api(path: str) -> bool:
    """Users' kernels call these functions, so the callers in the checkout are not all that there are."""
    return bool(_PUBLIC_API.search(path))


@cache
def is_compute_api(path: str) -> bool:
    return bool(_COMPUTE_API.search(path))


@cache
def wraps_the_library(path: str) -> bool:
    """The layers between LLK and users' kernels."""
    return is_public_api(path) or bool(_WRAPPERS.search(path))


@cache
def is_library(path: str) -> bool:
    """LLK, the compute API, and the layers between them."""
    return bool(_LIBRARY.search(path))


@cache
def is_instrumentation(path: str) -> bool:
    """The runtime's watcher, printing, profiler and sanitizer, which a release build leaves out."""
    return bool(_INSTRUMENTATION.search(path))


@cache
def is_test(path: str) -> bool:
    return bool(_TESTS.search(path))


def rank_as_include(path: str, ending: str, includer: str) -> tuple[bool, int, int]:
    """The higher, the more likely it is the file that an include with this ending names."""
    folder = f"/{path}".removesuffix(ending)
    order = next((at for at, each in enumerate(_SEARCHED) if folder.endswith(each)), len(_SEARCHED))
    return order < len(_SEARCHED) or not is_library(path), shared_depth(path, includer), -order


def shared_depth(path: str, other: str) -> int:
    """How many leading folders the two have in common."""
    return _shared_folders(path.rpartition("/")[0], other.rpartition("/")[0])


@cache
def _shared_folders(folder: str, other: str) -> int:
    depth = 0
    for mine, theirs in zip(folder.split("/"), other.split("/"), strict=False):
        if mine != theirs or not mine:
            break
        depth += 1
    return depth


@cache
def is_operation(path: str) -> bool:
    """Kernels that use the library, which never sees their declarations."""
    return bool(_OPERATIONS.search(path))


def belongs_to_a_kernel(path: str) -> bool:
    return is_operation(path) and not is_library(path)


def is_header(path: str) -> bool:
    return not path.lower().endswith((".c", ".cc", ".cp", ".cpp", ".cxx", ".c++"))
