"""A memo for kernels. Their results are stored for one version of the library, so it tracks only their own files."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import islice

from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Kind, Memo


class KernelMemo(Memo):
    def __init__(self) -> None:
        super().__init__()
        self._by_use: defaultdict[int, list[Hashable]] = defaultdict(list)  # the keys of the first `_listed` results
        self._listed = 0

    def bit(self, kind: Kind, key: str) -> int:
        is_tracked = kind in ("present", "absent") or (kind == "text" and not layout.is_library(key))
        return super().bit(kind, key) if is_tracked else 0

    def use(self, kind: Kind, key: str) -> None:
        if kind in ("present", "absent", "text"):
            self.used |= self.bit(kind, key)

    def forget(self, changed: Iterable[tuple[Kind, str]]) -> None:
        """This is done for each kernel, so it does not go through all that is known of the library."""
        for key, (used, _) in islice(reversed(self._results.items()), len(self._results) - self._listed):
            if used:
                self._by_use[used].append(key)
        stale = sum({self._bits[each] for each in changed})
        for used in [each for each in self._by_use if each & stale]:
            for key in self._by_use.pop(used):
                del self._results[key]
        self._listed = len(self._results)

    def drop(self, is_spare: Callable[[object], bool]) -> None:
        """Such results. Those that were computed from them stay."""
        self._results = {key: each for key, each in self._results.items() if not is_spare(each[1])}
        self._by_use.clear()
        self._listed = 0

    def forget_files(self, paths: list[str]) -> None:
        self.forget(("text", path) for path in paths if ("text", path) in self._bits)
