"""Decides over all films at once: which are duplicates, and which split each belongs to."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus_tools.build.summary import Summary

TRAIN, VALID, TEST = SPLITS = ("train", "valid", "test")
FEWEST_TO_SPLIT = 20
HELD_OUT = 0.05  # for each of valid and test
SHARED = 14  # of a fingerprint's 64 numbers
SHARED_IF_SHORT = 0.8  # share of a fingerprint that has fewer
NEIGHBOURS = 4


class Verdict(NamedTuple):
    split: str
    duplicate_of: str | None


class _Entry(NamedTuple):
    film: str
    identified: bool
    source: str
    sentences: int
    has_records: bool


def select(summaries: Iterable[Summary], keep_duplicates: bool) -> list[Verdict]:
    """Films that share an id or their words share a split. Differing ids keep both films."""
    entries, prints = [], []
    for s in summaries:
        entries.append(
            _Entry(s.film, s.identified, "".join(s.sources[:1]), s.sentences, s.size > 0)
        )
        prints.append(np.array(s.fingerprint, np.uint32))
    by_id = {entry.film: at for at, entry in enumerate(entries)}
    links = [
        *_alike(prints),
        *((at, by_id[e.film]) for at, e in enumerate(entries) if e.identified),
    ]
    best = _best_of_groups(entries, links)
    splits = _splits({entries[best[at]].film for at, e in enumerate(entries) if e.has_records})
    return [
        Verdict(
            splits.get(entries[chosen].film, TRAIN),
            None if keep_duplicates or entry.identified or chosen == at else entries[chosen].source,
        )
        for at, (entry, chosen) in enumerate(zip(entries, best, strict=True))
    ]


def _alike(prints: list[NDArray[np.uint32]]) -> list[tuple[int, int]]:
    """Pairs of films with much of their fingerprints in common, found by one sort."""
    keys = np.concatenate(
        [p.astype(np.uint64) << np.uint64(32) | np.uint64(at) for at, p in enumerate(prints)]
    )
    keys.sort()
    numbers, films = (keys >> np.uint64(32)).astype(np.uint32), keys.astype(np.uint32)
    pairs = []
    for step in range(1, NEIGHBOURS + 1):
        at = np.flatnonzero(numbers[step:] == numbers[:-step])
        pairs.append(films[at].astype(np.int64) * len(prints) + films[at + step])
    codes, shared = np.unique(np.concatenate(pairs), return_counts=True)
    first, second = np.divmod(codes, len(prints))
    sizes = np.array([len(p) for p in prints])
    needed = np.minimum(SHARED, SHARED_IF_SHORT * np.maximum(sizes[first], sizes[second]))
    return list(
        zip(first[shared >= needed].tolist(), second[shared >= needed].tolist(), strict=True)
    )


def _best_of_groups(entries: list[_Entry], links: list[tuple[int, int]]) -> list[int]:
    """For each film, the best of those linked to it: one with an id, else the longest."""
    better = list(range(len(entries)))

    def best(at: int) -> int:
        while better[at] != at:
            better[at] = better[better[at]]
            at = better[at]
        return at

    def rank(at: int) -> tuple[bool, int, int]:
        return entries[at].identified, entries[at].sentences, -at

    for link in links:
        loser, winner = sorted(map(best, link), key=rank)
        better[loser] = winner
    return [best(at) for at in range(len(entries))]


def _splits(films: set[str]) -> dict[str, str]:
    """Ranked by a hash of the id, so that few films change split when more are added."""
    if len(films) < FEWEST_TO_SPLIT:
        return {}
    ranked = sorted(films, key=lambda film: hashlib.sha256(film.encode()).digest())
    held = round(HELD_OUT * len(ranked))
    return dict.fromkeys(ranked[:held], VALID) | dict.fromkeys(ranked[-held:], TEST)
