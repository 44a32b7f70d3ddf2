"""Compiler output, disassembly and ELF files, read into the instruction stream."""
