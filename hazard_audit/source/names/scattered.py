"""The declarations that a name's users need not include. It may list too much."""

from functools import cached_property

from hazard_audit.source.preprocess.blocks import Scope
from hazard_audit.source.preprocess.enclosing import Enclosing
from hazard_audit.source.preprocess.tree import Derived, SourceTree


class Scattered(Derived):
    def __init__(self, tree: SourceTree) -> None:
        super().__init__(tree)
        self.additions: dict[str, list[str]] = {}  # for a name, the files that may add to its declarations
        self.adders: set[str] = set()  # those of them that do not declare it first
        self.macros: dict[str, list[str]] = {}  # for a name, the macros that add to it
        self.operators: dict[str, list[tuple[str, set[bytes] | None]]] = {}
        self.usings: dict[str, set[str]] = {}
        self._enumerations: set[bytes] = set()
        for path, skimmed in tree.skims.items():
            for each in skimmed.additions:
                paths = tree.mentions(each.macro) if each.macro else [path]
                self.additions.setdefault(each.name, []).extend(paths)
                self.macros.setdefault(each.name, []).extend(filter(None, [each.macro]))
                self.adders.update(() if each.is_to_its_own else paths)
            for name, words in skimmed.operators:
                self.operators.setdefault(name, []).append((path, words))
            for used in skimmed.usings:
                self.usings.setdefault(used, set()).add(path)
            self._enumerations.update(skimmed.enumerations)

    @cached_property
    def namespaces(self) -> dict[str, dict[Scope, list[str]]]:
        """For a name, the namespaces that have it, and the files that open each."""
        named: dict[str, dict[Scope, list[str]]] = {}
        enclosing = self._tree.derived(Enclosing).scopes
        for path, skimmed in self._tree.skims.items():
            for each in sorted(skimmed.namespaces):
                named.setdefault(each[-1], {}).setdefault((enclosing.get(path) or ()) + each, []).append(path)
        return named

    @cached_property
    def enumeration_operators(self) -> frozenset[str]:
        """The symbols of those that may take an enum."""
        return frozenset(
            name.removeprefix("operator")
            for name, declared in self.operators.items()
            if name != "operator=" and any(words is None or words & self._enumerations for _, words in declared)
        )
