"""TOML that users write: the declaration beside a run, and measurements typed in by hand."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_toml
from hazard_audit.traces.htp.conditions import Conditions, parse_conditions, scenario_word
from hazard_audit.traces.htp.measurement import ALL, CATEGORIES, FIELDS, STATISTICS, TOTAL, Measurement, term
from hazard_audit.traces.htp.model import BUILDS, Declaration
from hazard_audit.traces.htp.read.values import MAX_STAMP, convert

VERSION = 1
FOLDER_FILE = "htp.toml"
SUFFIX = ".htp.toml"

T = TypeVar("T")
Positive = Annotated[float, msgspec.Meta(ge=1e-6, le=float(MAX_STAMP))]
Count = Annotated[int, msgspec.Meta(ge=1, le=2**32)]


class Declares(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A table that may give a shape and a scenario, which refine those of the table around it."""

    shape: str | None = None
    scenario: str | dict[str, str | int | bool] | None = None

    def conditions(self, outer: Conditions, where: object) -> Conditions:
        return outer.overlaid(parse_conditions(self.shape, self.scenario, where))


class Figure(Declares, kw_only=True):
    value: Positive
    field: str | None = None
    category: str = ALL
    statistic: str = TOTAL
    packets: Count | None = None

    def measurement(self, outer: Conditions, where: object) -> Measurement:
        return Measurement(
            int(self.value) if self.value.is_integer() else self.value,
            None if self.field is None else term(self.field, FIELDS, "field", where),
            self.conditions(outer, where),
            term(self.category, CATEGORIES, "category", where),
            term(self.statistic, STATISTICS, "statistic", where),
            packets=self.packets,
        )


class _Sidecar(Declares, kw_only=True):
    build: str | None = None
    no_counterpart: tuple[str, ...] = ()


class _Measurements(Declares, kw_only=True):
    measurement: Annotated[list[Figure], msgspec.Meta(min_length=1)]


def read_versioned(path: Path, shape: type[T], what: str) -> T:
    return versioned(read_toml(path), shape, path, what)


def versioned(document: dict[str, Any], shape: type[T], path: Path, what: str) -> T:
    if str(version := document.pop("version", VERSION)) != str(VERSION):
        raise UserError(f"{path}: this release reads version {VERSION}, not {version!r}; upgrade hazard-audit")
    return convert(document, shape, path, what)


def read_measurements(path: Path, outer: Conditions) -> list[Measurement]:
    document = read_versioned(path, _Measurements, "a list of [[measurement]] tables")
    conditions = document.conditions(outer, path)
    return [figure.measurement(conditions, path) for figure in document.measurement]


def read_declaration(files: Sequence[Path], flags: Declaration) -> Declaration:
    """`htp.toml` in the files' folder, refined by `NAME.htp.toml` for a file `NAME.EXT`, completed by `flags`."""
    folders = [file.parent / FOLDER_FILE for file in files]
    own = [file.parent / (Path(file.name.removesuffix(".gz")).stem + SUFFIX) for file in files]
    declared = Declaration()
    sidecars = [path for path in dict.fromkeys(folders + own) if path.is_file()]
    for path in sidecars:
        sidecar = read_versioned(path, _Sidecar, "a declaration of shape and scenario")
        declared = Declaration(
            sidecar.conditions(declared.conditions, path),
            term(sidecar.build, BUILDS, "build", path) if sidecar.build else declared.build,
            sidecar.no_counterpart or declared.no_counterpart,
        )
    _reject_contradiction(declared.conditions, flags.conditions, ", ".join(map(str, sidecars)))
    return replace(
        declared, conditions=declared.conditions.overlaid(flags.conditions), build=flags.build or declared.build
    )


def _reject_contradiction(stored: Conditions, flags: Conditions, where: str) -> None:
    """If flags won, one `--shape` for both runs would hide the very mismatch that the files record."""
    pairs = [(stored.shape, flags.shape)] + [
        (scenario_word(name, stored.scenario[name]), scenario_word(name, value))
        for name, value in flags.scenario.items()
        if name in stored.scenario
    ]
    for in_file, in_flag in pairs:
        if in_file and in_flag and in_file != in_flag:
            raise UserError(f"{where}: declares {in_file}, but the command line says {in_flag}; correct one of them")
