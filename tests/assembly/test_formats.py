"""One set of kernels, as a stock RISC-V toolchain writes it in each format."""

import codecs
import json
import re
import shutil

import pytest

from hazard_audit.analysis.findings import HAZARD, SourceLine
from hazard_audit.assembly.reader import is_compiled, read_compiled
from hazard_audit.common.errors import UserError
from tests.assembly.support import BUILT, MAD, OFFLINE, findings, read
from tests.assembly.toolchain import HERE

FILES = ("kernels.s", "kernels.o", "kernels.elf", "linked.dis", "object.dis")
EXPECTED = {
    (SourceLine("kernels.c", number), consumer)
    for number, line in enumerate((HERE / "kernels.c").read_text().splitlines(), 1)
    for consumer in re.findall(r"// hazard: (\w+)", line)
}
HEADER = "k.elf:     file format elf32-littleriscv\n\nDisassembly of section .text:\n\n"


def built(name):
    return (BUILT / name).read_bytes()


def hazards(unit):
    return {(each.producer.source, each.consumer.instruction) for each in findings(unit) if each.verdict == HAZARD}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_findings_and_source_lines(name):
    unit = read(built(name), name)
    assert hazards(unit) == EXPECTED
    undecided = {(each.producer.function, each.reason_code) for each in findings(unit) if each.verdict != HAZARD}
    hidden_table = {("jump_table", "unsupported")} if name.endswith(".dis") else set()
    assert undecided == {("unknown_callee", "unresolved-call"), *hidden_table}
    assert unit.problems == []
    assert (unit.text is None) == (name in ("kernels.o", "kernels.elf"))


@pytest.mark.parametrize("name", FILES)
def test_locations(name):
    unit = read(built(name), name)
    location = [each.location for each in unit.instructions if each.location.function == "adjacent"][1]
    assert (location.path, location.offset) == (name, None if name == "kernels.s" else 4)
    if unit.text is None:
        assert location.line is None
    else:
        assert re.search(r"ttinsn 2030044164|e4001011", unit.text.split("\n")[location.line - 1])


@pytest.mark.parametrize("name", ["kernels.s", "object.dis"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.expandtabs().encode(),
        lambda text: (text + "# caf\xe9\n").encode("latin-1"),
        lambda text: (text + "# \u6d4b\u8bd5").encode(),
    ],
)
def test_as_people_save_them(name, save):
    data = save(built(name).decode())
    assert is_compiled("dump.txt", data[:4096])
    assert hazards(read(data, "dump.txt")) == EXPECTED


@pytest.mark.parametrize(
    "code",
    [
        "    6000:\t10048c02          \tsfpmad\tL0,L1,L2,L3,0\n    6004:\te4001011          \t.insn\t4, 0xe4001011",
        "    6000:\t/-> 10048c02     \tsfpmad\tL0,L1,L2,L3,0\n    6004:\t\\-- e4001011     \tsfpiadd",
        "6000:\t8c02 \t.2byte\t0x8c02\n6002:\t1004 \t.2byte\t0x1004\n6004:\t1011 \t.2byte\n6006:\te400 \t.2byte",
        "    6000: 02 8c 04 10  \t<unknown>\n    6004: 11 10        \t<unknown>\n    6006: 00 e4        \t<unknown>",
    ],
    ids=["sfpi", "jump art", "stock objdump", "llvm"],
)
def test_hex_columns(code):
    unit = read(f"{HEADER}00006000 <f(int)>:\n{code}\n", "k.dis")
    assert [(each.word, each.location.function, each.location.offset) for each in unit.instructions] == [
        (0x84012300, "f(int)", 0),
        (0x79000404, "f(int)", 4),
    ]


def test_relocations_on_the_instructions_line():
    wide = re.sub(r"\n\t\t\t(?=\w+: R_RISCV)", "\t", built("object.dis").decode())
    assert hazards(read(wide, "k.dis")) == EXPECTED


