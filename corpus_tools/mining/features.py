"""What the turn model sees. Row i describes sentence i and the boundary before it.

Line breaks are left out on purpose: OPUS XML has none, and a film must give the same
dialogues in every format. So are names, which the model sees only as "a name".
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus_tools.subtitles.records import Sentence

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

NOTHING, RARE_WORD, NAME, NUMBER = range(4)
RESERVED = 4
HEAD, TAIL = 10, 6  # tokens read from each end of a sentence
COMMON = 150  # sharing one of the most frequent words says little
OPENS, INNER_DASH, DASHED_SCREEN = 1, 2, 18  # their columns in the layout
END = "\0"
SPACED = [(mark, f" {mark} ") for mark in (".", ",", "?", "!", '"', "--", ":")]


class Features(NamedTuple):
    tokens: Ints  # (sentences, HEAD + TAIL)
    wording: Floats  # (sentences, features): from the text alone
    layout: Floats  # (sentences, features): from times, screens and dashes


def tokenize(texts: Sequence[str]) -> list[str]:
    """All tokens of all texts, with `END` after each text."""
    text = f" {END} ".join([*texts, ""]).replace("...", " … ")
    for mark, spaced in SPACED:
        text = text.replace(mark, spaced)
    return text.split()


class Featurizer:
    def __init__(self, words: Sequence[str]) -> None:
        """`words` are lower-case and in order of frequency."""
        self.words = list(words)
        self._ids = {word: id_ for id_, word in enumerate(words, RESERVED)}
        self._code = lru_cache(maxsize=100_000)(self._encode)

    def __call__(self, sentences: Sequence[Sentence]) -> Features:
        texts = [sentence.text for sentence in sentences]
        tokens = tokenize(texts)
        codes = np.fromiter(map(self._code, tokens), np.int64, len(tokens))
        stops = np.flatnonzero(codes == 0)
        starts = np.append(0, stops[:-1] + 1)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        return Features(
            _ends(codes & 0xFFFF, starts, stops),
            _wording(texts, codes, stops - starts, lengths),
            _layout(sentences, lengths),
        )

    def _encode(self, token: str) -> int:
        """A hash that tells any two words apart, above 16 bits of id."""
        if token == END:
            return 0
        word = token.lower()
        unknown = NUMBER if token[0].isdigit() else NAME if token.istitle() else RARE_WORD
        return zlib.crc32(word.encode()) << 16 | self._ids.get(word, unknown)


def _ends(ids: Ints, starts: Ints, stops: Ints) -> Ints:
    at = np.hstack([starts[:, None] + np.arange(HEAD), stops[:, None] + np.arange(-TAIL, 0)])
    inside = (at >= starts[:, None]) & (at < stops[:, None])
    return np.where(inside, ids.take(at, mode="clip"), NOTHING)


def _wording(texts: list[str], codes: Ints, counts: Ints, lengths: Ints) -> Floats:
    owners = np.repeat(np.arange(len(texts)), counts + 1)
    ids = codes & 0xFFFF
    keys = (codes >> 16 << 24 | owners)[codes != 0]
    rare = ((ids < RESERVED) | (ids >= COMMON))[codes != 0]
    names = (ids == NAME)[codes != 0]
    shared, rare_shared = _repeats(keys, len(texts)), _repeats(keys[rare], len(texts))
    columns = [
        np.log1p(counts) - 2,
        np.log1p(lengths) - 3,
        np.fromiter((text[0].islower() for text in texts), bool, len(texts)),
        shared[0] / np.maximum(counts, 1),
        shared[0] / np.maximum(_before(counts), 1),
        shared[1] / np.maximum(counts, 1),
        *np.log1p(rare_shared),
        *np.log1p(_repeats(keys[names], len(texts))[:2]),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def _repeats(keys: Ints, sentences: int) -> Ints:
    """How many of each sentence's words were last said 1, 2 and 3 to 8 sentences earlier."""
    keys = np.sort(keys)  # by word, then by sentence
    distance, owners = np.diff(keys), keys[1:] & 0xFFFFFF
    bands = (distance == 1, distance == 2, (distance > 2) & (distance <= 8))
    return np.stack([np.bincount(owners[band], minlength=sentences) for band in bands])


def _layout(sentences: Sequence[Sentence], lengths: Ints) -> Floats:
    _, *fields = zip(*sentences, strict=True)
    start, end, screen, last_screen, dash = np.array(fields, dtype=np.float64)
    opens = screen != _before(last_screen, -1)
    gap = np.where(opens, np.clip(start - _before(end), 0, 60), 0)
    usual_gap = np.quantile(gap[opens], 0.2)

    # A block is a run of sentences with no screen boundary between them.
    firsts, block = np.flatnonzero(opens), np.cumsum(opens) - 1
    shown = np.clip(np.maximum.reduceat(end, firsts) - start[firsts], 0.2, 30)[block]
    characters = np.add.reduceat(lengths, firsts)[block]
    pace = np.log(shown / (characters + 12))
    inner_dash = (dash > 0) & ~opens
    dashed_block = np.add.reduceat(inner_dash, firsts)[block] > 0
    spare = np.clip(shown - (characters + 12) * np.exp(np.median(pace)), -4, 4)

    own = [
        np.log(shown),
        np.log(characters) - 3.5,
        2 * (pace - np.median(pace)),
        spare,
        dashed_block,
    ]
    columns = [
        np.ones(len(start)),
        opens,
        inner_dash,
        (dash > 0) & opens & dashed_block,
        (dash > 0) & opens & ~dashed_block,
        np.log1p(gap),
        np.log(np.maximum(gap - usual_gap, 0) + 0.03) / 2 + 1,
        *(gap > usual_gap + pause for pause in (0.03, 0.3, 1, 2.5, 6)),
        np.minimum(last_screen - screen, 3),
        opens & (screen - _before(last_screen) > 1),  # a sound or a song came between
        *own,
        *map(_before, own),
        *(np.full(len(start), habit) for habit in _habits(opens, inner_dash, gap, usual_gap)),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def _habits(
    opens: NDArray[np.bool_], inner_dash: NDArray[np.bool_], gap: Floats, usual_gap: float
) -> list[float]:
    """The subtitler's style: a missing dash means little in a file that has none."""
    return [
        min(inner_dash.mean() * 20, 1),
        inner_dash.mean() * 5,
        (~opens & ~inner_dash).mean() * 5 - 1,
        (gap[opens] < usual_gap + 0.1).mean() * 2 - 1,
    ]


def _before(values: NDArray[np.generic], first: float = 0) -> NDArray[np.float64]:
    return np.append(np.float64(first), values[:-1])
