"""From the compiler's delay classes to cycles, which its machine description does not state."""

# Cycles from issue until the instruction is out of the way; a follower needs one slot fewer between them.
DELAY_CYCLES: dict[str, int] = {"none": 1, "static": 2, "dynamic": 2}

DELAY_SOURCES: dict[str, str] = {
    "none": "sfpi-gcc rtl-rvtt-schedule.cc never pads it",
    "static": "sfpi-gcc rtl-rvtt-schedule.cc adds one SFPNOP; tt-isa-documentation WormholeB0 SFPSHFT2.md@a052bcc",
    "dynamic": "sfpi-gcc rtl-rvtt-schedule.cc adds one SFPNOP; tt-isa-documentation BlackholeA0 SFPMAD.md@241b4ea",
}
