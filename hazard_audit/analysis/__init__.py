"""Instruction stream and rules in, findings out. No I/O, and no knowledge of C++."""
