"""Grid-searches MMI's weight and length reward for BLEU on validation data, as Li et al. do."""

from collections.abc import Sequence
from typing import NamedTuple

from corpus_tools.evaluation.cases import Case
from corpus_tools.evaluation.replies import chosen, tracked
from corpus_tools.evaluation.wording import bleu, distinct
from subtext_plugins.respond.responder import USES_BACKWARD, Candidate, Responder
from subtext_plugins.respond.settings import Decoding

WEIGHTS = (0.0, 0.25, 0.5, 0.75)
LENGTH_REWARDS = (0.0, 0.3, 0.6, 1.0, 1.5)


class Trial(NamedTuple):
    bleu: float
    distinct_2: float
    mmi_weight: float
    length_reward: float


def tune(responder: Responder, cases: Sequence[Case], decoding: Decoding) -> list[Trial]:
    """Every trial, best first."""
    responder.check(decoding)
    references, trials = [case.reference or "" for case in cases], []
    found: list[list[Candidate]] = []
    for weight in WEIGHTS:
        weighted = decoding.model_copy(update={"mmi_weight": weight})
        # Reranking reuses one search; antiLM acts inside the search.
        if not found or decoding.decoding not in USES_BACKWARD:
            found = [
                responder.candidates(case.turns, weighted) for case in tracked(cases, "Searching")
            ]
        for reward in LENGTH_REWARDS:
            tried = weighted.model_copy(update={"length_reward": reward})
            ranked = zip(cases, found, strict=True)
            replies = [chosen(responder.rank(case.turns, some, tried)) for case, some in ranked]
            trials.append(Trial(bleu(replies, references), distinct(replies, 2), weight, reward))
    return sorted(trials, reverse=True)
