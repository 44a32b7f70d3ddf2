"""Describes a finding by its content, so that it is recognised after the code around it has changed.

Baselines store these descriptions: a change to how one is made needs a new baseline version.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path

from msgspec import Struct

from hazard_audit.analysis.findings import Finding, Location, Verdict
from hazard_audit.audit.results import Audit, Site
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_text
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess.layout import is_library

_TOKEN = re.compile(r"(?:\s|\\\n|//[^\n]*|/\*.*?\*/)*(\w+|.?)", re.DOTALL)
_ASSEMBLY_COMMENT = re.compile(r"#|//|/\*|;")
_MAX_TOKENS = 400
_PLAIN_CALL = re.compile(rf"\w+\([^()/\\]{{0,{_MAX_TOKENS - 3}}}\)|\w+(?=;)")
_NEIGHBOURS = 2


class Identity(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`producer` and `consumer` are the instructions as written, without spacing and comments."""

    path: str
    function: str
    arch: Arch
    rule: str
    verdict: Verdict
    producer: str
    consumer: str = ""
    consumer_function: str = ""  # only where it differs
    reason_code: str = ""
    missing: int = 0  # slots
    conditional: bool = False  # not in the default build
    occurrence: tuple[int, int] = (1, 1)  # the nth of so many producers with this text in the function
    surroundings: str = ""  # a digest of the instructions around the producer

    @property
    def content(self) -> tuple[str, ...]:
        return self.arch, self.rule, self.verdict, self.reason_code, self.producer, self.consumer

    @property
    def badness(self) -> tuple[int, bool]:
        """A finding that grows in either respect is new."""
        return self.missing, not self.conditional


def fingerprints(identities: list[Identity]) -> list[str]:
    """One for each, all different. No path goes into them, so a file can move."""
    digests = [_digest(*one.content, one.function, one.consumer_function, one.occurrence[0]) for one in identities]
    seen: Counter[str] = Counter()
    unique = []
    for digest in digests:
        seen[digest] += 1
        unique.append(digest if seen[digest] == 1 else _digest(digest, seen[digest]))
    return unique


def _digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="backslashreplace")).hexdigest()[:16]


class AuditedCode:
    """The instructions of an audit, as text. Its paths start at `folder`."""

    def __init__(self, audit: Audit, folder: Path, locate: Callable[[Path], Path] = Path) -> None:
        """`locate` finds this revision's copy of a file."""
        self.audit = audit
        self._folder, self._locate = folder, locate
        self._line_starts: dict[str, list[int]] = {}
        self._listings: dict[tuple[str, str], list[str]] = {}
        self._functions: dict[tuple[str, str], list[Site]] = defaultdict(list)
        self._places: dict[object, tuple[str, int]] = {}
        for site in audit.sites:
            if (place := _place(site)) not in self._places:
                sites = self._functions[site.path, site.function]
                self._places[place] = site.function, len(sites)
                sites.append(site)

    @cached_property
    def identities(self) -> list[Identity]:
        """In the order of the audit's findings."""
        return [self._identify(finding) for finding in self.audit.findings]

    def _identify(self, finding: Finding) -> Identity:
        producer, consumer = finding.producer, finding.consumer
        if finding.kernel and consumer and is_library(producer.path) and not is_library(consumer.path):
            # It is the kernel's line that people edit, and the library may lie anywhere.
            producer, consumer = consumer, producer
        text, _ = self._read(producer)
        # A macro's instruction is listed once, whichever function it was expanded in.
        function, index = self._places.get(_place(producer), (producer.function, -1))
        listing, index = (self._listing(producer.path, function), index) if index >= 0 else ([text], 0)
        before = islice((other for other in reversed(listing[:index]) if "NOP" not in other.upper()), _NEIGHBOURS)
        after = islice((other for other in listing[index + 1 :] if "NOP" not in other.upper()), _NEIGHBOURS)
        return Identity(
            producer.path,
            producer.function,
            finding.arch,
            finding.rule,
            finding.verdict,
            text,
            consumer=self._read(consumer)[0] if consumer else "",
            consumer_function=consumer.function if consumer and consumer.function != producer.function else "",
            reason_code=finding.reason_code or "",
            missing=max((finding.required or 0) - (finding.present or 0), 0),
            conditional=bool(finding.configuration),
            occurrence=(listing[:index].count(text) + 1, listing.count(text)),
            surroundings=_digest(*before, "", *after)[:8],
        )

    def holds(self, other: Identity) -> bool:
        """Whether this code has the producer of another revision's finding, in the same file and function."""
        if other.path in self.audit.texts or (other.path, other.function) in self._functions:
            return other.producer in self._listing(other.path, other.function)
        path = self._locate(self._folder / other.path)
        try:
            text = read_text(path)
        except UserError:
            return path.exists()
        return other.function.rpartition("::")[2] in text and other.producer.partition("(")[0] in text

    def lines(self, location: Location) -> range:
        """The lines that the instruction and its operands are written on."""
        return range(0) if location.line is None else range(location.line, location.line + self._read(location)[1])

    def _listing(self, path: str, function: str) -> list[str]:
        if (path, function) not in self._listings:
            self._listings[path, function] = [self._read(site)[0] for site in self._functions.get((path, function), ())]
        return self._listings[path, function]

    def _read(self, where: Location | Site) -> tuple[str, int]:
        """The instruction's text, and how many lines it takes."""
        text = self.audit.texts.get(where.path)
        if text is None or where.line is None:
            return where.instruction, 1
        if where.path not in self._line_starts:
            self._line_starts[where.path] = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        starts = self._line_starts[where.path]
        if not 0 < where.line < len(starts):
            return where.instruction, 1
        line = text[starts[where.line - 1] : starts[where.line] - 1]
        is_assembly = where.provenance == "assembled" or where.offset is not None or where.path.endswith((".s", ".S"))
        named = None
        if is_assembly or not where.column:
            named = re.search(rf"\b\w*{re.escape(where.instruction)}\b", line, re.IGNORECASE)
        column = where.column - 1 if where.column else named.start() if named else 0
        if is_assembly:
            statement = _ASSEMBLY_COMMENT.split(line[named.start() :])[0] if named else where.instruction
            mnemonic, *operands = statement.split() or [where.instruction]
            return f"{mnemonic}({''.join(operands)})", 1
        start = starts[where.line - 1] + column
        call, end = _call_at(text, start)
        return call, text.count("\n", start, end) + 1


def _place(where: Location | Site) -> tuple[object, ...]:
    return where.path, where.line, where.column, where.offset, where.function if where.offset is not None else ""


def _call_at(text: str, start: int) -> tuple[str, int]:
    """A name, which may be qualified, with its parenthesised operands; and where that ends."""
    if plain := _PLAIN_CALL.match(text, start):
        return "".join(plain[0].split()), plain.end()
    tokens: list[str] = []
    depth, end = 0, start
    for found in islice(_TOKEN.finditer(text, start), _MAX_TOKENS):
        token = found[1]
        if not token or (tokens and depth == 0 and token not in "(:" and tokens[-1] != ":"):
            break
        tokens.append(token)
        end = found.end()
        depth += (token == "(") - (token == ")")
        if token == ")" and depth <= 0:
            break
    return "".join(tokens), end
