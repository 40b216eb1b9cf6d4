"""Picks from an operator's list of replies and generates nothing.

Sentence vectors shortlist the list, so its length hardly matters. The reply model then scores the
shortlist in both directions, and one logistic function turns all that into the chance of a fit.
"""

from pathlib import Path

import numpy as np

from subtext_bot import Reply
from subtext_models.arrays import Floats, normalised
from subtext_models.cache import Notice
from subtext_models.errors import ModelError
from subtext_models.interface import ReplyModel
from subtext_models.meaning.encoder import SentenceEncoder, prepare
from subtext_models.text import read_text
from subtext_plugins.respond.mmi import backward_scores

MOST_REPLIES = 20_000
SHORTLIST = 6
DAMPING, TYPICAL_LIST = 30, 40
# A reply that says nothing about the message, against which p(message | reply) is judged.
EMPTY_REPLY = "Okay."
FEATURES = ("similarity", "lead", "forward", "backward", "backward_lead")
# Fitted by `python -m benchmarks.approved --fit`; the last is the intercept.
WEIGHTS = np.array([15.74, 8.71, 0.22, -0.28, 1.73, -3.02])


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
        self,
        model: ReplyModel,
        path: Path,
        threads: int | None = None,
        notice: Notice = lambda line: None,
    ) -> None:
        self.model, self.replies = model, read_replies(path)
        self._encoder = SentenceEncoder(prepare(notice), threads)
        vectors = self._encoder.encode_list(path, self.replies, notice)
        self._damping = _damping(vectors)
        self._vectors = normalised(vectors @ self._damping)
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
        similarities = self._vectors @ normalised(
            self._encoder.encode([message])[0] @ self._damping
        )
        nearest = np.argsort(-similarities, kind="stable")[:SHORTLIST]
        shortlist, similarity = [self.replies[i] for i in nearest], similarities[nearest]
        scores = self.model.score([message], shortlist)
        forward = np.array([one.log_probs.sum() for one in scores]) - list(
            map(self._prior, shortlist)
        )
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

    def _prior(self, reply: str) -> float:
        # Alone, because a score depends a little on its company, and this one is kept.
        if reply not in self._priors:
            self._priors[reply] = float(self.model.score([], [reply])[0].log_probs.sum())
        return self._priors[reply]


def _damping(vectors: Floats) -> Floats:
    """Shrinks the directions that many replies share: the business's topic tells none apart.

    In a very short list each reply would count as a topic, so those are damped less.
    """
    shares, directions = np.linalg.eigh(vectors.T @ vectors / max(len(vectors), TYPICAL_LIST))
    return np.asarray(directions / np.sqrt(1 + DAMPING * shares))
