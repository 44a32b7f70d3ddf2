"""Finds the rule table for a run: `--gcc-src`, then the user's cache, the shipped tables and GitHub."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from hazard_audit.common.errors import UserError
from hazard_audit.common.locations import shipped_data, user_cache
from hazard_audit.compiler.pin import VERSION, Pin, read_pin
from hazard_audit.compiler.store import RuleStore
from hazard_audit.compiler.table import ResolvedRules, RuleTable

TIP = "tip"

_RELEASE_TAG = re.compile(r"v?\d+\.\d+\.\d+(-.+)?")
_Result = TypeVar("_Result")


def resolve_rules(
    root: Path | None, *, sfpi: str | None = None, gcc_src: Path | None = None, offline: bool = False
) -> ResolvedRules:
    """The rules for the checkout at `root`. If they cannot be had, `table` is None and `problem` says what to do.

    Raises `UserError` only for bad usage: an `sfpi` that cannot be a tag, or a `gcc_src` that is no sfpi-gcc tree.
    """
    if sfpi is not None and not VERSION.fullmatch(sfpi):
        raise UserError(f"{sfpi!r} is not an sfpi version; give a release tag such as 7.69.0")
    pin = read_pin(root) if root else Pin(None, None)
    finder = _Finder(offline)
    if gcc_src is not None:
        resolved = finder.from_source_tree(gcc_src, pin.version)
        if sfpi:
            finder.warnings.append("--sfpi has no effect together with --gcc-src")
    elif version := sfpi or pin.version:
        resolved = replace(finder.from_version(version), pinned=version == pin.version)
    else:
        where = f"{root} has no usable sfpi-version file" if root else "the input is in no tt-metal or tt-llk checkout"
        resolved = ResolvedRules(None, None, None, False, "none", problem=finder.problem(f"no sfpi pin: {where}"))
    return replace(
        resolved,
        pin_path=pin.path.relative_to(root).as_posix() if pin.path and root else None,
        pinned_version=pin.version,
        warnings=(*pin.warnings, *dict.fromkeys(finder.warnings)),
    )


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
            return replace(resolved, table=derive_table(tree.read, commit, f"the source tree {folder}"))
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
            table = derive_table(files.read, commit, f"{GCC_REPOSITORY} at {commit}")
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
        stores = self._stores.values()
        stored = [tag for tag, commit in self._tags().items() if any(store.has_table(commit) for store in stores)]
        ways = [
            f"name an sfpi release with --sfpi VERSION (available offline: {', '.join(stored) or 'none'})",
            "derive the rules from an sfpi-gcc source tree with --gcc-src DIR",
        ]
        if network_helps:
            ways.insert(0, "run with network access to GitHub, and set GITHUB_TOKEN if it limits your requests")
        return "\n".join([cause, "Ways forward:", *(f"- {way}" for way in ways)])
