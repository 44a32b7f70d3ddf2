"""The same C++, laid out otherwise."""

import re

_KEPT_WHOLE = r"(?m)(^[ \t]*#(?:[^\n\\]|\\[\s\S])*|//.*)"
_LITERAL = r"""/\*[\s\S]*?\*/|\w*"(?:[^"\\\n]|\\.)*"\w*|\.?\d(?:[eEpP][+-]|[\w.]|'\w)*|\w*'(?:[^'\\\n]|\\.)+'"""
_SYMBOL = r"\[\[|\]\]|\.\.\.|::|->\*?|\.\*|\+\+|--|&&|\|\||<=>|<<=?|>>=?|[-+*/%&|^!=<>]=|[^\s\\]"
_TOKEN = re.compile(rf"{_KEPT_WHOLE}|{_LITERAL}|\w+|{_SYMBOL}")
COMMENTS, LINE_BREAKS = " /* why */\t", "\n"


def spread(text, gap):
    """With the gap after each token that is in no directive."""
    return _TOKEN.sub(lambda found: found[1] or found[0] + gap, text)
