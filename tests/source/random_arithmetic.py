"""Random functions that move numbers through types of every width. None overflows a signed type."""

TYPES = (
    "bool",
    "std::uint8_t",
    "std::int8_t",
    "std::uint16_t",
    "short",
    "int",
    "unsigned",
    "std::uint64_t",
    "long long",
)
NUMBERS = ("0", "1", "2", "3u", "127", "255", "256", "65535", "0x7fffffffu", "0x80000000", "0xffffffff", "1ull")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def expression(random, names, depth):
    roll, pick = random.random(), random.choice
    if not depth or roll < 0.2:
        return pick(names) if random.random() < 0.8 else pick(NUMBERS)
    one, other = expression(random, names, depth - 1), expression(random, names, depth - 1)
    unsigned = f"static_cast<{pick(('unsigned', 'unsigned', 'std::uint64_t'))}>({one})"
    return pick(
        [
            f"({unsigned} {pick('+-*')} {pick((other, pick(NUMBERS)))})",
            f"({unsigned} {pick('+-')} {pick(NUMBERS)})",
            f"({unsigned} << {pick((1, 8, 31))})",
            f"({one} >> {pick((1, 8, 31))})",
            f"({one} {pick('/%')} {pick(('2', '3u', '256'))})",
            f"({one} {pick('&|^')} {pick((other, pick(NUMBERS)))})",
            f"static_cast<{pick(TYPES)}>({one})",
            f"({pick('~!')}{one})",
            f"({one} ? {other} : {pick(names)})",
        ]
    )


def program(random, is_known):
    """On one line. Some numbers go through an argument and a result, and the test stands inside another."""
    pick, names = random.choice, ["n"]
    lines = [f"n = {pick(NUMBERS)};"] if is_known else []
    for name in ("a", "b"):
        value = expression(random, names, random.randint(0, 2))
        lines.append(f"{pick((*TYPES, 'auto'))} {name} = {pick((value, value, f'through({value})'))};")
        names.append(name)
    first, second = (f"{expression(random, names, 1)} {pick(COMPARISONS)} {pick((*names, *NUMBERS))}" for _ in range(2))
    helper = f"{pick(TYPES)} through({pick(TYPES)} value) {{ return value; }}"
    test = f"T(({first}) == ({pick((second, 'true', 'n != 0'))}));"
    caller = "void run(unsigned n) { take((std::uint64_t{n} << 32) + (n & 1 ? 0 : n)); }"
    return f"{helper} void take({pick(TYPES[1:])} n) {{ {' '.join(lines)} {test} }} {caller}"
