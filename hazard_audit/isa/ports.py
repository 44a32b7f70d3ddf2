"""Where a RISC-V store reaches the coprocessor. From tt-metal's tensix.h and tt_t6_trisc_map.h."""

from hazard_audit.isa.arch import Arch

PORT, QUASAR_PORT = 0xFFE40000, 0x0080F000  # of the instruction buffer
MOP_ADDRESS: dict[Arch, int] = {"wh": 0xFFB80000, "bh": 0xFFB80000, "qsr": 0x0080E000}
