"""Grid-searches MMI's settings for BLEU on validation data, as Li et al. do."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from corpus_tools.evaluation.cases import Case
from corpus_tools.evaluation.replies import chosen, tracked
from corpus_tools.evaluation.wording import bleu, distinct
from subtext_plugins.respond.responder import USES_BACKWARD, Candidate, Responder
from subtext_plugins.respond.settings import Decoding

WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)
ANTILM_TOKENS = (1, 3, 5)
LENGTH_REWARDS = (0.0, 0.3, 0.6, 1.0, 1.5)


class Trial(NamedTuple):
    bleu: float
    distinct_2: float
    mmi_weight: float
    length_reward: float
    antilm_tokens: int


def tune(responder: Responder, cases: Sequence[Case], decoding: Decoding) -> list[Trial]:
    """Every trial, best first."""
    responder.check(decoding)
    references, trials = [case.reference or "" for case in cases], []
    found: list[list[Candidate]] = []
    reranks = decoding.decoding in USES_BACKWARD
    for weight, count in product(WEIGHTS, [decoding.antilm_tokens] if reranks else ANTILM_TOKENS):
        weighted = decoding.model_copy(update={"mmi_weight": weight, "antilm_tokens": count})
        # Reranking reuses one search; antiLM acts inside the search.
        if not (found and reranks):
            found = [
                responder.candidates(case.turns, weighted) for case in tracked(cases, "Searching")
            ]
        for reward in LENGTH_REWARDS:
            tried = weighted.model_copy(update={"length_reward": reward})
            ranked = zip(cases, found, strict=True)
            replies = [chosen(responder.rank(case.turns, some, tried)) for case, some in ranked]
            measures = bleu(replies, references), distinct(replies, 2)
            trials.append(Trial(*measures, weight, reward, count))
    return sorted(trials, reverse=True)
