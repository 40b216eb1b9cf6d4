"""Texts with known boundaries, and the ways of making them from Cornell's films."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

from corpus_tools.mining.dialogues import Turn
from corpus_tools.segmentation.cornell import Film, Line
from corpus_tools.segmentation.tokens import count_words

HELD_OUT_SHARE = 0.15


@dataclass(frozen=True)
class Document:
    title: str
    texts: Sequence[str]  # one unit each: a whole turn
    boundaries: Sequence[int]
    timed: Sequence[Turn] = ()  # the same units with their times, where those are known

    @classmethod
    def joining(cls, title: str, dialogues: Sequence[Sequence[str]]) -> Self:
        texts = [text for dialogue in dialogues for text in dialogue]
        return cls(title, texts, list(accumulate(map(len, dialogues[:-1]))))

    @property
    def spans(self) -> list[tuple[int, int]]:
        return list(pairwise([0, *self.boundaries, len(self.texts)]))


def title_key(title: str) -> str:
    """The same for "Men in Black" and "film-men-in-black"."""
    return " ".join(re.findall(r"[^\W_]+", title.lower().removeprefix("film-")))


def is_short(turns: Sequence[str]) -> bool:
    """Fu's selection: 2 to 10 turns that average 6 to 14 words."""
    return 2 <= len(turns) <= 10 and 6 <= sum(map(count_words, turns)) / len(turns) <= 14


def whole_film(film: Film) -> Document:
    return Document.joining(film.title, [_texts(dialogue) for dialogue in film.dialogues])


def short_dialogues(films: Iterable[Film]) -> Document:
    """The text that Fu evaluates on: the selected dialogues end to end, across films."""
    dialogues = (_texts(dialogue) for film in films for dialogue in film.dialogues)
    return Document.joining("Cornell", list(filter(is_short, dialogues)))


def split_films(films: Sequence[Film]) -> tuple[list[Film], list[Film]]:
    """Films to learn from and films held out, chosen by a checksum of the title."""
    checksums = [zlib.crc32(film.title.lower().encode()) for film in films]
    limit = sorted(checksums)[int(HELD_OUT_SHARE * len(films))]
    pairs = list(zip(films, checksums, strict=True))
    return [f for f, key in pairs if key > limit], [f for f, key in pairs if key <= limit]


def _texts(dialogue: list[Line]) -> list[str]:
    return [line.text for line in dialogue]
