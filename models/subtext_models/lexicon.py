"""How words feel: valence, arousal and dominance (VAD), each from 1 to 9.

The table already lists every inflected form, so a look-up needs no lemmatiser.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from subtext_models.errors import ModelError

Vad = tuple[float, float, float]

NEUTRAL: Vad = (5.0, 3.0, 5.0)
CLIP_LOW, CLIP_HIGH = 3.0, 7.0
HEADER = "word\tvalence\tarousal\tdominance\torigin"
DEFAULT_PATH = Path(__file__).parent / "data" / "lexicon" / "lexicon.tsv"

_JOINER = "\u200d"
_EMOJI_STYLES = "\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
_EMOJI = f"[\u2600-\u27bf\u2b50\u2b55\U0001f300-\U0001faff][{_EMOJI_STYLES}]*"
_EMOTICON = r"(?<!\d)(?:>?[:;=]['’]?-?(?:\(\(|\)\)|[][()DdPpOoSs3/\\|*])|</?3|\^_?\^|-_-)(?![\w/])"
# Inside other text these are ordinary letters and punctuation.
_LONE_EMOTICON = r"(?<!\S)(?:[()D]:|[Tt]_[Tt]|[Oo]_[Oo]|;_;|>_<|\\o/)(?!\S)"
WORD = re.compile(
    rf"{_LONE_EMOTICON}|[^\W_]+(?:['’][^\W_]+)*|{_EMOJI}(?:{_JOINER}{_EMOJI})*|{_EMOTICON}"
)

_SPELLING = str.maketrans("’", "'", _EMOJI_STYLES)


def headword(word: str) -> str:
    """The spelling under which the table lists a word, whatever its case or skin tone."""
    return word.lower().translate(_SPELLING)


class Entry(NamedTuple):
    word: str
    vad: Vad
    origin: str  # rated, synonym or inflected

    def row(self) -> str:
        return "\t".join([self.word, *(f"{round(value, 3):g}" for value in self.vad), self.origin])


class Lexicon:
    """A table of word forms. Rows stay text until they are asked for, so that loading is quick."""

    def __init__(self, rows: Iterable[str]) -> None:
        self._rows = {row.partition("\t")[0]: row for row in rows}

    @classmethod
    def from_entries(cls, entries: Iterable[Entry]) -> Self:
        return cls(entry.row() for entry in sorted(entries))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a table that `save` wrote."""
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        if lines[:1] != [HEADER]:
            raise ModelError(f"{path} is not a lexicon table that this version of Subtext can read")
        return cls(filter(None, lines[1:]))

    def save(self, path: Path) -> None:
        text = "\n".join([HEADER, *self._rows.values(), ""])
        path.write_text(text, encoding="utf-8", newline="\n")

    def entries(self) -> Iterator[Entry]:
        return map(_parse, self._rows.values())

    def rating(self, word: str) -> Vad | None:
        """The word's VAD from 1 to 9. A possessive or a joined emoji falls back on its base."""
        return _parse(row).vad if (row := self._row(word)) else None

    def offset(self, word: str) -> Vad:
        """The word's clipped distance from neutral: z in Zhong et al. (2019)."""
        return _offset(self._row(word))

    def offsets(self, text: str) -> NDArray[np.float32]:
        """[words, 3]: one offset for each match of `WORD`."""
        rows = [self.offset(word) for word in WORD.findall(text)]
        return np.array(rows, dtype=np.float32).reshape(-1, 3)

    def _row(self, word: str) -> str | None:
        key = headword(word)
        return self._rows.get(key) or self._rows.get(key.removesuffix("'s").partition(_JOINER)[0])


@cache
def _offset(row: str | None) -> Vad:
    valence, arousal, dominance = (
        min(max(value, CLIP_LOW), CLIP_HIGH) - neutral
        for value, neutral in zip(_parse(row).vad if row else NEUTRAL, NEUTRAL, strict=True)
    )
    return valence, arousal, dominance


def _parse(row: str) -> Entry:
    word, valence, arousal, dominance, origin = row.split("\t")
    return Entry(word, (float(valence), float(arousal), float(dominance)), origin)


@cache
def default_lexicon() -> Lexicon:
    """The model-labelled lexicon that ships with Subtext."""
    return Lexicon.load(DEFAULT_PATH)
