"""A kernel's own functions that may also run by a call which its evaluation does not follow."""

from collections.abc import Collection, Iterator

from hazard_audit.audit.holders import bodies_with, holders, is_built_at_start, is_in_stray_code
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax.declarations import Entity, Function, Variable
from hazard_audit.source.syntax.parsed_file import ParsedFile


class Unfollowed:
    """`own` are the kernel's files, and `instances` all that was evaluated of them."""

    def __init__(self, program: Program, own: Collection[str], instances: Collection[Instance]) -> None:
        self._program, self._own = program, own
        self._escaped = program.tree.linked.union(*(each.escaped for each in instances))
        self._reached = {each.function for each in instances}
        self._skips_code = any(each.skips_code for each in instances)

    def may_call(self, start: Function) -> bool:
        for function in (order := [start]):
            is_unnamed = function.owner is not None or not function.name.isidentifier()
            if function.name in self._escaped or function.file.at_start or (is_unnamed and self._skips_code):
                return True
            if self._may_be_for_the_host(function):
                return True
            name = function.name.lstrip("~")
            for file in self._files_with(name):
                if is_in_stray_code(file, name) or any(_lets_go(each, function) for each in holders(file, name, False)):
                    return True
                order += [each for each in bodies_with(file, name) if each not in order]
        return False

    def _may_be_for_the_host(self, function: Function) -> bool:
        """Whether the kernel has a macro of the host's, and defines the function itself without ever naming it."""
        if (
            layout.is_header(function.file.path)
            or function in self._reached
            or not any(map(str.isupper, self._escaped))
        ):
            return False
        return not any(bodies_with(file, function.name) for file in self._files_with(function.name))

    def _files_with(self, name: str) -> Iterator[ParsedFile]:
        program = self._program
        return (program.names.parsed(path) for path in self._own if path in program.tree.may_mention(name))


def _lets_go(holder: Entity, function: Function) -> bool:
    """A global that holds its address, or whose constructor it is."""
    if function.owner:
        return function.name.lstrip("~") == function.owner.name and is_built_at_start(holder)
    return isinstance(holder, Variable) and not holder.declaration.is_constexpr
