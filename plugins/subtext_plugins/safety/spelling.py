"""Finds whole words however they are disguised: spaced, stretched, in leet or in look-alikes.

The search reads each character once and keeps the set of word beginnings that still fit, so no
input can make it backtrack.
"""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from anyascii import anyascii

# anyascii goes by sound, which would make Cyrillic "р" an r. These go by shape.
LOOK_ALIKES = str.maketrans(
    "авсԁеһніјкморԛѕтѵԝхупгьαβεικορτχγωζ", "abcdehhijkmopqstvwxynrbabeikoptxywz"
)
STAND_INS = {
    "0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "g", "7": "t", "8": "b",
    "9": "g", "@": "a", "$": "s", "!": "il", "|": "il", "+": "t", "€": "e", "v": "u", "z": "s",
    "η": "nh", "ν": "vn", "υ": "uy", "μ": "um",
}  # fmt: skip

_I_FOR_L = re.compile(r"(?<=[a-z])I")
# "it's ex" and "who're" must not be read across the apostrophe.
_CONTRACTION = re.compile(r"(?<=\w\w)'(?=(?:s|t|d|m|re|ll|ve)\b)")
_NUMBER = re.compile(r"(?<![\w@$])\$?\d\d++(?![\w@$])")
_CENSORED = re.compile(r"(?<=\w)[*#]++(?=\w)")
_STRETCHED = re.compile(r"(\w)\1{2,}")
_APOSTROPHE = "ʼ"  # a letter to Python, so it joins its neighbours into one word


def fold(text: str) -> str:
    """Lower case, with accented, styled and look-alike letters made plain."""
    text = _I_FOR_L.sub("1", text).casefold()
    return text if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    if character in STAND_INS:
        return character
    plain = anyascii(character.translate(LOOK_ALIKES)).lower()
    emoji = len(plain) > 2 and plain.startswith(":")
    if plain and (emoji or unicodedata.name(character, "").startswith(("CJK", "HIRA", "KATA"))):
        return f" {character} "  # written without spaces, so each stands as a word
    return plain


def spelling_of(entry: str) -> str:
    """The characters of a word or phrase that a text must hold to match it."""
    return re.sub(r"[\s'-]", "", _CONTRACTION.sub(_APOSTROPHE, fold(entry.casefold())))


class WordList:
    """Words and phrases, and their plurals."""

    def __init__(self, entries: Iterable[str]) -> None:
        words = {spelling_of(entry) for entry in entries}
        words |= {word.replace(_APOSTROPHE, "") for word in words}
        self._words = words | {_plural(word) for word in words}
        self._beginnings = {word[: i + 1] for word in self._words for i in range(len(word))}

    def occur_in(self, folded: str) -> bool:
        return bool(self._words) and any(self.find(folded))

    def find(self, folded: str) -> Iterator[tuple[int, int, str]]:
        """Start, stop and spelling of each match, in the order in which they end."""
        text = _CONTRACTION.sub(_APOSTROPHE, folded) + " "
        numbers, censored, stretched = (_places(p, text) for p in (_NUMBER, _CENSORED, _STRETCHED))
        starts: dict[str, int] = {}  # a beginning that fits so far -> where it started
        for i, character in enumerate(text[:-1]):
            if not text[i - 1].isalnum():
                starts[""] = i
            if not starts:
                continue
            readings = character if i in numbers else character + STAND_INS.get(character, "")
            grown = self._grow(starts, string.ascii_lowercase if i in censored else readings)
            if not character.isalnum() or i in stretched:
                grown = {
                    beginning: start for beginning, start in starts.items() if beginning
                } | grown
            starts = grown
            if starts and character != " " and _ends_word(text[i + 1]):
                yield from (
                    (starts[word], i + 1, word) for word in self._words.intersection(starts)
                )

    def _grow(self, starts: dict[str, int], letters: str) -> dict[str, int]:
        return {
            beginning + letter: start
            for beginning, start in starts.items()
            for letter in letters
            if beginning + letter in self._beginnings
        }


def _ends_word(following: str) -> bool:
    return not following.isalnum() or following == _APOSTROPHE


def _places(pattern: re.Pattern[str], text: str) -> set[int]:
    return {place for match in pattern.finditer(text) for place in range(*match.span())}


def _plural(word: str) -> str:
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")
