"""Synthetic checkouts in which calls, recordings, MOPs and switches cross files."""

import random

from tests.source.checkout import BH, KERNELS, WH

API = "tt_metal/hw/inc/api/compute/"
_PLAIN = (
    "TTI_SFPMAD(0, 1, 2, 3, 0);",
    "TTI_SFPMAD(0, 1, 2, 4, 0);",
    "TTI_SFPSTORE(3, 0, 3, 0);",
    "TTI_SFPIADD(0, 4, 3, 4);",
    "TTI_SFPNOP;",
    "TTI_SFPNOP;",
    "TTI_SFPLOAD(0, 0, 3, 0);",
    "TTI_ELWADD(0, 0, 0, 3, 0);",
    "TTI_SETDMAREG(0, 1, 0, 24);",
    "TTI_WRCFG(12, 0, 70);",
    "TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON);",
)
_STORED = ("TT_OP_SFPMAD(0, 1, 2, 3, 0)", "TT_OP_SFPSTORE(3, 0, 3, 0)", "TT_OP_SFPNOP", "TT_OP_ELWADD(0, 0, 0, 3, 0)")


def _statement(chance, callees, is_wrapper):
    pick, roll = chance.choice, chance.random()
    if callees and (is_wrapper or roll < 0.35):
        return f"{pick(callees)}<{pick(['true', 'false', 'FAST', '!FAST'])}>();"
    if roll < 0.43:
        body = [pick(_PLAIN[:6]) for _ in range(2)]
        return "\n".join(["lltt::record(0, 2);", *body])
    if roll < 0.52:
        return f"lltt::replay({pick(['0, 2', '0, 1', '1, 1'])});"
    if roll < 0.56:
        return f"{{ ckernel_template mop(1, 2, {pick(_STORED)}); mop.program(); }}"
    if roll < 0.6:
        return "ckernel_template::run();"
    return pick(_PLAIN)


def function_text(chance, name, callees, is_wrapper=False):
    lines = []
    for _ in range(chance.randint(1, 2 if is_wrapper else 4)):
        statement, roll = _statement(chance, callees, is_wrapper), chance.random()
        if roll < 0.15:
            statement = f"if constexpr (FAST) {{\n{statement}\n}}"
        elif roll < 0.22:
            statement = f"#ifdef WIDE\n{statement}\n#endif"
        elif roll < 0.3:
            statement = f"for (int face = 0; face < 2; face++) {{\n{statement}\n}}"
        lines.append(statement)
    return "\n".join([f"template <bool FAST> inline void {name}() {{", *lines, "}\n"])


def random_program(seed):
    """The files, and for each a function that writes it anew with other bodies."""
    chance = random.Random(seed)
    library = chance.choice([WH, BH])
    paths = [f"{library}op{number}.h" for number in range(chance.randint(3, 5))]
    paths += [f"{API}api.h"] * chance.randint(0, 1) + [f"{KERNELS}kernel.cpp"] * chance.randint(0, 1)
    writers, callees = {}, []
    for number, path in enumerate(paths):
        names = [f"op{number}_init", f"op{number}"][chance.randint(0, 1) :]
        is_wrapper = bool(callees) and chance.random() < (0.8 if path.startswith(API) else 0.25)
        includes = "".join(f'#include "{each.rpartition("/")[2]}"\n' for each in paths[:number])

        def write(chance, names=names, visible=tuple(callees), is_wrapper=is_wrapper, includes=includes):
            return (
                "#pragma once\n"
                + includes
                + "".join(function_text(chance, each, visible, is_wrapper) for each in names)
            )

        writers[path] = write
        callees += names
    return {path: write(chance) for path, write in writers.items()}, writers, "wh" if library == WH else "bh"
