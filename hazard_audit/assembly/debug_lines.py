"""DWARF line tables: which source line is behind an address."""

import bisect
import functools
import io
import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hazard_audit.analysis.findings import SourceLine

DEBUG_SECTIONS = frozenset(
    f".debug_{name}" for name in ("info", "abbrev", "str", "str_offsets", "addr", "line", "line_str", "rnglists")
)

Row = tuple[int, SourceLine | None]


def source_line(path: str, line: int) -> SourceLine | None:
    return SourceLine(posixpath.normpath(path), line) if path and line > 0 else None


def line_lookup(sections: Mapping[str, bytes], path: str, warnings: list[str]) -> Callable[[int], SourceLine | None]:
    """The sections must be relocated already. Damaged ones cost only the source lines."""

    @functools.cache
    def table() -> list[Row]:
        try:
            # Where one sequence ends and the next begins, the beginning counts.
            return sorted(_rows(sections), key=lambda row: (row[0], row[1] is not None))
        except Exception:  # pyelftools lets errors of many types through
            warnings.append(f"{path}: the debug information is damaged, so findings name no C++ line")
            return []

    def source_at(address: int) -> SourceLine | None:
        index = bisect.bisect_right(table(), address, key=lambda row: row[0])
        return table()[index - 1][1] if index else None

    return source_at


def _rows(sections: Mapping[str, bytes]) -> Iterator[Row]:
    if not sections.get(".debug_line") or not sections.get(".debug_info"):
        return
    import inspect

    from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

    # Each release of pyelftools requires a few more sections, as `debug_info_sec` and so on.
    arguments: dict[str, Any] = dict.fromkeys(inspect.signature(DWARFInfo).parameters)
    arguments["config"] = DwarfConfig(little_endian=True, machine_arch="RISC-V", default_address_size=4)
    for name, data in sections.items():
        arguments[f"{name[1:]}_sec"] = DebugSectionDescriptor(io.BytesIO(data), name, 0, len(data), 0)
    dwarf = DWARFInfo(**arguments)
    for unit in dwarf.iter_CUs():
        if program := dwarf.line_program_for_CU(unit):
            home = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
            paths = _file_paths(program.header, home.value if home else b"")
            rows: list[Row] = []
            for state in (entry.state for entry in program.get_entries() if entry.state):
                if not state.end_sequence:
                    rows.append((state.address, source_line(paths[state.file], state.line)))
                    continue
                yield from (row for row in rows if row[0] < state.address)
                yield state.address, None
                rows = []


def _file_paths(header: Any, home: bytes) -> list[str]:
    # Before DWARF 5, both lists count from 1.
    old = header["version"] < 5
    folders = [home] * old + list(header["include_directory"])
    paths = (posixpath.join(home, folders[entry.dir_index], entry.name) for entry in header["file_entry"])
    return [""] * old + [path.decode(errors="replace") for path in paths]
