"""What a run compares with, and which stored decisions it honours."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from hazard_audit.analysis.findings import Verdict


class ReviewOptions(Struct, frozen=True):
    config: Path | None = None  # None: the nearest one
    use_config: bool = True
    explicit: frozenset[str] = frozenset()  # `AuditOptions` fields that beat the file even at their default value
    base: str | None = None
    baseline: Path | None = None  # None: the configuration's
    baseline_action: Literal["read", "write", "prune"] = "read"
    use_suppressions: bool = True  # both comments and the baseline
    fail_on: tuple[Verdict, ...] | None = None  # None: the configuration's
    suggest: bool | None = None  # an edit for each reported hazard, which costs further audits; None: with a base
    counts_cycles: bool = False  # with a base, how the cycles of the changed files' functions differ
