"""Finds the rule table for a run: `--gcc-src` or `--rules`, else the user's cache, the shipped tables and GitHub."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from hazard_audit.common.errors import UserError
from hazard_audit.common.locations import shipped_data, user_cache
from hazard_audit.compiler.pin import VERSION, Pin, read_pin
from hazard_audit.compiler.store import RuleStore, read_saved
from hazard_audit.compiler.table import ResolvedRules, RuleTable, SavedTable

TIP = "tip"
NEAREST = "nearest"

_RELEASE_TAG = re.compile(r"v?\d+\.\d+\.\d+(-.+)?")
_Result = TypeVar("_Result")


def resolve_rules(
    root: Path | None,
    *,
    sfpi: str | None = None,
    gcc_src: Path | None = None,
    saved: Path | None = None,
    offline: bool = False,
) -> ResolvedRules:
    """The rules for the checkout at `root`. If they cannot be had, `table` is None and `problem` says what to do.

    Raises `UserError` only for bad usage: an `sfpi` that cannot be a tag, or a `gcc_src` or `saved` that is none.
    """
    if sfpi is not None and not VERSION.fullmatch(sfpi):
        raise UserError(f"{sfpi!r} is not an sfpi version; give a release tag such as 7.69.0, or {NEAREST}")
    pin = read_pin(root) if root else Pin(None, None)
    finder = _Finder(offline)
    version = pin.version if sfpi in (None, NEAREST) else sfpi
    table = read_saved(saved) if saved and not gcc_src else None
    if gcc_src is not None:
        resolved = finder.from_source_tree(gcc_src, pin.version)
        ignored = [name for name, given in (("--sfpi", sfpi), ("--rules", saved)) if given]
        finder.warnings += [f"{name} has no effect together with --gcc-src" for name in ignored]
    elif table and saved:
        resolved = finder.from_saved(table, saved, version)
    elif version:
        resolved = finder.from_version(version)
    else:
        where = f"{root} has no usable sfpi-version file" if root else "the input is in no tt-metal or tt-llk checkout"
        resolved = ResolvedRules(None, None, None, False, "none", problem=finder.problem(f"no sfpi pin: {where}"))
    if sfpi == NEAREST and resolved.table is None and gcc_src is None:
        resolved = finder.nearest(version, table) or resolved
    resolved = replace(
        resolved,
        pinned=finder.is_release(resolved, pin.version),
        pin_path=pin.path.relative_to(root).as_posix() if pin.path and root else None,
        pinned_version=pin.version,
    )
    return replace(resolved, warnings=(*pin.warnings, *dict.fromkeys(finder.warnings)))


def _distance(version: str, wanted: str | None) -> tuple[int, ...]:
    """Of two that are equally far, the older is nearer: it tends to pad more. With nothing wanted, the newest is."""
    numbers, goal = ([int(part) for part in re.findall(r"\d+", each)[:3]] for each in (version, wanted or ""))
    if len(goal) < 3:
        return tuple(-number for number in numbers)
    within = [abs(mine - theirs) for mine, theirs in zip(numbers, goal, strict=False)]
    if within[0]:  # minor numbers of different series cannot be compared
        return within[0], *(number if numbers > goal else -number for number in numbers)
    return 0, *within[1:], *numbers


class _Finder:
    """The reader and the network client load only when no stored table serves."""

    def __init__(self, offline: bool) -> None:
        self._offline = offline
        self._cache = RuleStore(user_cache())
        self._stores = {"cache": self._cache, "shipped": RuleStore(shipped_data("cache"))}
        self.warnings: list[str] = []

    def from_source_tree(self, folder: Path, pinned_version: str | None) -> ResolvedRules:
        from hazard_audit.compiler.derive import derive_table
        from hazard_audit.compiler.source_tree import SourceTree

        tree = SourceTree(folder)
        commit = tree.commit()
        pinned = commit is not None and commit == self._tags().get(pinned_version or "")
        resolved = ResolvedRules(None, pinned_version if pinned else None, commit, pinned, "gcc-src")
        try:
            return replace(
                resolved, table=derive_table(tree.read, commit, f"the source tree {folder}", tree.neighbours())
            )
        except UserError as error:
            return replace(resolved, problem=self.problem(f"no compiler rules in {folder}: {error}"))

    def from_version(self, version: str) -> ResolvedRules:
        commit = self._tags().get(version)
        try:
            commit = commit or self._fetch_commit(version)
            for origin, store in self._stores.items():
                if table := self._or_warn("ignored", store.table, commit):
                    return ResolvedRules(table, version, commit, False, origin)
            return ResolvedRules(self._fetch_table(commit), version, commit, False, "github")
        except UserError as error:
            problem = self.problem(f"no compiler rules for sfpi {version}: {error}", network_helps=True)
            return ResolvedRules(None, version, commit, False, "none", problem=problem)

    def from_saved(self, table: SavedTable, path: Path, version: str | None) -> ResolvedRules:
        label = table.sfpi_version or table.saved_for
        commit = self._tags().get(version or "")
        if commit and table.gcc_commit:
            fits = commit == table.gcc_commit
        else:
            fits = version is None or label in (None, version)
        if fits:
            known = version if commit and table.gcc_commit else table.sfpi_version
            return ResolvedRules(table, known, table.gcc_commit, False, "file")
        owner = f"sfpi {label}" if label and label != version else f"sfpi-gcc {table.gcc_commit}"
        cause = f"no compiler rules for sfpi {version}: {path} holds those of {owner}"
        return ResolvedRules(None, version, commit, False, "none", problem=self.problem(cause))

    def nearest(self, wanted: str | None, saved: SavedTable | None) -> ResolvedRules | None:
        own = saved.sfpi_version if saved and _RELEASE_TAG.fullmatch(saved.sfpi_version or "") else None
        releases = [tag for tag in self._at_hand() if _RELEASE_TAG.fullmatch(tag)]
        for version in sorted([own, *releases] if own else releases, key=lambda each: _distance(each, wanted)):
            if saved and version == own:
                return ResolvedRules(saved, version, saved.gcc_commit, False, "file")
            if (resolved := self.from_version(version)).table:
                return resolved
        return None

    def is_release(self, resolved: ResolvedRules, version: str | None) -> bool:
        """Two releases can share a commit."""
        commit = self._tags().get(version or "")
        return bool(version and (resolved.sfpi_version == version or (commit and commit == resolved.gcc_commit)))

    def _at_hand(self) -> list[str]:
        stores = self._stores.values()
        return [tag for tag, commit in self._tags().items() if any(store.has_table(commit) for store in stores)]

    def _tags(self) -> dict[str, str]:
        lists = [self._or_warn("ignored", store.tags) or {} for store in reversed(self._stores.values())]
        return {tag: commit for tags in lists for tag, commit in tags.items()}

    def _require_network(self) -> None:
        if self._offline:
            raise UserError("they are neither cached nor shipped, and --offline rules out GitHub")

    def _fetch_commit(self, version: str) -> str:
        self._require_network()
        from hazard_audit.compiler.github import SFPI_REPOSITORY, GitHub

        commit = GitHub().gcc_commit(None if version == TIP else version)
        if _RELEASE_TAG.fullmatch(version):  # any other name may be a branch, which moves
            tags = (self._or_warn("ignored", self._cache.tags) or {}) | {version: commit}
            self._or_warn("not cached", self._cache.save_tags, tags, f"{SFPI_REPOSITORY} on GitHub")
        return commit

    def _fetch_table(self, commit: str) -> RuleTable:
        self._require_network()
        from hazard_audit.compiler.derive import derive_table
        from hazard_audit.compiler.github import GCC_REPOSITORY, CommitFiles, GitHub

        files = CommitFiles(GitHub(), commit)
        try:
            table = derive_table(files.read, commit, f"{GCC_REPOSITORY} at {commit}", files.neighbours())
        except UserError as error:
            raise files.failure or error from None
        if files.failure:
            self.warnings.append(f"some compiler sources are missing, so the rules are not cached: {files.failure}")
        else:
            self._or_warn("not cached", self._cache.save_table, commit, table)
        return table

    def _or_warn(self, outcome: str, action: Callable[..., _Result], *arguments: object) -> _Result | None:
        """A damaged or read-only cache costs a warning, not the run."""
        try:
            return action(*arguments)
        except UserError as error:
            self.warnings.append(f"{outcome}: {error}")
            return None

    def problem(self, cause: str, network_helps: bool = False) -> str:
        ways = [
            "where GitHub can be reached, run `hazard-audit rules --save FILE`; commit it, and pass --rules FILE",
            "derive the rules from an sfpi-gcc source tree with --gcc-src DIR",
            "accept another compiler's rules with --sfpi nearest, or --sfpi VERSION "
            f"(available offline: {', '.join(self._at_hand()) or 'none'})",
            'in hazard-audit.toml, these are rules = "FILE" and sfpi = "nearest"',
        ]
        if network_helps:
            ways.insert(0, "run with network access to GitHub, and set GITHUB_TOKEN if it limits your requests")
        return "\n".join([cause, "Ways forward:", *(f"- {way}" for way in ways)])
