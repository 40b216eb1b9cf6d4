"""Segmentation scores. A boundary is the index of a segment's first unit, from 1 to units - 1."""

from collections.abc import Sequence

import numpy as np

from corpus_tools.segmentation.texttiling import SESSION, Ints

Scores = dict[str, float]

SESSION_WINDOW = 5


def session_scores(predicted: Ints, reference: Ints) -> Scores:
    """Fu's three scores, averaged over sessions that have one cut on each side."""
    hinge = np.where(predicted <= reference, reference - predicted, SESSION)
    return {
        "accuracy": float(np.mean(predicted == reference)),
        "hinge": float(hinge.mean()),
        "pk": float(np.mean(_splits(predicted) != _splits(reference))),
    }


def _splits(cuts: Ints) -> Ints:
    """(sessions, windows): whether the cut parts a window's two ends."""
    first = np.arange(SESSION - SESSION_WINDOW)
    return np.asarray((first < cuts[:, None]) & (cuts[:, None] <= first + SESSION_WINDOW))


def window_size(reference: Sequence[int], units: int) -> int:
    """Half the mean length of the true segments, and at least 2."""
    return max(2, round(units / (len(reference) + 1) / 2))


def pk(predicted: Sequence[int], reference: Sequence[int], units: int, k: int) -> float:
    """How often the two disagree on whether units k apart share a segment (Beeferman 1999)."""
    return float(np.mean((_counts(predicted, units, k) > 0) != (_counts(reference, units, k) > 0)))


def window_diff(predicted: Sequence[int], reference: Sequence[int], units: int, k: int) -> float:
    """How often they disagree on the number of boundaries between (Pevzner and Hearst 2002)."""
    return float(np.mean(_counts(predicted, units, k) != _counts(reference, units, k)))


def _counts(boundaries: Sequence[int], units: int, k: int) -> Ints:
    segment = np.searchsorted(boundaries, np.arange(units), side="right")
    return segment[k:] - segment[:-k]


def document_scores(
    predicted: Sequence[Sequence[int]], reference: Sequence[Sequence[int]], units: Sequence[int]
) -> Scores:
    """Pk and WindowDiff averaged over documents, and the F1 of exact boundaries over them all."""
    documents = [
        (guess, truth, size, window_size(truth, size))
        for guess, truth, size in zip(predicted, reference, units, strict=True)
    ]
    hits = sum(len(set(guess) & set(truth)) for guess, truth, _, _ in documents)
    marked = sum(len(guess) + len(truth) for guess, truth, _, _ in documents)
    return {
        "pk": float(np.mean([pk(*document) for document in documents])),
        "windowdiff": float(np.mean([window_diff(*document) for document in documents])),
        "f1": 2 * hits / max(1, marked),
    }
