"""Logistic regression on `plain_words`, for the phrasings that no rule foresaw.

`plugins/recipes/safety/train.py` writes the weights, with the threshold taken off the bias.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise, repeat

from subtext_plugins.safety.phrases import DATA, Phrases, load_phrases

BIAS = "<bias>"
WINDOW = 24  # words judged at once, so that a long text neither dilutes nor piles up evidence
PAIR_REACH = 6


class Classifier:
    def __init__(self, phrases: Phrases, weights: dict[str, float]) -> None:
        self._phrases = phrases
        self._weights = weights

    def occur_in(self, words: str) -> bool:
        return any(self._score(window) > 0 for window in windows(words))

    def _score(self, window: str) -> float:
        found = features(window, self._phrases)
        total = sum(map(self._weights.get, found, repeat(0.0)))
        return self._weights[BIAS] + total / math.sqrt(len(found))


@cache
def load_classifier(name: str) -> Classifier:
    lines = (DATA / f"{name}-weights.tsv").read_text(encoding="utf-8").splitlines()
    weights = {feature: float(weight) for feature, weight in (line.split("\t") for line in lines)}
    return Classifier(load_phrases(name), weights)


def windows(words: str) -> Iterator[str]:
    """Each two clauses in a row, or the only one; a long stretch is cut into overlapping parts."""
    clauses = [clause.split() for clause in words.split(".") if clause.strip()]
    spans = [[*first, ".", *second] for first, second in pairwise(clauses)] or clauses
    for span in spans:
        for start in range(0, max(len(span) - WINDOW // 2, 1), WINDOW // 2):
            yield f". {' '.join(span[start : start + WINDOW])} . "


def features(window: str, phrases: Phrases) -> set[str]:
    """Runs of one to three words, pairs of nearby words, parts of words, and the rules' hints."""
    window = phrases.harmless.sub("_", window)
    words = window.split()
    found = {" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words) - n + 1)}
    words = [word for word in words if word != "."]
    for i, word in enumerate(words):
        found.update(_parts(word), (f"{word}+{other}" for other in words[i + 1 : i + PAIR_REACH]))
    if any(hint.search(window) for hint in phrases.hints):
        found.add("<hint>")
    return found


@lru_cache(maxsize=8192)
def _parts(word: str) -> list[str]:
    marked = f"<{word[:20]}>"
    return [f"#{marked[i : i + 4]}" for i in range(len(marked) - 3)]
