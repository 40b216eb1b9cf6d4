"""What the network sees of each turn: its wording, and what it shares with the turns before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from corpus_tools.segmentation.similarity import Floats
from corpus_tools.segmentation.texttiling import Ints

LAGS = 6
# Sharing a rare word says more than sharing "the", so words are counted by band.
RARE, UNCOMMON, COMMON, FREQUENT, PUNCTUATION = range(5)
BANDS = 5
CONTEXT_FEATURES = (1 + LAGS) * (BANDS + 1)
EDGE_TOKENS = 8


@dataclass(frozen=True)
class Turns:
    cues: csr_array  # (turns, cues), each row scaled down by its length
    words: csr_array  # (turns, distinct words of this text)
    bands: Floats  # (distinct words of this text, BANDS), one-hot
    topics: Floats  # (turns, topic dimensions)
    lengths: Floats  # (turns,) in tokens

    def take(self, rows: Ints) -> "Turns":
        return Turns(
            self.cues[rows], self.words[rows], self.bands, self.topics[rows], self.lengths[rows]
        )

    def context(self) -> NDArray[np.float32]:
        """(turns, CONTEXT_FEATURES): a turn's size, then its likeness to each of the last few."""
        sizes = np.column_stack([np.log1p(self.words @ self.bands), np.log1p(self.lengths) - 2])
        likeness = [self._likeness(lag) for lag in range(1, LAGS + 1)]
        return np.hstack([sizes, *likeness], dtype=np.float32)

    def _likeness(self, lag: int) -> Floats:
        likeness = np.zeros((len(self.lengths), BANDS + 1), np.float32)
        if lag < len(likeness):
            likeness[lag:, :BANDS] = np.sqrt((self.words[lag:] * self.words[:-lag]) @ self.bands)
            likeness[lag:, BANDS] = 3 * np.vecdot(self.topics[lag:], self.topics[:-lag])
        return likeness


@dataclass(frozen=True)
class Vocabulary:
    """Holds only words that many films use, so nothing rests on one film's names."""

    bands: Mapping[str, int]
    topics: Floats  # (words in `bands`, topic dimensions)
    cues: Sequence[str]

    @cached_property
    def _cue_columns(self) -> dict[str, int]:
        return numbered(self.cues)

    @cached_property
    def _word_columns(self) -> dict[str, int]:
        return numbered(self.bands)

    def encode(self, turns: Sequence[list[str]]) -> Turns:
        """From each turn's tokens."""
        words = [{token.lower() for token in turn} for turn in turns]
        distinct = sorted({word for turn in words for word in turn})
        bands = [self.bands.get(word, RARE if is_word(word) else PUNCTUATION) for word in distinct]
        cues = indicator((wording(turn, self.bands) for turn in turns), self._cue_columns)
        counts = np.diff(cues.indptr)
        cues.data /= np.sqrt(np.repeat(counts, counts) + 4, dtype=np.float32)
        topics = indicator(words, self._word_columns) @ self.topics
        return Turns(
            cues=cues,
            words=indicator(words, numbered(distinct)),
            bands=np.eye(BANDS, dtype=np.float32)[bands],
            topics=topics / (np.linalg.norm(topics, axis=1, keepdims=True) + 0.3),
            lengths=np.array([len(turn) for turn in turns], np.float32),
        )


def wording(tokens: list[str], known: Mapping[str, int]) -> set[str]:
    """Words and word pairs, with special weight on how the turn opens and closes."""
    words = [
        lower if (lower := token.lower()) in known else "<name>" if token[0].isupper() else "<rare>"
        for token in tokens
    ]
    stops = [at + 1 for at, word in enumerate(words[:-1]) if word in (".", "?", "!")]
    first, last = (words[: stops[0]], words[stops[-1] :]) if stops else (words, words)
    padded = ["<s>", *words, "</s>"]
    return {
        *words,
        *map(" ".join, [*pairwise(padded), padded[:3], padded[:4], padded[-3:]]),
        *(f"opening:{word}" for word in first[:EDGE_TOKENS]),
        *(f"closing:{word}" for word in last[-EDGE_TOKENS:]),
        "first-stop:" + " ".join(first[-1:]),
        "last-start:" + " ".join(last[:2]),
        "last-edges:" + " ".join(last[:1] + last[-1:]),
        f"length:{len(words).bit_length()}",
        f"first-length:{len(first).bit_length()}",
    }


def pace(lengths: Floats, starts: Ints | int, stops: Ints) -> NDArray[np.float32]:
    """(stops, 3): tokens a turn, tokens and turns of the dialogues from `starts` to `stops`."""
    before = np.append(0, np.cumsum(lengths + 1.0, dtype=np.float64))
    tokens, turns = np.log((before[stops] - before[starts]) / 10), np.log(stops - starts)
    return np.stack([4 * (tokens - turns), 2 * tokens - 2, 2 * turns - 2], 1, dtype=np.float32)


def is_word(token: str) -> bool:
    return token[0].isalnum()


def numbered(items: Iterable[str]) -> dict[str, int]:
    return {item: number for number, item in enumerate(items)}


def indicator(rows: Iterable[set[str]], columns: Mapping[str, int]) -> csr_array:
    # Sorted, because the order of a set differs between runs and would change rounding.
    found = [sorted(columns[item] for item in row if item in columns) for row in rows]
    indices = np.array([column for row in found for column in row], dtype=np.int64)
    pointers = np.cumsum([0, *map(len, found)])
    values = np.ones(len(indices), np.float32)
    return csr_array((values, indices, pointers), shape=(len(found), len(columns)))
