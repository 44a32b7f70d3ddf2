"""`check --format sarif`: SARIF 2.1.0, within the rules of GitHub code scanning."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from hazard_audit import __version__
from hazard_audit.analysis.findings import Location
from hazard_audit.common.text import to_markdown, to_text
from hazard_audit.isa.catalog import Rule, catalog
from hazard_audit.report.excerpt import Sources
from hazard_audit.report.json_report import encode
from hazard_audit.report.model import Edit, Report, Reported
from hazard_audit.report.repository import RepositoryPaths
from hazard_audit.report.rule_page import rule_blocks
from hazard_audit.report.wording import hidden_line, level, listed_hidden, one_line, place, primary, worst_first

MAX_RESULTS = 5_000  # code scanning keeps no more
FINGERPRINT_KEY = "hazardAudit/v1"
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MAX_DESCRIPTION = 1_024

_Json = dict[str, Any]


def render_sarif(report: Report, base: Path = Path()) -> str:
    """`base` is the folder that the report's paths start from."""
    audit = report.audit
    kept = worst_first(report.findings)[:MAX_RESULTS]
    results = _Results(report, base)
    invocation = {
        "executionSuccessful": audit.rules.table is not None and not audit.coverage.skipped_files,
        "exitCode": int(report.exit_code),
        "toolExecutionNotifications": _notifications(report, left_out=len(report.findings) - len(kept)),
    }
    run = {
        "tool": {
            "driver": {"name": "hazard-audit", "version": __version__, "rules": [*map(_rule, catalog().values())]}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [results.result(reported) for reported in kept],
        "properties": {
            "sfpiVersion": audit.rules.sfpi_version,
            "gccCommit": audit.rules.gcc_commit,
            "pinned": audit.rules.pinned,
        },
    }
    document = encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})
    try:
        return msgspec.json.format(document, indent=1) + "\n"
    except msgspec.DecodeError:  # it refuses the escapes of a file name that is not UTF-8
        return document + "\n"


def _rule(rule: Rule) -> _Json:
    help_blocks = rule_blocks(rule, heading_level=3)
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.title[0].upper() + rule.title[1:]},
        "fullDescription": {"text": rule.trigger[:_MAX_DESCRIPTION]},
        "help": {"text": to_text(help_blocks), "markdown": to_markdown(help_blocks)},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": ["correctness", *rule.arches]},
    }


def _notifications(report: Report, left_out: int) -> list[_Json]:
    audit = report.audit
    warnings = [audit.rules.caveat, *audit.rules.warnings, *audit.warnings]
    warnings += [
        f"hidden by this change: {place(primary(item.finding))}: {hidden_line(item)}" for item in listed_hidden(report)
    ]
    warnings += [f"{place(item)}: {item.message}" for item in report.unused]
    if left_out:
        warnings.append(f"{left_out:,} less severe results were left out: code scanning keeps {MAX_RESULTS:,}")
    notes = [("error", audit.rules.problem), *(("warning", text) for text in dict.fromkeys(warnings))]
    notes += [("note", f"{gap.path}: left out: {gap.reason}") for gap in audit.coverage.left_out]
    return [{"level": kind, "message": {"text": _literal(text)}} for kind, text in notes if text]


def _literal(text: str) -> str:
    """In a SARIF message, square brackets would start a link."""
    return re.sub(r"([\\\[\]])", r"\\\1", text)


class _Results:
    def __init__(self, report: Report, base: Path) -> None:
        self._sources = Sources(report.audit.texts)
        self._paths = RepositoryPaths(base)
        self._rule_indexes = {rule: index for index, rule in enumerate(catalog())}

    def result(self, reported: Reported) -> _Json:
        finding = reported.finding
        related = {f"producer {finding.producer.instruction}": finding.producer} if finding.consumer else {}
        related |= {f"call {n} ({call.instruction})": call for n, call in enumerate(finding.call_path, 1)}
        links = [f"[{_literal(label)}]({number})" for number, label in enumerate(related, 1)]
        message = _literal(f"{one_line(finding)}. Fix: {finding.fix.rstrip('.')}.")
        result: _Json = {
            "ruleId": finding.rule,
            "ruleIndex": self._rule_indexes[finding.rule],
            "level": level(reported),
            "message": {"text": message + (f" See {', '.join(links)}." if links else "")},
            "locations": [self._location(primary(finding))],
            "relatedLocations": [
                {"id": number, **self._location(at), "message": {"text": _literal(label)}}
                for number, (label, at) in enumerate(related.items(), 1)
            ],
            "partialFingerprints": {FINGERPRINT_KEY: reported.fingerprint},
            "properties": {
                "arch": finding.arch,
                "verdict": finding.verdict,
                "basis": finding.basis,
                "category": finding.category,
            },
        }
        if reported.edit:
            result["fixes"] = [self._fix(reported.edit, finding.fix)]
        return result

    def _location(self, at: Location) -> _Json:
        """An instruction in ELF input is put on its C++ line if that is known, else on line 1 of the binary."""
        if at.line is not None:
            path, line, (start, end) = at.path, at.line, self._sources.span(at)
        else:
            path, line, start, end = *((at.source.path, at.source.line) if at.source else (at.path, 1)), 0, 1
        region = {"startLine": line, "startColumn": start + 1, "endLine": line, "endColumn": end + 1}
        location: _Json = {"physicalLocation": {"artifactLocation": self._artifact(path), "region": region}}
        if at.function:
            location["logicalLocations"] = [{"name": at.function, "kind": "function"}]
        if at.offset is not None:
            location["properties"] = {"offset": at.offset}
        return location

    def _artifact(self, path: str) -> _Json:
        found = self._paths.of(path)
        return {"uri": found.as_uri() if found.is_absolute() else quote(os.fsencode(found.as_posix()))}

    def _fix(self, edit: Edit, description: str) -> _Json:
        replacement = {
            "deletedRegion": {"startLine": edit.start_line, "endLine": edit.end_line},
            "insertedContent": {"text": edit.replacement},
        }
        change = {"artifactLocation": self._artifact(edit.path), "replacements": [replacement]}
        return {"description": {"text": _literal(description)}, "artifactChanges": [change]}
