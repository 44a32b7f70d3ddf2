"""Short names for the instructions that the tests' kernels are made of."""

import re

RULES = ("--offline", "--sfpi", "7.69.0")
INSTRUCTIONS = {
    "MUL": "TTI_SFPMUL(0, 1, 9, 2, 0)",  # writes LReg2
    "USE": "TTI_SFPSTORE(2, 0, 3, 0)",  # too soon after MUL on Wormhole only
    "IADD": "TTI_SFPIADD(0, 3, 2, 4)",  # too soon after MUL everywhere
    "OTHER": "TTI_SFPLOADI(7, 0, 0)",
    "PAD": "TTI_SFPNOP",
}
_ADDED = re.compile(r"«(.*?)(?:→(.*?))?»", re.DOTALL)


def spelled(text):
    return re.sub(rf"\b({'|'.join(INSTRUCTIONS)})\b", lambda found: INSTRUCTIONS[found[0]], text)


def before_and_after(text):
    """«new» marks what the fix adds, and «old→new» what it replaces."""
    before = _ADDED.sub(lambda found: "" if found[2] is None else found[1], text)
    after = _ADDED.sub(lambda found: found[1] if found[2] is None else found[2], text)
    return spelled(before), spelled(after)
