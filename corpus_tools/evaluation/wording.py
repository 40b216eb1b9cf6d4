"""Measures of generated text. Tokens are lower-case and Treebank style, as in Fu's examples."""

import re
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from corpus_tools.segmentation.tokens import tokenize
from subtext_models.lexicon import WORD, Lexicon

STOCK = re.compile(
    r"\bi (do ?n'? ?t|do not)( really| even)? know\b|\b(i )?dunno\b|\bidk\b"
    r"|\bi ?('? ?m| am) not( really| so| quite)? sure\b|\bi( have| ?'ve| ?'ve got| got) no idea\b"
)
AFFECT_THRESHOLDS = (3, 2, 1)


def tokens(text: str) -> list[str]:
    return tokenize(text.lower())


def is_stock(reply: str) -> bool:
    return bool(STOCK.search(" ".join(reply.lower().replace("’", "'").split())))


def distinct(replies: Sequence[str], n: int) -> float:
    """Different n-grams over all generated tokens (Li et al. 2016)."""
    tokenised = [tokens(reply) for reply in replies]
    grams = {tuple(one[i : i + n]) for one in tokenised for i in range(len(one) - n + 1)}
    return len(grams) / max(1, sum(map(len, tokenised)))


def bleu(replies: Sequence[str], references: Sequence[str]) -> float:
    return float(BLEU(lowercase=True, force=True).corpus_score(replies, [references]).score)


def affect_words(replies: Sequence[str], lexicon: Lexicon) -> dict[str, float]:
    """How many different words lie further from neutral than each threshold (Zhong et al.)."""
    words = {word.lower() for reply in replies for word in WORD.findall(reply)}
    strengths = [float(np.linalg.norm(lexicon.offset(word))) for word in words]
    return {
        f"affect_words_over_{threshold}": sum(strength > threshold for strength in strengths)
        for threshold in AFFECT_THRESHOLDS
    }


def measure_replies(
    replies: Sequence[str], references: Sequence[str], lexicon: Lexicon
) -> dict[str, float]:
    """`references` may be empty."""
    return {
        "replies": len(replies),
        **({"bleu": bleu(replies, references)} if references else {}),
        "distinct_1": distinct(replies, 1),
        "distinct_2": distinct(replies, 2),
        "length": fmean(len(reply.split()) for reply in replies),
        "stock_share": fmean(map(is_stock, replies)),
        **affect_words(replies, lexicon),
    }
