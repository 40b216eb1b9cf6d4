"""Measures of how well a model predicts true replies, under teacher forcing."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from corpus_tools.dialogues import Dialogue
from corpus_tools.evaluation.cases import Case
from corpus_tools.lexicon.stop_words import STOP_WORDS
from subtext_models.arrays import Flags, Ids
from subtext_models.interface import LONGEST_SCORED_REPLY, TurnScore
from subtext_models.vocabulary import Vocabulary

RIVALS = 9


class Scorer(Protocol):
    vocabulary: Vocabulary

    def score(
        self, turns: Sequence[str], replies: Sequence[str], *, exact: bool = False
    ) -> list[TurnScore]: ...


def measure_likelihood(model: Scorer, dialogues: Iterable[Dialogue]) -> dict[str, float]:
    """Perplexity and error rate over all replies, each dialogue's last, and content words.

    The end of a reply counts as a token, and as one byte.
    """
    scores, is_last, size = [], [], 0
    for dialogue in dialogues:
        for place in dialogue.replies():
            reply = dialogue.turns[place]
            (score,) = model.score(dialogue.turns[:place], [reply], exact=True)
            scores.append(score)
            is_last += [place == dialogue.replies()[-1]] * len(score.ids)
            if len(score.ids) == LONGEST_SCORED_REPLY + 1:  # Only its end was scored.
                reply = model.vocabulary.decode(score.ids[:-1].tolist())
            size += len(reply.encode()) + 1
    surprise = -np.concatenate([score.log_probs for score in scores]).astype(np.float64)
    wrong = ~np.concatenate([score.likeliest for score in scores])
    content = np.concatenate([_in_content_word(model.vocabulary, score.ids) for score in scores])
    last = np.array(is_last)
    parts = {
        "": np.ones_like(last),
        "_last": last,
        "_content": content,
        "_content_last": content & last,
    }
    measures = {"bits_per_byte": surprise.sum() / math.log(2) / size}
    for suffix, part in parts.items():
        if part.any():
            measures[f"perplexity{suffix}"] = math.exp(surprise[part].mean())
            measures[f"word_error_rate{suffix}"] = float(wrong[part].mean())
    return measures


def selection_recall(model: Scorer, cases: Sequence[Case]) -> dict[str, float]:
    """How often the true reply ranks first, or in the first two, among nine from other cases.

    Replies are ranked by log p(reply | turns) - log p(reply), which does not favour short ones.
    """
    pool = sorted({case.reference for case in cases if case.reference})
    if len(pool) <= RIVALS:
        return {}
    prior = {
        text: one.log_probs.sum() for text, one in zip(pool, model.score([], pool), strict=True)
    }
    rng, ranks = random.Random(0), []
    for case in cases:
        others = [text for text in rng.sample(pool, RIVALS + 1) if text != case.reference]
        options = [case.reference or "", *others[:RIVALS]]
        scored = zip(options, model.score(case.turns, options), strict=True)
        true, *rivals = [one.log_probs.sum() - prior[text] for text, one in scored]
        ranks.append(sum(rival >= true for rival in rivals))
    return {f"recall_{k}_of_10": float(np.mean(np.array(ranks) < k)) for k in (1, 2)}


def _in_content_word(vocabulary: Vocabulary, ids: Ids) -> Flags:
    """Whether each token belongs to a word that is no stop word. Punctuation is no word."""
    words: list[list[str]] = []
    for piece in (vocabulary.pieces[token] for token in ids):
        if words and piece.isalnum() and words[-1][-1][-1:].isalnum():
            words[-1].append(piece)
        else:
            words.append([piece])
    spelt = ["".join(pieces).strip().lower() for pieces in words]
    content = [word.isalnum() and word not in STOP_WORDS for word in spelt]
    return np.repeat(content, [len(pieces) for pieces in words])
