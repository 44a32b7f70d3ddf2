"""Which files are parsed for a name."""

import pytest

from hazard_audit.source.preprocess.declared import may_declare, may_declare_locally


@pytest.mark.parametrize(
    "text",
    [
        "namespace name = other;",
        "void\nname();",
        "void // why\nname();",
        "#if A\nint\n#else\nlong\n#endif\n\nname(int);",
        "struct { int a; } name;",
        "struct S { void f() { if (1) {} } }\nname{};",
        "struct S { char c = '}'; }\nname;",
        "enum E {\n// the first\nname, other };",
        "int name __attribute__((used));",
        "int name [[maybe_unused]];",
        "int name IN_SECTION = 1;",
        "int other, name;",
        "int /* why */ name /* and how */;",
        "int ** name(int);",
        "A<B<int> > name(int);",
        "decltype(0) name(int);",
        "void (name)(int);",
        "void (*name)();",
        "auto [other, name] = pair;",
        'const char* url = "http://host"; int name;',
        'auto text = R"(void f() { ")"; int name; auto more = "}";',
        '#include "a.h" // see b/*\nint name;\n/* */',
        "DECLARE(name, other)",
        "#define ALL(X) X(other) \\\n X(name)\n#define BOTH ALL(DECLARE)\nBOTH",
        "void f() {\n#if A\n{\n#else\n{\n#endif\n}}\nint name;\nvoid g() {{\n#if A\n}\n#else\n}\n#endif\n}",
        "int other = f(1, 2), name;",
        "enum { other = 1, name };",
        "template <int N = 1> void name();",
        pytest.param(f"template <{'int, ' * 300}int N = 1> void name();", id="a long template"),
        "struct alignas(4) { int name; } it;",
        "OPEN_NAMESPACE(ops) { int name; }",
        "namespace ops { void f() {} int name; }",
        "void Class<T>::name() {}",
        "name::name() {}",
        "name::~name() {}",
    ],
)
def test_a_declaration_is_never_overlooked(text):
    assert may_declare(text.encode(), b"name")


@pytest.mark.parametrize(
    "text",
    [
        "namespace name { int other; }",
        "using namespace name;",
        "void f(const name::Shape shape);",
        "void f() {\n// set the mode\nname{.a = 1}.set(0); }",
        "void f() {\n#ifdef FAST\nname(1);\n#endif\n}",
        "void f() { if (a) { g(); }\nname(1); }",
        "void f(int name) const { int other = name; }",
        "#define UNUSED int name;",
        "constexpr name LARGEST = 1;",
        "int other = name;",
        "auto other = (int*)name;",
        "int other[] = {f(1, name), 2 * name};",
        "static_assert(fits(name));",
    ],
)
def test_a_mere_use_is_no_reason_to_parse_a_file(text):
    assert not may_declare(text.encode(), b"name")


def test_a_local_variable_counts_only_where_it_is_asked_for():
    declared, used = b"void f() {\nint name = 1; }", b"int f() {\nreturn name; }"
    assert may_declare_locally(declared, b"name")
    assert not may_declare(declared, b"name")
    assert not may_declare_locally(used, b"name")
    assert not may_declare(used, b"name")
