"""Picks from an operator's list of replies and generates nothing.

Sentence vectors shortlist the list, so its length hardly matters. The reply model then scores the
shortlist in both directions, and one logistic function turns all that into the chance of a fit.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from subtext_bot import Reply
from subtext_models.arrays import Floats
from subtext_models.errors import ModelError
from subtext_models.interface import ReplyModel
from subtext_models.meaning import SentenceEncoder
from subtext_models.text import read_text
from subtext_plugins.respond.mmi import backward_scores

MOST_REPLIES = 20_000
SHORTLIST = 6
# A reply that says nothing about the message, against which p(message | reply) is judged.
EMPTY_REPLY = "Okay."
FEATURES = ("similarity", "lead", "forward", "backward", "backward_lead")
# Fitted by `python -m benchmarks.approved --fit`; the last is the intercept.
WEIGHTS = np.array([7.45, 10.33, 0.31, -0.06, 2.23, -2.95])


def read_replies(path: Path) -> list[str]:
    try:
        lines = read_text(path).splitlines()
    except OSError as error:
        raise ModelError(f"cannot read the approved replies: {error}") from error
    replies = list(dict.fromkeys(filter(None, map(str.strip, lines))))
    if not 1 <= len(replies) <= MOST_REPLIES:
        raise ModelError(f"{path} must hold 1 to {MOST_REPLIES:,} replies, one a line")
    return replies


class ApprovedReplies:
    def __init__(
        self, model: ReplyModel, replies: Sequence[str], threads: int | None = None
    ) -> None:
        self.model, self.replies = model, replies
        self._encoder = SentenceEncoder(threads)
        self._vectors = np.stack([self._encoder.encode(reply) for reply in replies])
        self._priors: dict[str, float] = {}

    def answer(self, message: str, threshold: float) -> Reply | None:
        shortlist, features = self.weigh(message)
        chances = 1 / (1 + np.exp(-features @ WEIGHTS[:-1] - WEIGHTS[-1]))
        candidates = [
            {
                "text": shortlist[i],
                "score": round(float(chances[i]), 3),
                **dict(zip(FEATURES, features[i].astype(float).round(3).tolist(), strict=True)),
            }
            for i in np.argsort(-chances)
        ]
        fitting = [shortlist[i] for i in np.argsort(-chances) if chances[i] >= threshold]
        # The operator wrote these lines, so a link in one may go out.
        details = {"candidates": candidates}
        return Reply(fitting[0], fitting[1:], details, exempt=True) if fitting else None

    def weigh(self, message: str) -> tuple[list[str], Floats]:
        """The shortlist and its features, [shortlist, features]."""
        similarities = self._vectors @ self._encoder.encode(message)
        nearest = np.argsort(-similarities, kind="stable")[:SHORTLIST]
        shortlist, similarity = [self.replies[i] for i in nearest], similarities[nearest]
        scores = self.model.score([message], shortlist)
        forward = np.array([score.log_probs.sum() for score in scores]) - self._prior(shortlist)
        both = backward_scores(self.model, message, [*shortlist, EMPTY_REPLY], discount_echo=False)
        backward = both[:-1] - both[-1]
        # Long texts earn large differences; the square root keeps them from deciding alone.
        forward, backward = (np.sign(x) * np.sqrt(np.abs(x)) for x in (forward, backward))
        columns = (
            similarity,
            similarity - similarity.max(),
            forward,
            backward,
            backward - backward.max(),
        )
        return shortlist, np.stack(columns, axis=1).astype(np.float32)

    def _prior(self, replies: Sequence[str]) -> list[float]:
        if unknown := [reply for reply in replies if reply not in self._priors]:
            totals = [float(score.log_probs.sum()) for score in self.model.score([], unknown)]
            self._priors.update(zip(unknown, totals, strict=True))
        return [self._priors[reply] for reply in replies]
