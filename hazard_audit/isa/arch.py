"""The Tensix architectures."""

from typing import Literal

Arch = Literal["wh", "bh", "qsr"]

ARCHES: tuple[Arch, ...] = ("wh", "bh", "qsr")
ARCH_NAMES: dict[Arch, str] = {"wh": "Wormhole", "bh": "Blackhole", "qsr": "Quasar"}
ARCH_MACROS: dict[Arch, str] = {"wh": "ARCH_WORMHOLE", "bh": "ARCH_BLACKHOLE", "qsr": "ARCH_QUASAR"}
