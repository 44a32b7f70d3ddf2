"""Builds the verdict table: one row a site, or a function or file, with a verdict for each architecture."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

from hazard_audit.analysis.findings import HAZARD, SAFE, SEVERITY, UNCERTAIN, Verdict
from hazard_audit.audit.results import Site
from hazard_audit.common.text import counted
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.report.excerpt import Sources
from hazard_audit.report.model import Report
from hazard_audit.report.twins import SiteKey, Twin, TwinIndex, Twins, is_producer, kernel_path, site_key
from hazard_audit.report.wording import place_near, position

Grouping = Literal["site", "function", "file"]
Value = str | int | None


class Row(Struct, frozen=True):
    values: dict[str, Value]  # by column
    verdicts: dict[Arch, Verdict]  # only where the code is built
    twins: dict[Arch, Twin]
    sites: list[Site]


class VerdictTable(Struct, frozen=True):
    grouping: Grouping
    lists_all: bool
    columns: tuple[str, ...]
    rows: list[Row]
    differing: list[Twins]

    @property
    def caption(self) -> str:
        listed = "all sites" if self.lists_all else "the producers that a rule applies to"
        return f"{counted(len(self.rows), 'row')}: {listed}" + (
            "" if self.grouping == "site" else f", by {self.grouping}"
        )


_DETAILS = ("delay_class", "consumer", "provenance", "present", "required", "configuration", "rule", "basis", "fix")
_COUNTS = ("sites", "hazards", "uncertain", "safe", "suppressed")
_COLUMNS: dict[Grouping, tuple[str, ...]] = {
    "site": (
        "path",
        "line",
        "function",
        "producer",
        *ARCHES,
        *_DETAILS,
        "reason",
        "suppressed",
        "twins",
        "twins_differ",
    ),
    "function": ("path", "function", *ARCHES, *_COUNTS, "twins", "twins_differ"),
    "file": ("path", *ARCHES, *_COUNTS, "twins", "twins_differ"),
}


def verdict_table(report: Report, grouping: Grouping = "site", *, lists_all: bool = False) -> VerdictTable:
    builder = _Builder(report)
    by_site: dict[SiteKey, list[Site]] = defaultdict(list)
    for site in sorted(report.audit.sites, key=lambda site: (site_key(site), ARCHES.index(site.arch))):
        by_site[site_key(site)].append(site)
    listed = [sites for sites in by_site.values() if lists_all or any(map(is_producer, sites))]
    rows = [*map(builder.site_row, listed)] if grouping == "site" else builder.rolled_up(listed, grouping)
    return VerdictTable(grouping, lists_all, _COLUMNS[grouping], rows, builder.twins.differing())


def twin_rows(differing: list[Twins]) -> list[dict[str, str]]:
    """The twins that differ, side by side. A `*` in the path stands for the architecture."""
    rows = []
    for twins in differing:
        worst = twins.worst
        paths = {member.site.path for member in twins.members.values()}
        row = {"path": worst.path if len(paths) == 1 else kernel_path(worst.path), "function": worst.function}
        row |= {"producer": worst.instruction, "differ in": ", ".join(twins.differences)} | dict.fromkeys(ARCHES, "")
        for arch, (site, nops) in twins.members.items():
            row[arch] = f"{site.verdict}, {place_near(site, site.path)}, {counted(nops, 'NOP')} after"
        rows.append(row)
    return rows


class _Builder:
    def __init__(self, report: Report) -> None:
        self.twins = TwinIndex(report.audit, Sources(report.audit.texts))
        self._suppressed = {
            (item.finding.arch, item.finding.producer.site): f"{item.kind}: {item.reason}" for item in report.suppressed
        }

    def site_row(self, sites: list[Site]) -> Row:
        first = sites[0]
        verdicts = _worst_by_arch(sites)
        twins = {
            arch: Twin(member.site.path, member.site.line, member.site.verdict)
            for site in sites
            for arch, member in self.twins.of(site, site.arch).members.items()
            if arch not in verdicts
        }
        # An architecture that has no rule for the instruction has nothing to add to one that has.
        details = {site.arch: self._details(site) for site in [*filter(is_producer, sites)] or sites}
        values: dict[str, Value] = {
            "path": first.path,
            "line": first.line or position(first),
            "function": first.function,
            "producer": first.instruction,
        }
        for column in next(iter(details.values())):
            values[column] = _merged({arch: detail[column] for arch, detail in details.items()})
        return self._row(values, verdicts, twins, sites)

    def rolled_up(self, listed: list[list[Site]], grouping: Grouping) -> list[Row]:
        groups: dict[tuple[str, str], list[Site]] = defaultdict(list)
        for site in (site for sites in listed for site in sites):
            groups[site.path, site.function if grouping == "function" else ""].append(site)
        kernels: dict[tuple[str, str], dict[Arch, Twin]] = defaultdict(dict)
        for (path, function), sites in groups.items():
            for arch, verdict in _worst_by_arch(sites).items():
                kernels[kernel_path(path), function][arch] = Twin(path, None, verdict)
        rows = []
        for (path, function), sites in groups.items():
            verdicts, counts = _worst_by_arch(sites), Counter(site.verdict for site in sites)
            suppressed = sum((site.arch, site_key(site)) in self._suppressed for site in sites)
            values: dict[str, Value] = {"path": path, "function": function}
            values.update(
                zip(_COUNTS, (len(sites), counts[HAZARD], counts[UNCERTAIN], counts[SAFE], suppressed), strict=True)
            )
            twins = {arch: twin for arch, twin in kernels[kernel_path(path), function].items() if arch not in verdicts}
            rows.append(self._row(values, verdicts, twins, sites))
        return rows

    def _details(self, site: Site) -> dict[str, Value]:
        consumer = site.consumer
        return {
            "delay_class": site.delay_class,
            "consumer": f"{consumer.instruction} at {place_near(consumer, site.path)}" if consumer else None,
            "provenance": site.provenance,
            "present": site.present,
            "required": site.required,
            "configuration": ", ".join(site.configuration) or None,
            "rule": site.rule,
            "basis": site.basis,
            "fix": site.fix if site.verdict != SAFE else None,
            "reason": site.reason,
            "suppressed": self._suppressed.get((site.arch, site_key(site))),
        }

    def _row(
        self, values: dict[str, Value], verdicts: dict[Arch, Verdict], twins: dict[Arch, Twin], sites: list[Site]
    ) -> Row:
        twins = {arch: twins[arch] for arch in ARCHES if arch in twins}
        differences = {name for site in sites for name in self.twins.of(site, site.arch).differences}
        described = [
            f"{arch}: {twin.verdict}" + (f" at line {twin.line}" if twin.line else "") for arch, twin in twins.items()
        ]
        values.update((arch, verdicts.get(arch)) for arch in ARCHES)
        values["twins"] = "; ".join(described) or None
        values["twins_differ"] = ", ".join(sorted(differences, reverse=True)) or None
        return Row(values, verdicts, twins, sites)


def _worst_by_arch(sites: Iterable[Site]) -> dict[Arch, Verdict]:
    return {site.arch: site.verdict for site in sorted(sites, key=lambda site: SEVERITY[site.verdict])}


def _merged(values: Mapping[Arch, Value]) -> Value:
    """One value where the architectures agree, else `wh: 1; bh: 0`."""
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    return "; ".join(f"{arch}: {value}" for arch, value in values.items() if value is not None)
