"""What search, MMI and evaluation need from a model. Each model family implements it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.manner import Manner
from subtext_models.vocabulary import Vocabulary

LONGEST_SCORED_REPLY = 512


@dataclass(frozen=True)
class Step:
    """The next-token distributions of some hypotheses. Only the newest step can be continued."""

    log_probs: Floats  # [hypotheses, columns]
    tokens: Ids  # [columns], the token of each column; the same throughout one search
    state: Any


@dataclass(frozen=True)
class TurnScore:
    """A given turn's tokens and its end, under teacher forcing."""

    ids: Ids  # [tokens + 1]
    log_probs: Floats  # [tokens + 1]
    likeliest: Flags  # [tokens + 1], whether the model would have chosen that token itself


class ReplyModel(Protocol):
    """Turns are oldest first and alternate; the last one is the user's. Not thread-safe."""

    vocabulary: Vocabulary
    end: int  # the token that closes a turn
    has_backward: bool
    has_prior: bool  # whether it learnt p(reply), which a blind start gives
    manner: Manner
    blandness: float  # how much of its blind opinion the default search should subtract

    def start(self, turns: Sequence[str], *, blind: bool = False) -> Step:
        """Begin a reply. A blind start ignores the turns but has the same columns."""

    def step(self, previous: Step, parents: Ids, tokens: Ids) -> Step:
        """Extend hypothesis `parents[i]` of the previous step by `tokens[i]`."""

    def score(
        self, turns: Sequence[str], replies: Sequence[str], *, exact: bool = False
    ) -> list[TurnScore]:
        """p(reply | turns), or p(reply) without turns. `exact` uses the whole vocabulary."""

    def score_backward(self, message: str, replies: Sequence[str]) -> list[TurnScore]:
        """p(message | reply) for each reply."""

    def halves(self) -> Sequence["ReplyModel"]:
        """Two copies that share its weights and may run at once, a core each; or none."""
