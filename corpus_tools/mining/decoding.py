"""From the turn model's probabilities to dialogues, which end wherever it is unsure.

A pair of turns is real if each is one speaker's and the second answers the first. Of all ways
to group a film's sentences, the search finds the one whose pairs are worth most in total.
"""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from corpus_tools.mining.dialogues import Dialogue, turn_of
from corpus_tools.mining.features import Floats
from corpus_tools.mining.turn_model import Link
from corpus_tools.subtitles.records import Sentence

CERTAIN = 0.97  # a speaker this sure to go on is never cut off
MOST_PIECES = 8  # runs of such sentences in one turn
WORD_LOST = 0.012  # what a pair loses for each word that is likely cut off either of its ends


# The search makes thousands of these for each film, so they are plain tuples.
# Sentences that stay together, and the boundary before them:
# (first sentence, P(same speaker), P(reply), P(all one speaker's), cost before, cost after)
_Piece = tuple[int, float, float, float, float, float]
# A turn, as the last of the best grouping that ends with it:
# (worth, P(all one speaker's), cost before, first piece, stop piece, answers, turn before)
_Path = tuple[float, float, float, int, int, bool, "_Path | None"]


def decode(sentences: Sequence[Sentence], links: Floats, min_confidence: float) -> list[Dialogue]:
    pieces = _pieces(sentences, links)
    starts = [*(piece[0] for piece in pieces), len(sentences)]
    dialogues: list[list[tuple[int, int, float]]] = []
    for _, pure, _, first, stop, answers, _ in _unwound(_search(pieces, min_confidence)):
        if not answers:
            dialogues.append([])
        confidence = round(pure * (pieces[first][2] if answers else 1), 2)
        dialogues[-1].append((starts[first], starts[stop], confidence))
    return [
        [turn_of(sentences[start:stop], confidence) for start, stop, confidence in turns]
        for turns in dialogues
        if len(turns) > 1
    ]


def _pieces(sentences: Sequence[Sentence], links: Floats) -> list[_Piece]:
    same = links[:, Link.SAME]
    costs = [WORD_LOST * (sentence.text.count(" ") + 1) for sentence in sentences]
    goes_on = same[1:].tolist()
    before = _expected_loss(goes_on, costs[:-1])
    after = _expected_loss(goes_on[::-1], costs[:0:-1])[::-1]
    starts = np.flatnonzero(same < CERTAIN)
    lasts = np.append(starts[1:], len(same)) - 1
    pure = np.multiply.reduceat(np.where(same < CERTAIN, 1, same), starts)
    columns = (starts, same[starts], links[starts, Link.REPLY], pure, before[starts], after[lasts])
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _expected_loss(goes_on: list[float], costs: list[float]) -> Floats:
    """For each sentence, the expected cost of the same speaker's sentences that lead up to it."""
    losses, loss = [0.0], 0.0
    for chance, cost in zip(goes_on, costs, strict=True):
        losses.append(loss := chance * (cost + loss))
    return np.array(losses)


def _search(pieces: list[_Piece], price: float) -> _Path:
    """Dynamic programming over turns. A pair is worth its chance of being real, less `price`."""
    start: _Path = (0.0, 0.0, 0.0, 0, 0, False, None)
    best, ending_at = [start], [[start]]  # by the number of pieces that they cover
    for stop, (*_, lost_after) in enumerate(pieces, 1):
        paths: list[_Path] = []
        pure, kept = 1.0, 1 - lost_after
        for first in range(stop - 1, max(stop - MOST_PIECES, 0) - 1, -1):
            _, same, reply, own_pure, lost_before, _ = pieces[first]
            pure *= own_pure
            before = best[first]
            worth, answers, chance = before[0], False, reply * pure
            if chance > price:
                for path in ending_at[first]:
                    linked = path[0] + path[1] * chance * (kept - path[2]) - price
                    if linked > worth:
                        worth, answers, before = linked, True, path
            paths.append((worth, pure, lost_before, first, stop, answers, before))
            pure *= same
            if pure <= price:
                break
        ending_at.append(paths)
        best.append(max(paths, key=itemgetter(0)) if len(paths) > 1 else paths[0])
    return best[-1]


def _unwound(path: _Path) -> list[_Path]:
    turns = []
    while (before := path[-1]) is not None:
        turns.append(path)
        path = before
    return turns[::-1]
