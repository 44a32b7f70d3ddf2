"""The shape and scenario of a measurement. What nobody declared and no file shows stays unknown."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hazard_audit.common.errors import UserError

UNDECLARED = "undeclared"
SCENARIO_SYNTAX = {
    "batch": "single or batch=N",
    "state": "cold or warm",
    "chip": "the chip, such as v75",
    "threads": "threads=N",
    "ddr": "ddr=inside or ddr=outside",
}
"""The attributes that every scenario needs, and how to write each."""

Scenario = str | Mapping[str, str | int | bool]

_UNKNOWN = {"", "?", "-", "unknown", UNDECLARED, "tbd", "todo", "n/a"}
_COUNT = "[1-9][0-9]{0,8}"
_VALUES = {"batch": _COUNT, "threads": _COUNT, "state": "cold|warm", "ddr": "inside|outside"}
_SYNONYMS = {("batch", "single"): "1", ("ddr", "true"): "inside", ("ddr", "false"): "outside"}


@dataclass(frozen=True)
class Conditions:
    shape: str | None = None
    scenario: dict[str, str] = field(default_factory=dict)
    threads_seen: int | None = None
    """For a QNN run, the HVX threads that are seen to run an op. That is a result, and no part of the scenario."""

    def overlaid(self, other: "Conditions") -> "Conditions":
        """These conditions, replaced wherever `other` says something."""
        return replace(self, shape=other.shape or self.shape, scenario=self.scenario | other.scenario)

    def with_state(self, state: str) -> "Conditions":
        return replace(self, scenario=self.scenario | {"state": state})

    def count(self, attribute: str) -> int | None:
        return int(self.scenario[attribute]) if attribute in self.scenario else None

    def undeclared(self) -> list[str]:
        return [name for name in SCENARIO_SYNTAX if name not in self.scenario]

    def scenario_text(self) -> str:
        names = [name for name in SCENARIO_SYNTAX if name in self.scenario]
        names += sorted(self.scenario.keys() - SCENARIO_SYNTAX.keys())
        return ", ".join(scenario_word(name, self.scenario[name]) for name in names) or UNDECLARED


def scenario_word(name: str, value: str | None) -> str:
    """One attribute as a user would write it."""
    if value is None:
        return UNDECLARED
    if (name, value) == ("batch", "1"):
        return "single"
    return value if name == "state" else f"{name}={value}"


def parse_conditions(shape: str | None, scenario: Scenario | None, where: object) -> Conditions:
    """`where` is only for errors."""
    if isinstance(scenario, str):
        pairs = [_attribute(word, where) for word in _words(scenario)]
    else:
        pairs = [(name.casefold(), str(value).strip().casefold()) for name, value in (scenario or {}).items()]
    attributes: dict[str, str] = {}
    for name, written in pairs:
        value = _SYNONYMS.get((name, written), written)
        if value in _UNKNOWN:
            continue
        if not re.fullmatch(_VALUES.get(name, ".+"), value, re.DOTALL):
            raise UserError(f"{where}: scenario {name} cannot be {value!r}; write {SCENARIO_SYNTAX[name]}")
        if attributes.setdefault(name, value) != value:
            raise UserError(f"{where}: the scenario gives {name} twice, as {attributes[name]} and as {value}")
    return Conditions(normal_shape(shape), attributes)


def normal_shape(shape: str | None) -> str | None:
    """`64^3 U8` and `64 x 64 x 64, u8` are one shape."""
    text = (shape or "").replace("\u00b3", "^3").replace("\u00d7", "x")
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace(",", " ").split())
    text = re.sub(r"\b(\d{1,9}) ?\^ ?3\b", r"\1x\1x\1", text)
    text = re.sub(r"(?<=\d) ?[x*] ?(?=\d)", "x", re.sub(" ?= ?", "=", text))
    return None if text in _UNKNOWN else text


def _words(scenario: str) -> list[str]:
    text = re.sub(" ?= ?", "=", " ".join(scenario.casefold().split()))
    text = re.sub(r"\b(batch|threads)(?: of |[ :_-]?)(?=\d)", r"\1=", text)
    return [word for word in re.split("[ ,;]", text) if word not in _UNKNOWN]


def _attribute(word: str, where: object) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if equals and name:
        return name, value
    if word in ("single", "single-op"):
        return "batch", "1"
    if word in ("cold", "warm"):
        return "state", word
    if re.fullmatch(r"v\d+", word):
        return "chip", word
    raise UserError(
        f"{where}: {word!r} is not a scenario word. Write {'; '.join(SCENARIO_SYNTAX.values())}; or your own NAME=VALUE"
    )
