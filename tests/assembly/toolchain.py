"""Builds test inputs with a stock RISC-V GCC, taught `.ttinsn` by a macro.

`python -m tests.assembly.toolchain` rebuilds the files in `built/` from `kernels.c`.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
PREFIX = "riscv64-unknown-elf-"
INSTALLED = shutil.which(f"{PREFIX}gcc") is not None
# The label makes the assembler give the word a row in the line table.
TTINSN = r"""
.loc_mark_labels 1
.macro .ttinsn word
.Lword\@:
.4byte (((\word) << 2) & 0xfffffffc) | (((\word) >> 30) & 3)
.endm
"""
LINK = "-m elf32lriscv -Ttext=0x6000 -e 0x6000 --defsym=__instrn_buffer=0xffe40000 --unresolved-symbols=ignore-all"


def build(source, options, folder, link_options=""):
    """The same code in every format, by file name."""

    def tool(command):
        return subprocess.run(f"{PREFIX}{command}".split(), cwd=folder, check=True, capture_output=True).stdout

    (folder / "kernels.c").write_text(source)
    (folder / "ttinsn.inc").write_text(TTINSN)
    target = "-march=rv32im_zba_zbb_xtttensixwh1p0 -mabi=ilp32"
    tool(f"gcc {target} -ffreestanding -fdebug-prefix-map={folder}=. {options} -S kernels.c -o kernels.s")
    tool(f"as --debug-prefix-map {folder}=. {target} ttinsn.inc kernels.s -o kernels.o")
    tool(f"ld {LINK} {link_options} -n kernels.o -o kernels.elf")
    files = {name: (folder / name).read_bytes() for name in ("kernels.s", "kernels.o", "kernels.elf")}
    return files | {"linked.dis": tool("objdump -dl kernels.elf"), "object.dis": tool("objdump -drl kernels.o")}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        (HERE / "built").mkdir(exist_ok=True)
        options = "-O2 -g1 -ffunction-sections"
        for name, content in build((HERE / "kernels.c").read_text(), options, Path(work)).items():
            (HERE / "built" / name).write_bytes(
                content.replace(f"{work}/".encode(), b"") if ".dis" in name else content
            )
