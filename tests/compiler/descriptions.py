"""Invented machine descriptions. None of this text is the compiler's."""

from hazard_audit.compiler.compare import rule_sets
from hazard_audit.compiler.derive import derive_table
from hazard_audit.isa.arch import ARCHES

FOLDER = "gcc/config/riscv/tt/"

DELAY_ENUM = '(define_enum "xtt_delay" [none static dynamic])\n'
DELAY = DELAY_ENUM + '(define_enum_attr "xtt_delay" "xtt_delay" (const_string "none"))\n'
ERRATA = (
    '(define_enum "xtt_dynamic_bug" [none (bh 1) (qsr 2)])\n'
    '(define_enum_attr "xtt_dynamic_bug" "xtt_dynamic_bug" (const_string "none"))\n'
)
HEAD = DELAY + ERRATA

DYNAMIC = '(set_attr "xtt_delay" "dynamic")'
STATIC = '(set_attr "xtt_delay" "static")'


def delay(expression):
    return f'(set (attr "xtt_delay") {expression})'


def erratum(code):
    return f'(set (attr "xtt_dynamic_bug") (symbol_ref "{code}"))'


def insn(template, attributes="", *, name="demo", condition="TARGET_XTT_TENSIX", unspec="U_DEMO", constraint="=xr"):
    template = template if template.startswith("{") else f'"{template}"'
    return (
        f'(define_insn "{name}"\n'
        f'  [(set (match_operand:V 0 "pred" "{constraint}") (unspec:V [(const_int 0)] {unspec}))]\n'
        f'  "{condition}"\n  {template}\n  [(set_attr "type" "tensix") {attributes}])\n'
    )


SMALL = (
    '(include "tt/demo-predicates.md")\n'
    + HEAD
    + insn(r"SFPABS\t%x0, %x1, %2", DYNAMIC, name="demo_abs")
    + insn(r"SFPNOT\t%x0, %x1", erratum("xtt_dynamic_bug (XTT_DYNAMIC_BUG_BH)"), name="demo_not")
)


def derive(description, others=None):
    files = {FOLDER + name: text for name, text in {"rvtt.md": description, **(others or {})}.items()}
    files = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return derive_table(files.get, None, "a test")


def sets(table, arch):
    """The sets that are not empty, as {name: "MNEMONIC MNEMONIC"}."""
    named = rule_sets(table.arches[arch])
    return {name: " ".join(entry.mnemonic for entry in entries) for name, entries in named.items() if entries}


def where(table, rule_set, mnemonic):
    """The architectures on which a set has the instruction, as "wh bh"."""
    return " ".join(arch for arch in ARCHES if mnemonic in sets(table, arch).get(rule_set, "").split())


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return root


def gcc_tree(root, description=SMALL):
    return write_files(root, {FOLDER + "rvtt.md": description})


def checkout(root, version):
    return write_files(root, {"tt_metal/sfpi-version": f"sfpi_version='{version}'\n"})