def test_an_object_without_relocations_is_undecided_where_it_is_blank():
    unit = read(re.sub(r".*R_RISCV.*\n", "", built("object.dis").decode()), "k.dis")
    reasons = {(each.producer.function, each.reason_code) for each in findings(unit)}
    assert {("padded", "unresolved-word"), ("word_as_argument", "unresolved-call"), ("adjacent", None)} <= reasons
    assert hazards(unit) < EXPECTED
    assert "use objdump -dr" in unit.warnings[0]


def test_a_stripped_executable():
    data = bytearray(built("kernels.elf"))
    headers, count = int.from_bytes(data[32:36], "little"), int.from_bytes(data[48:50], "little")
    (symbols,) = (at for at in range(headers + 4, headers + 40 * count, 40) if data[at] == 2)
    data[symbols] = 1  # no longer a symbol table
    unit = read(bytes(data), "k.elf")
    assert {each.location.function for each in unit.instructions} == {".text"}
    assert hazards(unit) == EXPECTED


def arches(content, name, wanted):
    return [(unit.arch, unit.assumed) for unit in read_compiled(content, name, wanted)]


@pytest.mark.parametrize("name", ["kernels.s", "kernels.o", "kernels.elf"])
def test_the_recorded_architecture_counts(name):
    assert arches(built(name), name, []) == arches(built(name), name, ["bh", "wh"]) == [("wh", False)]
    assert arches(built(name), name, ["bh"]) == []


def test_without_a_recorded_architecture():
    assert arches(built("linked.dis"), "k.dis", ["bh"]) == [("bh", False)]
    assert arches(MAD.encode(), "k.s", []) == [("wh", True), ("bh", True), ("qsr", True)]
    assert arches(b"sfpmul24 L0,L1,L2,0", "k.s", []) == [("bh", True), ("qsr", True)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.s", b""),
        ("crt0.S", b"#ifdef X\n.macro go; .endm\n_start: go; call main; j _start\n#endif"),
        ("host.s", b"main: pushq %rbp; movl $0, %eax; sub %rax; ret"),
        ("host.dis", b"a.out:     file format elf64-x86-64\nDisassembly of section .text:\n 1000:\t48 83 ec 08\tsub"),
        ("compressed.elf", built("kernels.elf")[:36] + b"\1" + built("kernels.elf")[37:]),
    ],
)
def test_no_tensix_code_gives_no_unit(name, content):
    assert read_compiled(content, name, []) == []


@pytest.mark.parametrize(
    ("name", "head", "expected"),
    [
        ("trisc1", built("kernels.elf"), True),
        ("K.S", b"", True),
        ("host.o", b"\x7fELF\x02\x01" + bytes(12) + b"\x3e\x00", False),
        ("notes.md", HEADER.encode(), False),
        ("k.h", b'asm(R"(\n.ttinsn 1)");', False),
        ("notes.txt", b"nothing here", False),
    ],
)
def test_is_compiled(name, head, expected):
    assert is_compiled(name, head[:4096]) is expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("k.elf", built("kernels.elf")[:300], "damaged or truncated"),
        ("k.elf", b"text", "not an ELF file"),
        ("k.s", b"\0\1\2", "binary file"),
        ("k.dis", f"{HEADER}00006000 <f>:\n\tsfpnop\n".encode(), "has an address and an instruction"),
        ("k.dis", f"{HEADER}00006000 <f>:\n    6000:\t<unknown>\n".encode(), "hex column is needed"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(UserError, match=f"^{name}: .*{cause}"):
        read_compiled(content, name, [])


def test_check_audits_a_folder_of_built_kernels(run, tmp_path, monkeypatch):
    folder = shutil.copytree(BUILT, tmp_path / "b\xfcild dir")
    (folder / "broken.elf").write_bytes(built("kernels.elf")[:300])
    monkeypatch.chdir(tmp_path)
    result = run("check", folder.name, "--arch", "wh", "--format", "json", *OFFLINE)
    report = json.loads(result.stdout)
    found = [each["producer"] for each in report["findings"] if each["verdict"] == HAZARD]
    assert result.exit_code == 1
    assert {(each["path"], each["source"]["line"]) for each in found} == {
        (f"{folder.name}/{name}", source.line) for name in FILES for source, _ in EXPECTED
    }
    assert [each["path"] for each in report["coverage"]["skipped_files"]] == [f"{folder.name}/broken.elf"]
