"""Remembers results together with what they depend on, so that they carry over between configurations.

The same record of dependencies tells the on-disk cache which edits make a file's verdicts stale.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

Setting = tuple[str, int]
Configuration = tuple[Setting, ...]
# `alternative`: another setting of a switch that would change the code that was evaluated.
Kind = Literal["file", "file-name", "name", "declaration", "header", "switch", "alternative"]
_LOW_BITS = 480
_ONE = re.compile("1")
_Result = TypeVar("_Result")


class Memo:
    """A set of dependencies is an integer with one bit for each."""

    def __init__(self) -> None:
        self.configuration: Configuration = ()
        self.used = self._set_switches = self._low_bits = 0
        self._settings: dict[int, Configuration] = {}  # the parts of `configuration`, by their bits
        self._bits: dict[tuple[Kind, Any], int] = {}
        self._at: dict[int, tuple[Kind, Any]] = {}
        self._results: dict[Hashable, list[tuple[int, Configuration, Any]]] = {}

    def bit(self, kind: Kind, key: Hashable) -> int:
        bit = self._bits.get((kind, key))
        if bit is None:
            # Switches get the lowest bits, because testing those takes no time however long the integer is.
            if kind in ("switch", "alternative") and self._low_bits < _LOW_BITS:
                bit, self._low_bits = 1 << self._low_bits, self._low_bits + 1
            else:
                bit = 1 << (_LOW_BITS + len(self._bits))
            self._bits[kind, key] = bit
            self._at[bit.bit_length() - 1] = kind, key
        return bit

    def use(self, kind: Kind, key: Hashable) -> None:
        self.used |= self.bit(kind, key)

    def dependencies(self) -> dict[Kind, list[Any]]:
        """What `used` stands for."""
        return self._decoded(self.used)

    def alternatives(self) -> list[tuple[Setting, str]]:
        """The settings that would change what has been used, each with the file that tests it."""
        used = self.used & ((1 << _LOW_BITS) - 1) if self._low_bits < _LOW_BITS else self.used
        return self._decoded(used)["alternative"]

    def _decoded(self, used: int) -> dict[Kind, list[Any]]:
        keys: dict[Kind, list[Any]] = defaultdict(list)
        for one in _ONE.finditer(bin(used)[:1:-1]):
            kind, key = self._at[one.start()]
            keys[kind].append(key)
        return keys

    def setting(self, switch: str) -> int | None:
        self.use("switch", switch)
        return next((value for name, value in self.configuration if name == switch), None)

    def _settings_behind(self, used: int) -> Configuration:
        switches = used & self._set_switches
        if switches not in self._settings:
            tested = (each for each in self.configuration if switches & self._bits["switch", each[0]])
            self._settings[switches] = tuple(tested)
        return self._settings[switches]

    def get(
        self, key: Hashable, compute: Callable[[], _Result], keep: Callable[[_Result], bool] | None = None
    ) -> _Result:
        result: _Result
        for used, settings, result in self._results.get(key, ()):
            if settings == self._settings_behind(used) if self._set_switches else not settings:
                self.used |= used
                return result
        outer, self.used = self.used, 0
        try:
            result = compute()
            if keep is None or keep(result):
                self._results.setdefault(key, []).append((self.used, self._settings_behind(self.used), result))
            return result
        finally:
            self.used |= outer

    def keep_only(self, kinds: Container[object]) -> None:
        """Drops every result but those whose key is a tuple that starts with one of these."""
        self._results = {key: each for key, each in self._results.items() if isinstance(key, tuple) and key[0] in kinds}

    @contextmanager
    def under(self, configuration: Configuration) -> Iterator[None]:
        """Inside, `used` holds only what has been used since."""
        outer, outer_used = (self.configuration, self._set_switches, self._settings), self.used
        self.configuration, self._settings, self.used = configuration, {}, 0
        self._set_switches = sum(self.bit("switch", name) for name, _ in configuration)
        try:
            yield
        finally:
            self.configuration, self._set_switches, self._settings = outer
            self.used |= outer_used
