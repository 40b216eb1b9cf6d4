"""How alike each unit of a text is to the one before it, from word vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpus_tools.segmentation.embeddings import UNKNOWN, Embeddings
from corpus_tools.segmentation.options import Similarity
from subtext_models.arrays import normalised

Floats = NDArray[np.floating]

# Word matching is quadratic in a unit's length. A long speech has about 300 tokens.
MAX_UNIT_TOKENS = 500
# One matrix product over a few units wastes some work, and costs less than one for each pair.
BLOCK_UNITS = 12
HANN_WINDOW = np.hanning(7) / np.hanning(7).sum()


def similarities(texts: Sequence[str], embeddings: Embeddings, kind: Similarity) -> Floats:
    """s[i] compares unit i with unit i - 1. The first unit has none before it, so s[0] = s[1]."""
    if len(texts) < 2:
        return np.zeros(len(texts))
    # An empty unit stands as one unknown word, which scores 0 against anything.
    units = [embeddings.rows(text)[:MAX_UNIT_TOKENS] or [UNKNOWN] for text in texts]
    blocks = (units[at : at + BLOCK_UNITS + 1] for at in range(0, len(units) - 1, BLOCK_UNITS))
    scores = np.concatenate([_neighbours(block, embeddings.table, kind) for block in blocks])
    return np.concatenate([scores[:1], scores], dtype=np.float64)


def smoothed(scores: Floats) -> Floats:
    if not len(scores):
        return scores
    padded = np.pad(scores, len(HANN_WINDOW) // 2, mode="reflect")
    return np.convolve(padded, HANN_WINDOW, mode="valid")


def _neighbours(units: list[list[int]], table: Floats, kind: Similarity) -> Floats:
    lengths = np.array([len(unit) for unit in units])
    starts = lengths.cumsum() - lengths
    words = table[[row for unit in units for row in unit]]  # (tokens, dimensions)
    if kind is Similarity.SUM:
        return _next_dot(normalised(np.add.reduceat(words, starts)))
    words = normalised(words)
    if kind is Similarity.AVG:
        return _next_dot(np.add.reduceat(words, starts) / lengths[:, None])
    best = np.maximum.reduceat(words @ words.T, starts, axis=1)  # (tokens, units)
    h: Floats = np.add.reduceat(best, starts) / lengths[:, None]  # (units, units)
    return h.diagonal(1) if kind is Similarity.ONE_WAY else (h.diagonal(1) + h.diagonal(-1)) / 2


def _next_dot(vectors: Floats) -> Floats:
    products: Floats = np.vecdot(vectors[:-1], vectors[1:])
    return products
