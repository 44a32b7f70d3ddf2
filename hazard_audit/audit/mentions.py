"""Which files may use a name that another declares, as far as their words and includes tell."""

import re
from collections.abc import Collection

from hazard_audit.common.errors import UserError
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.pasting import PastedNames
from hazard_audit.source.preprocess.text_search import find_word, has_word
from hazard_audit.source.syntax.usings import OPENS_NAMESPACE

# A word in so many files, such as `write`, means a namespace's member only where the namespace is named too.
_COMMON_NAME = 20
_RESULT, _PARAMETERS = re.compile(rb"[\w>*&](?<!return)(?<!else)[\s*&]+\Z"), rb"\s*\([^;{}]*\)[\s\w]*;"
_DEFINITION_AFTER_NAME = re.compile(rb"\s*\([^;{}()]*\)\s*\{")


class Mentions:
    def __init__(self, program: Program, issuing: Collection[str]) -> None:
        self.issuing = frozenset(issuing)
        self._program, self._tree, self._memo = program, program.tree, program.memo
        self._includes = program.preprocessor.includes

    def files_naming(self, name: str, home: str, space: str = "") -> list[str]:
        """Those that have the name in their code, or a macro that leads to it."""
        tree, names = self._tree, [name]
        paths: dict[str, None] = {}
        for each in names:
            mentions = self._built(tree.mentions(each))
            if each == name and self.is_common(name, space):
                self._memo.use("use", f"{each} {space}")
                mentions = [path for path in mentions if path in tree.may_mention(space)]
            else:
                self._memo.use("name" if each == name and space and len(mentions) == _COMMON_NAME else "use", each)
            names += [macro for macro in self._given_macros(each) if macro not in names]
            for path in mentions:
                bodies = tree.definitions(path).items()
                macros = [macro.decode() for macro, body in bodies if has_word(body, each.encode())]
                if macros:
                    self._memo.use("file", path)
                names += [macro for macro in macros if macro not in names]
                is_used = not _only_defines(tree.files[path], each)
                if (
                    is_used
                    and (self._may_use(path, home) or self._links_to(each, path, home))
                    and self._is_in_code(each, path)
                ):
                    paths[path] = None
        self._memo.use("pasted", name)
        pasting = self._built(tree.derived(PastedNames).files_that_may_make(name))
        return list(paths | dict.fromkeys(path for path in pasting if self._may_use(path, home)))

    def is_common(self, name: str, space: str) -> bool:
        """Whether only files that name the namespace are searched. No header lets its includers do without that."""
        if not space or len(self._built(self._tree.mentions(name))) <= _COMMON_NAME:
            return False
        opens = OPENS_NAMESPACE.replace(b"MEMBER", re.escape(name.encode()))
        return not self._program.names.is_written(space, opens, layout.is_header)

    def is_apart(self, path: str, home: str) -> bool:
        """Whether it is host code or another kernel, in which the name means something else."""
        if not (layout.is_operation(path) and layout.is_library(home) and self._tree.includes(path)):
            return False
        closure = self._includes.closure(path)
        return not (home in closure or any(map(layout.wraps_the_library, closure)) or self._share_a_unit(path, home))

    def _built(self, paths: Collection[str]) -> list[str]:
        return list(filter(self._program.names.is_built, paths))

    def _given_macros(self, name: str) -> list[str]:
        """Those of the command line that lead to the name."""
        given = self._program.preprocessor.environment.defines.items()
        return [macro for macro, body in given if body and has_word(body.encode(), name.encode())]

    def _is_in_code(self, name: str, path: str) -> bool:
        try:
            return any(name in piece.text for piece in self._tree.lexed(path).pieces if piece.keyword is None)
        except UserError:
            return True

    def _may_use(self, path: str, home: str) -> bool:
        """A kernel's own functions are its own. Above the public API, only code with instructions is audited."""
        closure = self._includes.closure
        if layout.is_operation(home):
            if path.rpartition("/")[0] == home.rpartition("/")[0] or home in closure(path) or path in closure(home):
                return True
            if layout.is_header(home):
                is_open = self._tree.skims[path].computes_include  # the host may name any header
                return (layout.is_operation(path) and is_open) or self._share_a_unit(path, home)
            return any(map(layout.is_operation, closure(path) & closure(home)))
        if layout.is_public_api(home) and not layout.is_public_api(path):
            return any(self._is_kernel_with_instructions(each) for each in closure(path) if not layout.is_library(each))
        return True

    def _links_to(self, name: str, path: str, home: str) -> bool:
        """Whether it has a prototype, for a definition that another source file may supply."""
        if layout.is_header(home) or not layout.is_operation(home):
            return False
        word = re.escape(name.encode())
        if not re.search(word + rb"\s*(?:/[*/]|\([^;{}]*;)", self._tree.files[path]):
            return False
        code = self._tree.code(path)
        heads = (code[max(each.start() - 80, 0) : each.start()] for each in re.finditer(word + _PARAMETERS, code))
        return any(map(_RESULT.search, heads))

    def _share_a_unit(self, header: str, home: str) -> bool:
        """Then it may lean on its includer to have included the other."""
        return layout.is_header(header) and self._includes.share_a_unit(header, home)

    def _is_kernel_with_instructions(self, path: str) -> bool:
        self._memo.use("issues", path)
        return path in self.issuing


def _only_defines(text: bytes, name: str) -> bool:
    """As every kernel has its `kernel_main`. Then the file need not be parsed."""
    word = name.encode()
    start = find_word(text, word)
    is_defined = text.endswith(b"void ", 0, start) and _DEFINITION_AFTER_NAME.match(text, start + len(word))
    return bool(is_defined) and find_word(text, word, start + 1) < 0
