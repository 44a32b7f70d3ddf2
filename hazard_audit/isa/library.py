"""Which files are LLK, the library that the ordering rules judge one call at a time."""

import re
from functools import cache

_LIBRARY_FOLDER = re.compile(r"(?:^|/)tt_llk_\w+/")


@cache
def is_in_library(path: str) -> bool:
    return bool(_LIBRARY_FOLDER.search(path))
