"""Finds a run's files, tells them apart by content and reads them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text
from hazard_audit.common.inputs import disown
from hazard_audit.traces.htp.model import (
    HARNESS_LOG,
    MEASUREMENTS,
    OP_TRACE,
    PROFILE,
    PROFILE_AVERAGES,
    QHAS,
    RUN_TRACE,
    Declaration,
    Run,
)
from hazard_audit.traces.htp.read.declaration import read_declaration, read_measurements
from hazard_audit.traces.htp.read.harness import is_harness_log, read_harness_log
from hazard_audit.traces.htp.read.optrace import read_op_trace
from hazard_audit.traces.htp.read.profile import profile_kind, read_profile
from hazard_audit.traces.htp.read.qhas import read_qhas
from hazard_audit.traces.htp.read.runtrace import read_run_trace
from hazard_audit.traces.jsonfile import decode_json, read_json
from hazard_audit.traces.spreadsheet import MAX_BYTES as MAX_TEXT_BYTES

_KINDS = "a QHAS summary, op trace, run trace, profile, bare-metal log or TOML list of measurements"
_JSON_START = re.compile(rb'\s*(\{|\[\s*[{\]"])')
_ARTIFACT_TYPE = re.compile(rb'"artifact_type"\s*:\s*"(\w{1,40})"')
_ARTIFACTS = {b"QHAS": QHAS, b"OP_TRACE": OP_TRACE, b"RUN_TRACE": RUN_TRACE}
_WITHOUT_HEADER = {b'"htp_resources"': QHAS, b' Overview"': OP_TRACE, b' Runtraces"': RUN_TRACE}
_READABLE_STARTS = (b"\x1f\x8b", b"\xff\xfe", b"\xfe\xff")


def kind_of(data: bytes) -> str | None:
    if _JSON_START.match(data):
        if found := _ARTIFACT_TYPE.search(data):
            return _ARTIFACTS.get(found[1])
        return next((kind for mark, kind in _WITHOUT_HEADER.items() if mark in data), None)
    if len(data) > MAX_TEXT_BYTES or b"\0" in data:
        return None
    text = decode_text(data, "")
    if re.search(r"(?m)^[ \t]*\[\[ *measurement *\]\]", text):
        return MEASUREMENTS
    return profile_kind(text) or (HARNESS_LOG if is_harness_log(text) else None)


def load_run(paths: Sequence[Path], flags: Declaration) -> Run:
    """The files named, and the files that are recognised in the folders named, as one run."""
    found: dict[str, tuple[Path, bytes]] = {}
    skipped = []
    averages: list[tuple[Path, bytes]] = []
    for path, was_named in _files(paths):
        data = read_json(path) if was_named or _may_be_text(path) else b""
        if (kind := kind_of(data)) is None:
            if was_named:
                raise _unrecognised(path, data)
            disown(path)
            skipped.append(path)
        elif kind == PROFILE_AVERAGES:
            averages.append((path, data))
        else:
            _add(found, kind, path, data)
    # The viewer prints its averages while it writes the full profile, and people keep both.
    if not found or (len(averages) == 1 and found.keys() <= {QHAS, OP_TRACE, RUN_TRACE}):
        for path, data in averages:
            _add(found, PROFILE, path, data)
    else:
        skipped += [path for path, _ in averages]
    name = ", ".join(map(str, paths))
    if not found:
        raise UserError(f"{name}: no file here is {_KINDS}")
    if len(found) > 1 and (alone := found.keys() & {HARNESS_LOG, MEASUREMENTS}):
        kind = min(alone)
        raise UserError(f"{found[kind][0]}: {kind} and other files are not one run; name the files that you mean")
    files = {kind: path for kind, (path, _) in found.items()}
    run = Run(name, read_declaration(list(files.values()), flags), files, skipped)
    for kind, (path, data) in found.items():
        _read_into(run, kind, path, data)
    return run


def _add(found: dict[str, tuple[Path, bytes]], kind: str, path: Path, data: bytes) -> None:
    if kind in found:
        raise UserError(f"{found[kind][0]} and {path} are each a {kind}; name the files of one run")
    found[kind] = path, data


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    for path in dict.fromkeys(paths):
        if not path.is_dir():
            yield path, True
            continue
        for child in sorted(path.iterdir()):
            if child.is_file() and not child.name.startswith(".") and not child.name.endswith("htp.toml"):
                yield child, False


def _may_be_text(path: Path) -> bool:
    """Spares reading the models and context binaries that share a folder with the profile."""
    with path.open("rb") as stream:
        head = stream.read(4096)
    return head.startswith(_READABLE_STARTS) or b"\0" not in head


def _unrecognised(path: Path, data: bytes) -> UserError:
    if not data.strip():
        return UserError(f"{path}: the file is empty")
    if b"\0" in data[:4096]:
        return UserError(f"{path}: a binary file; decode a profiling log with qnn-profile-viewer first")
    if _JSON_START.match(data):
        decode_json(data, object, path)  # names a cut or a syntax error
        if found := _ARTIFACT_TYPE.search(data):
            return UserError(f"{path}: its artifact_type is {found[1].decode()}, not QHAS, OP_TRACE or RUN_TRACE")
    elif len(data) > MAX_TEXT_BYTES:
        return UserError(f"{path}: larger than the limit of {MAX_TEXT_BYTES:,} bytes for text")
    return UserError(f"{path}: not {_KINDS}")


def _read_into(run: Run, kind: str, path: Path, data: bytes) -> None:
    if kind == QHAS:
        run.qhas = read_qhas(data, path)
    elif kind == OP_TRACE:
        run.op_trace = read_op_trace(data, path)
    elif kind == RUN_TRACE:
        run.executions += read_run_trace(data, path)
    elif kind == PROFILE:
        run.executions += read_profile(decode_text(data, path), path)
    elif kind == MEASUREMENTS:
        run.measurements = read_measurements(path, run.declaration.conditions)
    else:
        run.harness, *more = read_harness_log(decode_text(data, path), path, run.declaration.build)
        if more:
            raise UserError(f"{path}: a second run starts at line {more[0].line}; split the log, or use `htp sweep`")
