"""TextTiling with word vectors, as Fu (2019) applies it to dialogue.

A session is a window of ten units, and its cut is the offset of the next dialogue's first unit.
The rules take a (sessions, SESSION) array, in which NaN stands past the end of the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus_tools.segmentation.embeddings import Embeddings
from corpus_tools.segmentation.options import Cut, Similarity
from corpus_tools.segmentation.similarity import Floats, similarities, smoothed
from corpus_tools.segmentation.tokens import tokenize

Ints = NDArray[np.intp]

SESSION = 10
QUESTION_TOKENS = range(4, 21)


def sessions(scores: Floats, starts: Ints) -> Floats:
    padded = np.append(scores, np.full(SESSION, np.nan))
    return np.asarray(padded[starts[:, None] + np.arange(SESSION)])


def depths(windows: Floats) -> Floats:
    """How far each similarity lies below the highest so far: never positive."""
    return np.round(windows - np.maximum.accumulate(windows, axis=1), 5)


def thresholds(depth: Floats, alpha: float) -> Floats:
    """Mean less alpha deviations of a session's nonzero depths; -inf where it has none."""
    dips = np.ma.masked_array(depth, mask=~(depth < 0))
    return np.asarray((dips.mean(axis=1) - alpha * dips.std(axis=1)).filled(-np.inf))


def threshold_cuts(depth: Floats, alpha: float) -> Ints:
    """The first depth at or below the threshold, or 0."""
    # The tolerance keeps equal depths from falling either side of their own rounded mean.
    return np.asarray((depth <= thresholds(depth, alpha)[:, None] + 1e-9).argmax(axis=1))


def valley_cuts(depth: Floats) -> Ints:
    """The first depth after which they rise, or 0."""
    return np.asarray((np.diff(depth, axis=1) > 0).argmax(axis=1))


def cuts(depth: Floats, alpha: float, rule: Cut) -> Ints:
    """Each session's cut. Where the rule finds none, it is the session's last unit."""
    threshold, valley = threshold_cuts(depth, alpha), valley_cuts(depth)
    found = {
        Cut.THRESHOLD: threshold,
        Cut.VALLEY: valley,
        Cut.COMBINED: np.maximum(threshold, valley),
    }[rule]
    return np.where(found > 0, found, SESSION - 1)


def chained(offsets: Ints) -> list[int]:
    """All boundaries of a text, given a cut for every start: each session opens at the last cut."""
    found, at = [], 0
    while at < len(offsets) and (at := at + int(offsets[at])) < len(offsets):
        found.append(at)
    return found


def opening_questions(texts: Sequence[str]) -> Ints:
    """Questions of 4 to 20 tokens; of adjacent ones, the later."""
    asks = np.array([_is_question(text) for text in texts] + [False])
    return np.flatnonzero(asks[:-1] & ~asks[1:])


def _is_question(text: str) -> bool:
    return "?" in text and len(tokenize(text)) in QUESTION_TOKENS


@dataclass(frozen=True)
class TextTiling:
    embeddings: Embeddings
    similarity: Similarity = Similarity.MAX
    alpha: float = 0.5
    cut: Cut = Cut.COMBINED
    smooth: bool = False

    def scores(self, texts: Sequence[str]) -> Floats:
        scores = similarities(texts, self.embeddings, self.similarity)
        return smoothed(scores) if self.smooth else scores

    def cuts(self, texts: Sequence[str], starts: Ints) -> Ints:
        """The cut of the session that opens at each of `starts`."""
        return cuts(depths(sessions(self.scores(texts), starts)), self.alpha, self.cut)

    def boundaries(self, texts: Sequence[str]) -> list[int]:
        """The first unit of every dialogue but the first. No unit is left out."""
        return chained(self.cuts(texts, np.arange(len(texts))))

    def extract(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Fu's dialogues in one film, as (start, stop): from a question to its session's cut.

        They never overlap, and each has at least two units.
        """
        starts = opening_questions(texts)
        stops = np.minimum(starts + self.cuts(texts, starts), len(texts))
        spans: list[tuple[int, int]] = []
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
            if stop - start > 1 and (not spans or start >= spans[-1][1]):
                spans.append((start, stop))
        return spans
