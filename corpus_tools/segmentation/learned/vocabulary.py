"""Chooses the words and cues that the network knows, and finds topic vectors for the words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from corpus_tools.errors import InputError
from corpus_tools.segmentation.learned.features import (
    PUNCTUATION,
    UNCOMMON,
    Vocabulary,
    indicator,
    is_word,
    numbered,
    wording,
)
from corpus_tools.segmentation.similarity import Floats
from subtext_models.arrays import normalised

FILM_SHARE = 0.04  # of the films must use a word
BAND_LIMITS = (0.002, 0.02)  # share of turns from which a word is common, and frequent
CUES = 24_000
TOPIC_DIMENSIONS = 64


def fit_vocabulary(films: Sequence[Sequence[list[str]]]) -> Vocabulary:
    """From the tokens of each film's turns."""
    turns = [turn for film in films for turn in film]
    used_in = Counter(w for film in films for w in {t.lower() for turn in film for t in turn})
    words = sorted(w for w, count in used_in.items() if count >= max(2, FILM_SHARE * len(films)))
    if not words:
        raise InputError("too little to learn from: no word occurs in two training films")
    occurs = indicator(({token.lower() for token in turn} for turn in turns), numbered(words))
    shares = occurs.mean(axis=0)
    bands = {
        word: UNCOMMON + int(band) if is_word(word) else PUNCTUATION
        for word, band in zip(words, np.digitize(shares, BAND_LIMITS), strict=True)
    }
    counts = Counter(cue for turn in turns for cue in wording(turn, bands))
    cues = sorted(counts, key=lambda cue: (-counts[cue], cue))[:CUES]
    # Frequent words and punctuation say little about a topic.
    weights = 1e-3 / (1e-3 + shares) * np.array([is_word(word) for word in words])
    return Vocabulary(bands, (_topic_vectors(occurs) * weights[:, None]).astype(np.float32), cues)


def _topic_vectors(occurs: csr_array) -> Floats:
    """Factorises the positive mutual information of words in neighbouring turns."""
    together = (occurs[1:-1].T @ (occurs[:-2] + occurs[1:-1] + occurs[2:])).tocoo()
    rows, columns = together.sum(axis=1), together.sum(axis=0) ** 0.75
    expected = rows[together.row] * columns[together.col] / columns.sum()
    together.data = np.maximum(0, np.log(together.data / expected))
    left, singular, _ = randomized_svd(together.tocsr(), TOPIC_DIMENSIONS, n_iter=3, random_state=0)
    vectors = left * np.sqrt(singular)
    return normalised(vectors - vectors.mean(axis=0))
