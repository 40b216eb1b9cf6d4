"""How well a lexicon agrees with reference ratings."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import StatisticsError, correlation
from typing import NamedTuple

from subtext_models.lexicon import Entry, Vad


class Agreement(NamedTuple):
    """Pearson's r over the words that both sides hold; None where it is undefined."""

    words: int
    valence: float | None
    arousal: float | None
    dominance: float | None


def agreement_by_origin(entries: Iterable[Entry], reference: list[Entry]) -> dict[str, Agreement]:
    truth = {entry.word: entry.vad for entry in reference}
    pairs: defaultdict[str, list[tuple[Vad, Vad]]] = defaultdict(list)
    for entry in entries:
        if entry.word in truth:
            pairs[entry.origin].append((entry.vad, truth[entry.word]))
    return {
        origin: Agreement(len(found), *(_pearson(found, axis) for axis in range(3)))
        for origin, found in sorted(pairs.items())
    }


def _pearson(pairs: list[tuple[Vad, Vad]], axis: int) -> float | None:
    try:
        return correlation([ours[axis] for ours, _ in pairs], [theirs[axis] for _, theirs in pairs])
    except StatisticsError:
        return None
