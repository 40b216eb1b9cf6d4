"""The baseline: an interpolated Kneser-Ney n-gram model over a reply model's own tokens."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from corpus_tools.dialogues import Dialogue
from subtext_models.interface import TurnScore
from subtext_models.vocabulary import Vocabulary

DISCOUNT = 0.75


class NgramModel:
    """A dialogue is one stream of tokens, so a reply's start depends on how the last turn ended."""

    def __init__(
        self, vocabulary: Vocabulary, end: int, dialogues: Iterable[Dialogue], order: int = 4
    ) -> None:
        self.vocabulary, self.end, self.order = vocabulary, end, order
        counts: Counter[tuple[int, ...]] = Counter()
        for dialogue in dialogues:
            stream = self._stream(dialogue.turns)
            counts.update(zip(*(stream[i:] for i in range(order)), strict=False))
        self._followers: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
        for _ in range(order):
            for gram, count in counts.items():
                self._followers[gram[:-1]][gram[-1]] = count
            # A shorter gram counts the different tokens that it has followed.
            counts = Counter(gram[1:] for gram in counts)
        self._unigrams = self._mix((), np.full(len(vocabulary), 1 / len(vocabulary)))

    def distribution(self, history: Sequence[int]) -> np.ndarray:
        probabilities = self._unigrams
        for length in range(1, self.order):
            probabilities = self._mix(tuple(history[-length:]), probabilities)
        return probabilities

    def score(
        self, turns: Sequence[str], replies: Sequence[str], *, exact: bool = False
    ) -> list[TurnScore]:
        start, scores = len(self._stream(turns[-2:])), []
        for reply in replies:
            stream = self._stream([*turns[-2:], reply])
            ids = np.array(stream[start:])
            rows = np.array([self.distribution(stream[:i]) for i in range(start, len(stream))])
            log_probs = np.log(rows[np.arange(len(ids)), ids]).astype(np.float32)
            scores.append(TurnScore(ids, log_probs, rows.argmax(1) == ids))
        return scores

    def _stream(self, turns: Sequence[str]) -> list[int]:
        stream = [self.end] * (self.order - 1)
        for turn in turns:
            stream += [*self.vocabulary.encode(turn).ids.tolist(), self.end]
        return stream

    def _mix(self, context: tuple[int, ...], shorter: np.ndarray) -> np.ndarray:
        if not (followers := self._followers.get(context)):
            return shorter
        counts = np.fromiter(followers.values(), float)
        mixed: np.ndarray = shorter * (DISCOUNT * len(counts) / counts.sum())
        mixed[list(followers)] += (counts - DISCOUNT) / counts.sum()
        return mixed
