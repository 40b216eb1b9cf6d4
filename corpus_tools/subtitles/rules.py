"""Rewrite rules over the text of a whole film.

One pass over a film costs far less than one for each cue. Patterns start with a literal and
look behind it, because `re` can then skip to the next candidate.
"""

import re
from collections.abc import Callable, Iterable

CUE = "\n"  # stands before and after every cue
LINE = "\v"  # a line break within a cue
SPEAKER = "\x01"  # a dash or a name stood here
NOT_SPEECH = "\x02"  # what this speaker has on this screen is dropped

Replacement = str | Callable[[re.Match[str]], str]


def replace_each(text: str, olds: Iterable[str], new: str) -> str:
    """Far quicker than a character class where the text holds few of them."""
    for old in olds:
        text = text.replace(old, new)
    return text


class Rules:
    def __init__(self, *rules: tuple[str, Replacement]) -> None:
        self._rules = [(re.compile(pattern), replacement) for pattern, replacement in rules]

    def __call__(self, text: str) -> str:
        for pattern, replacement in self._rules:
            text = pattern.sub(replacement, text)
        return text
