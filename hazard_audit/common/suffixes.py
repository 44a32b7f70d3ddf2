"""What a file's name says about its content."""

_SOURCE_SUFFIXES = (
    *(".h", ".hh", ".hp", ".hpp", ".hxx", ".h++", ".c", ".cc", ".cp", ".cpp", ".cxx", ".c++"),
    *(".inl", ".inc", ".ipp", ".tpp", ".tcc", ".txx"),
)
_BUILT_SUFFIXES = (".s", ".asm", ".o", ".elf", ".dis", ".disasm", ".objdump")


def has_source_suffix(path: str) -> bool:
    return path.lower().endswith(_SOURCE_SUFFIXES)


def has_code_suffix(path: str) -> bool:
    return path.lower().endswith(_SOURCE_SUFFIXES + _BUILT_SUFFIXES)
