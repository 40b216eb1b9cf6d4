"""Maximum mutual information (Li et al. 2016): prefer replies that fit only this message."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from subtext_models.arrays import Floats, Ids
from subtext_models.interface import ReplyModel, Step


class AntiLanguageModel:
    """Steps like the model, less `weight` times its blind opinion of a reply's first tokens.

    The weight is one number, or one for each token of the vocabulary.
    """

    def __init__(self, model: ReplyModel, weight: float | Floats, first_tokens: int) -> None:
        self.model, self.weight, self.first_tokens = model, weight, first_tokens
        self.end = model.end

    def start(self, turns: Sequence[str]) -> Step:
        return self._combine(self.model.start(turns), self.model.start(turns, blind=True), 0)

    def step(self, previous: Step, parents: Ids, tokens: Ids) -> Step:
        state: _Pair = previous.state
        length = state.length + 1
        seeing = self.model.step(state.seeing, parents, tokens)
        if state.blind is None or length >= self.first_tokens:
            return self._combine(seeing, None, length)
        return self._combine(seeing, self.model.step(state.blind, parents, tokens), length)

    def _combine(self, seeing: Step, blind: Step | None, length: int) -> Step:
        weight = self.weight[seeing.tokens] if isinstance(self.weight, np.ndarray) else self.weight
        scores = seeing.log_probs - weight * blind.log_probs if blind else seeing.log_probs
        return Step(scores, seeing.tokens, _Pair(seeing, blind, length))


@dataclass(frozen=True)
class _Pair:
    seeing: Step
    blind: Step | None
    length: int


def backward_scores(
    model: ReplyModel, message: str, replies: Sequence[str], *, discount_echo: bool
) -> Floats:
    """log p(message | reply) for each reply.

    A reply that quotes the message makes it trivially likely. With `discount_echo`, a quoted
    phrase scores no better than it does after the typical reply that does not quote it.
    Picking up a single word still counts.
    """
    scores = model.score_backward(message, replies)
    by_token = np.stack([score.log_probs for score in scores])  # [replies, message tokens]
    if discount_echo:
        quoted = np.stack([_quoted(model, scores[0].ids, reply) for reply in replies])
        typical = np.ma.median(np.ma.masked_array(by_token, quoted), axis=0).filled(-np.inf)
        ceiling = np.where(np.isfinite(typical), typical, by_token.min(0))
        by_token = np.where(quoted, np.minimum(by_token, ceiling), by_token)
    return np.asarray(by_token.sum(1), np.float32)


def _quoted(model: ReplyModel, message: Ids, reply: str) -> list[bool]:
    """For each token of the message, whether the reply has it after the same token."""

    def folded(ids: Ids) -> list[str]:
        return [model.vocabulary.pieces[token].strip().lower() for token in ids]

    said = set(pairwise(folded(model.vocabulary.encode(reply).ids)))
    return [False, *(pair in said for pair in pairwise(folded(message)))]
