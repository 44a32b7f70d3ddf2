"""Which functions of a file may prepare for which: LLK records and configures in one, and replays in another."""

from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import AnyOf, words_of
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.parsed_file import ParsedFile

_PREPARES = AnyOf(
    rb"SFPCONFIG", rb"REPLAY", rb"\brecord\b", rb"load_replay_buf", rb"\bprogram\w*\s*\(", rb"mop_c(?:fg|onfig)"
)
_INIT_WORDS = frozenset({"init", "initialize", "configure", "config", "setup", "prepare", "record"})
_FILLER_WORDS = frozenset({"calculate", "calc", "compute", "run", "sfpu", "llk", "tile", *_INIT_WORDS})


def plain_name(name: str) -> str:
    return name.lower().replace("_", "")


def callers_in_file(file: ParsedFile) -> dict[str, list[Function]]:
    """For each name that the file's functions have, the other functions there that mention it."""
    key = "callers"
    if key not in file.notes:
        callers: dict[str, list[Function]] = {function.name: [] for function in file.functions}
        names = {name.encode() for name in callers}
        for function in file.functions:
            for word in words_of(function.body_text) & names:
                callers[word.decode()].append(function)
        file.notes[key] = callers
    found: dict[str, list[Function]] = file.notes[key]
    return found


def is_outermost(function: Function) -> bool:
    return all(caller is function for caller in callers_in_file(function.file)[function.name])


def reaching(file: ParsedFile, pattern: AnyOf) -> list[Function]:
    """The functions whose text has the pattern, and those of the file that call them."""
    key = ("reaching", pattern)
    if key not in file.notes:
        functions = [each for each in file.functions if pattern.search(each.body_text)]
        for each in functions:
            functions += [caller for caller in callers_in_file(file)[each.name] if caller not in functions]
        file.notes[key] = functions
    found: list[Function] = file.notes[key]
    return found


def _stem(name: str) -> list[str]:
    return [word for word in name.lower().split("_") if word and word not in _FILLER_WORDS]


def _is_named_for(partner: Function, function: Function) -> bool:
    """`exp_init` is named for `calculate_exponential`."""
    mine, theirs = _stem(function.name), _stem(partner.name)
    return len(mine) == len(theirs) and all(
        one == other or (min(len(one), len(other)) >= 3 and (one.startswith(other) or other.startswith(one)))
        for one, other in zip(mine, theirs, strict=True)
    )


def partners_of(function: Function) -> list[tuple[int, Function]]:
    """Ranked: 0 for an init function named for this one, 1 for other init functions, 2 for any that records."""
    if not function.is_defined or not is_outermost(function):
        return []
    ranked = [
        (2 if not is_init else 0 if _is_named_for(each, function) else 1, each)
        for each, is_init in preparers(function.file)
        if each is not function
    ]
    # Other init functions belong to other operations if this one has its own, and always in the public API.
    if layout.is_public_api(function.file.path):
        return [each for each in ranked if each[0] == 0]
    has_own = any(rank == 0 for rank, _ in ranked)
    return [each for each in ranked if each[0] != 1 or not has_own]


def preparers(file: ParsedFile) -> list[tuple[Function, bool]]:
    """The functions that may prepare for others, and whether each is named like one."""
    if "candidates" not in file.notes:
        preparing = set(reaching(file, _PREPARES))
        outermost = (each for each in file.functions if each.owner is None and is_outermost(each))
        file.notes["candidates"] = [(each, _is_init(each)) for each in outermost if each in preparing or _is_init(each)]
    found: list[tuple[Function, bool]] = file.notes["candidates"]
    return found


def _is_init(function: Function) -> bool:
    return not _INIT_WORDS.isdisjoint(function.name.lower().split("_"))
