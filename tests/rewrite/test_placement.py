import pytest

from tests.rewrite.kernels import RULES

BODIES = {
    "indentation": "\tMUL;  // why\n«\tPAD;\n»\tUSE;",
    "operands over two lines": "  TTI_SFPMUL(0, 1,\n      9, 2, 0);\n«  PAD;\n»  USE;",
    "one line": "  MUL; «PAD; »USE;",
    "comment over two lines": "  MUL; /* a;\n  b */\n«  PAD;\n»  USE;",
    "continued comment": "  MUL; // a \\\n  b\n«  PAD;\n»  USE;",
    "wrapped comment": "  MUL; // a\n" + " " * 29 + "// b\n«  PAD;\n»  USE;",
    "brackets in literals": "  static_assert('(' != 0, \"); /*\");\n  MUL;\n«  PAD;\n»  USE;",
    "if without braces": "  if (a)« {»\n    MUL;\n«    PAD;\n  }\n»  else\n    OTHER;\n  USE;",
    "else without braces": "  if (a) OTHER;\n  else «{ »MUL;« PAD; }»\n  USE;",
    "loop without braces": "  while (a--)« {»\n    TTI_SFPMUL(2, 2, 9, 2, 0);\n«    PAD;\n  }\n»  OTHER;",
    "do without braces": "  do «{ »TTI_SFPMUL(2, 2, 9, 2, 0);« PAD; }» while (a--);\n  OTHER;",
    "consumer without braces": "  MUL;\n  if (a)« {»\n«    PAD;\n»    USE;\n«  }\n»  OTHER;",
    "body in an #else": "  if (a)\n#if 0\n    OTHER;\n#else\n«  {\n»    MUL;\n«    PAD;\n  }\n»#endif\n  USE;",
    "case label": "  switch (a) {\n  case 1:\n    MUL;\n«    PAD;\n»  }\n  USE;",
    "only on the path that needs it": "  MUL;\n  if (a) {\n«    PAD;\n»    // why\n    USE;\n  }\n  OTHER;",
    "once for both arms": "  MUL;\n«  PAD;\n»  if (a) {\n    USE;\n  } else {\n    IADD;\n  }",
    "before a loop": "  MUL;\n«  PAD;\n»  for (int i = 0; i < a; i++) {\n    USE;\n  }\n  OTHER;",
    "after a loop": "  for (int i = 0; i < a; i++) {\n    MUL;\n  }\n«  PAD;\n»  USE;",
    "one thread's code": "  MATH((MUL));\n«  MATH((PAD));\n»  MATH((USE));",
    "encoded word": "  TTI_INSN(TT_OP_SFPMUL(0, 1, 9, 2, 0));\n«  PAD;\n»  USE;",
    "producer in an expression": "  a ? MUL : OTHER;\n«  PAD;\n»  USE;",
    "several slots, once": "  TTI_MVMUL(0, 0, 3, 0);\n  TTI_MVMUL(0, 0, 3, 0);\n"
    "  OTHER;\n«  TTI_NOP;\n  TTI_NOP;\n»  TTI_SFPLOAD(0, 0, 3, 0);",
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_placement(fixes, body):
    fixes(f"inline void f(int a) {{\n{body}\n}}\n")


def test_braces_go_on_their_own_lines_where_the_file_has_them_so(fixes):
    fixes("void f(int a)\n{\n    if (a)\n«    {\n»        MUL;\n«        PAD;\n    }\n»    USE;\n}\n")


def test_a_pair_inside_a_macro_is_padded_once_in_the_macro(fixes):
    fixes("#define BOTH \\\n  MUL; \\\n«  PAD; \\\n»  USE\nvoid f() {\n  BOTH;\n  BOTH;\n}\n")


def test_a_macro_of_one_statement_stays_one_and_each_use_is_padded(fixes):
    uses = "  if (a) «{ »SCALE();« PAD; }»\n  USE;\n  SCALE();\n«  PAD;\n»  USE;\n  SCALE();\n  OTHER;\n"
    fixes(f"#define SCALE() MUL\nvoid f(int a) {{\n{uses}}}\n")


def test_braces_never_go_around_a_macro_of_several_statements(fixes):
    fixes("#define TWO OTHER; MUL\nvoid f(int a) {\n  if (a) TWO;\n«  PAD;\n»  USE;\n}\n")


def test_shared_code_is_padded_only_where_it_needs_it(fixes):
    fixes("void f() {\n  MUL;\n«#if defined(ARCH_WORMHOLE)\n  PAD;\n#endif\n»  USE;\n}\n", "wh bh")
    fixes("void f() {\n  MUL;\n«  PAD;\n»  IADD;\n}\n", "wh bh")


def test_quasar_gets_its_own_spelling(fixes):
    fixes("void f() {\n  MUL;\n«  TTI_SFPNOP(0, 0, 0);\n»  IADD;\n}\n", "qsr")
    both = "#if defined(ARCH_WORMHOLE) || defined(ARCH_BLACKHOLE)\n  PAD;\n#elif defined(ARCH_QUASAR)\n"
    fixes(f"void f() {{\n  MUL;\n«{both}  TTI_SFPNOP(0, 0, 0);\n#endif\n»  IADD;\n}}\n", "")


def test_a_guard_splits_a_shared_line(fixes):
    fixes("void f() { MUL;« →\n#if defined(ARCH_WORMHOLE)\nPAD;\n#endif\n»USE; }\n", "wh bh")


def test_a_shared_macro_gets_a_helper_that_is_empty_elsewhere(fixes):
    name = "BOTH_WH_SFPNOP"
    helper = f"#if defined(ARCH_WORMHOLE)\n#define {name} PAD\n#else\n#define {name}\n#endif\n"
    fixes(f"«{helper}»#define BOTH \\\n  MUL; \\\n«  {name}; \\\n»  USE\nvoid f() {{\n  BOTH;\n}}\n", "wh bh")


def test_what_no_nop_cures_gets_its_wait(fixes):
    wait = "TTI_STALLWAIT(p_stall::STALL_THCON, p_stall::CFGEXU);"
    fixes(f"void f() {{\n  TTI_RDCFG(4, 10);\n«  {wait}\n»  TTI_ADDDMAREG(0, 5, 4, 4);\n}}\n", "bh")


def test_producers_share_a_pad_before_their_consumer(fixes):
    fixes("void f(int a) {\n  MUL;\n  while (a--) {\n    MUL;\n  }\n«  PAD;\n»  USE;\n}\n")


def test_a_pad_that_would_upset_a_macro_is_not_written(run, write):
    """The macro's SFPMAD runs three cycles on. One NOP more, and the last SFPMUL would collide with it."""
    setup = "TTI_SFPMAD(0, 1, 9, 12, 0);\nTTI_SFPCONFIG(0x1C00, 4, 1);\nTTI_SFPCONFIG(0, 8, 1);\nPAD;\n"
    body = "TTI_SFPLOADMACRO(0, 0, 3, 0);\nMUL;\nUSE;\nTTI_SFPMUL(5, 5, 9, 6, 0);\nPAD;\nPAD;\nPAD;\n"
    before = (path := write(f"void f() {{\n{setup}{body}}}\n")).read_text()
    result = run("fix", "k.h", *RULES, "--arch=wh")
    assert (result.exit_code, path.read_text()) == (1, before)
    assert "would make the verdict at k.h:6 worse" in result.stdout


TWICE = "#define TWICE(x) do { x; x; } while (0)\n"


def test_an_argument_of_a_macro_is_padded_outside_it(fixes):
    fixes(f"{TWICE}void f() {{\n  TWICE(MUL);\n«  PAD;\n»  USE;\n}}\n")


@pytest.mark.parametrize(
    "text",
    [
        f"{TWICE}void f() {{\n  TWICE(TTI_SFPMAD(3, 1, 2, 3, 0));\n  PAD;\n}}\n",
        "#define quoted(x) do { log(#x); x; } while (0)\nvoid f() {\n  quoted({ MUL; USE; });\n}\n",
        "void f(int a) {\n  for (MUL; a--; USE) {}\n}\n",
    ],
)
def test_nothing_is_put_among_arguments_or_in_the_head_of_a_loop(refuses, text):
    assert "by hand: Put 1 SFPNOP" in refuses(text)


def test_a_pad_never_takes_the_place_of_a_hidden_body(fixes):
    fixes("#define IF_A if (a)\nvoid f(int a) {\n  a ? MUL : OTHER;\n  OTHER;\n  MUL;\n«  PAD;\n»  IF_A USE;\n}\n")


def test_a_pad_that_would_free_a_statement_from_its_condition_is_not_written(refuses):
    said = refuses("#define IF_A if (a)\nvoid f(int a, int b) {\n  b ? MUL : OTHER;\n  IF_A USE;\n}\n")
    assert "f would issue other instructions on wh, or under other conditions" in said


def test_each_use_of_a_pair_of_macros_is_padded(fixes):
    uses = "  SCALE();\n«  PAD;\n»  STORE();\n" * 3
    fixes(f"#define SCALE() MUL\n#define STORE() USE\nvoid f() {{\n{uses}}}\n")


def test_a_wait_goes_before_the_call_and_not_into_a_shared_helper(fixes):
    helper = "template <int A, int B> inline void add() { TTI_ADDDMAREG(0, 5, A, B); }\n"
    wait = "TTI_STALLWAIT(p_stall::STALL_THCON, p_stall::CFGEXU);"
    fixes(f"{helper}void f() {{\n  TTI_RDCFG(4, 10);\n«  {wait}\n»  add<4, 4>();\n}}\n", "bh")
