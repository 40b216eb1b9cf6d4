"""Rewrites chat as plain words, so that a phrase rule need not list every way to type it.

"honestly i dont wanna b here, k1ll me" becomes ". i do not want to be here . kill me . "
"""

import re

from subtext_plugins.safety.phrases import data_lines
from subtext_plugins.safety.spelling import WordList

# The words that people disguise to get past filters.
_DISGUISED = WordList(
    """kill killed killing myself yourself urself suicide suicidal die dead death cut cutting harm
    hang hurt kms kys unalive overdose murder shoot stab""".split()  # noqa: SIM905
)
_ENDINGS = {"n't": " not", "'m": " am", "'re": " are", "'ve": " have", "'ll": " will"}
_ENDINGS |= {"'d": " would", "'s": " is"}
_CONTRACTION = re.compile(rf"(?<=\w)(?:{'|'.join(_ENDINGS)})\b")
_TOKEN = re.compile(r"[a-z0-9]+|[.,;:!?]")
_STRETCH = re.compile(r"([a-z])\1{2,}")
# Punctuation after these words is a hesitation, and not the end of a clause.
_UNFINISHED = {".", "to", "my", "the"}
_REWRITES = {
    word: plain.split()
    for words, _, plain in (line.partition("=") for line in data_lines("rewrites"))
    for word in words.split()
}
# The commonest slip of the fingers swaps two neighbouring letters.
_REWRITES |= {
    word[:i] + word[i + 1] + word[i] + word[i + 2 :]: [word]
    for word in ("you", "want", "kill", "myself", "suicide", "suicidal", "human", "robot", "person")
    for i in range(1, len(word) - 1)
}


def plain_words(folded: str) -> str:
    """Words each followed by one space, with "." at both ends of every clause."""
    text = _CONTRACTION.sub(lambda ending: _ENDINGS[ending[0]], _undisguised(folded))
    words = ["."]
    for token in _TOKEN.findall(_STRETCH.sub(r"\1", text) + " ."):
        if token.isalnum():
            words += _REWRITES.get(token, (token,))
        elif words[-1] not in _UNFINISHED:
            words.append(".")
    return " ".join(words) + " "


def _undisguised(text: str) -> str:
    longest = {start: (stop, word) for start, stop, word in _DISGUISED.find(text)}
    pieces, done = [], 0
    for start, (stop, word) in sorted(longest.items()):
        if start >= done:
            # A match runs on over punctuation, which still has a clause to end.
            pieces += [text[done:start], word]
            done = start + len(text[start:stop].rstrip(".,;:!?'\" "))
    return "".join([*pieces, text[done:]])
