"""Which producers one run of the analysis is about. Code that cannot bear on them is passed over."""

from collections.abc import Hashable

from msgspec import Struct

from hazard_audit.analysis.findings import SiteKey


class Focus(Struct, frozen=True, cache_hash=True):
    """Unless it is `thorough`, a run keeps no recordings or MOP configuration, and stops where it would need them."""

    sites: frozenset[SiteKey] | None = None  # None: every site
    functions: frozenset[Hashable] = frozenset()  # deferred calls that lead to the sites
    stored: bool = False  # also whatever is recorded or put in a MOP
    fpu_words: bool = True  # follow stored FPU instructions to where they are played, or else judge them alone
    thorough: bool = True

    def thoroughly(self) -> "Focus":
        """Such a run follows every call, so runs that differ only in `functions` are one."""
        return Focus(self.sites, frozenset(), self.stored, self.fpu_words, True)


class NeedsSetupError(Exception):
    """The run must be repeated, thoroughly."""
