"""The three ways of scoring a segmenter."""

from collections.abc import Sequence

import numpy as np

from corpus_tools.errors import InputError
from corpus_tools.segmentation.documents import Document
from corpus_tools.segmentation.methods import Method, constants
from corpus_tools.segmentation.metrics import Scores, document_scores, session_scores
from corpus_tools.segmentation.similarity import Floats
from corpus_tools.segmentation.texttiling import (
    SESSION,
    Ints,
    TextTiling,
    cuts,
    depths,
    sessions,
    threshold_cuts,
)


def session_starts(document: Document) -> Ints:
    """True dialogue starts whose session is complete and holds a true boundary."""
    last = len(document.texts) - SESSION
    kept = [start for start, stop in document.spans if stop - start < SESSION and start <= last]
    return np.array(kept, dtype=np.intp)


def nearest_boundary(document: Document, starts: Ints, targets: Ints) -> Ints:
    """Each session's true boundary nearest to its target; the earlier one on a tie."""
    offsets = np.arange(1, SESSION)
    is_true = np.isin(starts[:, None] + offsets, document.boundaries)
    return np.asarray(offsets[np.where(is_true, abs(offsets - targets[:, None]), np.inf).argmin(1)])


def legacy(documents: Sequence[Document], tiling: TextTiling, seed: int) -> dict[str, Scores]:
    """Fu's scoring: the threshold cut is judged against the boundary nearest the final cut.

    As published, `random` is judged against TextTiling's reference. The rest get their own.
    """
    rng = np.random.default_rng(seed)
    judged: dict[str, list[tuple[Ints, Ints]]] = {}
    for document, starts in _sessions(documents):
        tiled = _legacy_cuts(tiling.scores(document.texts), starts, tiling)
        draws = rng.integers(1, SESSION + 1, len(starts))
        guesses = {
            "texttiling": tiled,
            "random": (draws, tiled[1]),
            "random-own-reference": (draws, draws),
            "random-similarities": _legacy_cuts(rng.random(len(document.texts)), starts, tiling),
        }
        for name, constant in constants().items():
            guesses[name] = (constant.cuts(document, starts),) * 2
        for name, (scored, target) in guesses.items():
            judged.setdefault(name, []).append((scored, nearest_boundary(document, starts, target)))
    return {name: _pooled(pairs) for name, pairs in judged.items()}


def strict(documents: Sequence[Document], method: Method) -> Scores:
    """The method's own cut against the session's first true boundary."""
    return _pooled(
        [
            (
                np.minimum(method.cuts(document, starts), SESSION),
                nearest_boundary(document, starts, np.zeros_like(starts)),
            )
            for document, starts in _sessions(documents)
        ]
    )


def standard(documents: Sequence[Document], method: Method) -> Scores:
    """All boundaries of whole documents."""
    # The smallest window is 2, and a shorter document has no room for one.
    documents = [document for document in documents if len(document.texts) > 2]
    if not documents:
        raise InputError("nothing to score: no document has three turns")
    return document_scores(
        [method.boundaries(document) for document in documents],
        [document.boundaries for document in documents],
        [len(document.texts) for document in documents],
    )


def _sessions(documents: Sequence[Document]) -> list[tuple[Document, Ints]]:
    found = [(doc, starts) for doc in documents if len(starts := session_starts(doc))]
    if not found:
        raise InputError(f"nothing to score: no run of {SESSION} turns holds a boundary")
    return found


def _legacy_cuts(scores: Floats, starts: Ints, tiling: TextTiling) -> tuple[Ints, Ints]:
    depth = depths(sessions(scores, starts))
    return threshold_cuts(depth, tiling.alpha), cuts(depth, tiling.alpha, tiling.cut)


def _pooled(pairs: list[tuple[Ints, Ints]]) -> Scores:
    predicted, reference = map(np.concatenate, zip(*pairs, strict=True))
    return session_scores(predicted, reference) | {"sessions": len(reference)}
