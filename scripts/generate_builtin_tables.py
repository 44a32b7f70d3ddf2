"""Regenerate hazard_audit/isa/tables/ from an unpacked ttnn wheel and a clone of tenstorrent/sfpi."""

import argparse
import json
import sys
from pathlib import Path

import msgspec
from header_constants import HeaderConstants
from sfpi_clone import git, release_tags, tree_entries, version_key

from hazard_audit.common.files import read_text, write_atomically
from hazard_audit.isa.arch import ARCH_MACROS, ARCHES, Arch
from hazard_audit.isa.builtin import TABLES, BuiltinTable
from hazard_audit.isa.encoding import parse_encodings

LLK_FOLDERS = {"wh": "tt_llk_wormhole_b0", "bh": "tt_llk_blackhole", "qsr": "tt_llk_quasar"}
HARDWARE_FOLDERS = {"wh": "tt-1xx/wormhole/wormhole_b0_defines", "bh": "tt-1xx/blackhole", "qsr": "tt-2xx/quasar"}
OLD_SFPI_FOLDERS = {"wh": "wormhole", "bh": "blackhole", "qsr": "quasar"}
# In the order in which they use each other's names.
CONSTANT_HEADERS = (
    "cfg_defines.h",
    "tensix_types.h",
    "llk_defs.h",
    "ckernel_instr_params.h",
    "ckernel_addrmod.h",
    "ckernel_gpr_map.h",
)


def find_header(ttnn: Path, arch: Arch, name: str) -> Path:
    llk = ttnn / "tt_metal/tt-llk" / LLK_FOLDERS[arch]
    for folder in (llk / "common/inc", llk / "llk_lib", ttnn / "tt_metal/hw/inc/internal" / HARDWARE_FOLDERS[arch]):
        if (folder / name).is_file():
            return folder / name
    sys.exit(f"{ttnn}: no {name} for {arch}")


def sfpi_constants(clone: Path, newest: str, arch: Arch) -> dict[str, int]:
    """Every name that a release up to `newest` had, with its latest value."""
    paths = ("include/sfpi_constants.h", f"include/{OLD_SFPI_FOLDERS[arch]}/sfpi_hw.h")
    tags = [tag for tag in release_tags(clone) if version_key(tag) <= version_key(newest)]
    constants: dict[str, int] = {}
    for tag in tags:
        for blob in tree_entries(clone, tag, *paths):
            header = HeaderConstants([f"__riscv_xtttensix{arch}"])
            header.read(git(clone, "cat-file", "blob", blob))
            constants |= header.constants
    return {name: value for name, value in constants.items() if name.startswith("sfpi::")}


def derive(options: argparse.Namespace, arch: Arch) -> BuiltinTable:
    headers = HeaderConstants([ARCH_MACROS[arch], "TENSIX_FIRMWARE"])
    for name in CONSTANT_HEADERS:
        headers.read(find_header(options.ttnn, arch, name).read_bytes())
    for name in headers.skipped:
        print(f"{arch}: left out, not an integer constant: {name}", file=sys.stderr)
    return BuiltinTable(
        derived_from=(
            f"ttnn {options.ttnn_version} (Tenstorrent, Apache-2.0): ckernel_ops.h, {', '.join(CONSTANT_HEADERS)}",
            f"tenstorrent/sfpi {options.sfpi_version} (Tenstorrent, Apache-2.0): include/sfpi_constants.h, "
            "plus the names that older releases had there or in sfpi_hw.h",
        ),
        encodings=parse_encodings(read_text(find_header(options.ttnn, arch, "ckernel_ops.h"))),
        constants=headers.constants | sfpi_constants(options.sfpi, options.sfpi_version, arch),
        macros=headers.macros,
    )


def one_name_a_line(table: BuiltinTable) -> str:
    sections = []
    for key, content in msgspec.to_builtins(table).items():
        if isinstance(content, dict):
            rows = ",\n".join(f'"{name}":{json.dumps(value)}' for name, value in sorted(content.items()))
            sections.append(f'"{key}":{{\n{rows}\n}}')
        else:
            sections.append(f'"{key}":{json.dumps(content, indent=0)}')
    return "{\n" + ",\n".join(sections) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ttnn", type=Path, help="the folder that holds tt_metal/")
    parser.add_argument("ttnn_version")
    parser.add_argument("sfpi", type=Path, help="a git clone of tenstorrent/sfpi")
    parser.add_argument("sfpi_version")
    options = parser.parse_args()
    for arch in ARCHES:
        table = derive(options, arch)
        write_atomically(TABLES / f"{arch}.json", one_name_a_line(table))
        print(f"{arch}: {len(table.encodings)} encodings, {len(table.constants)} constants, {len(table.macros)} macros")


if __name__ == "__main__":
    main()
