"""Reads how a text feels, from the lexicon and a little grammar."""

import re
from typing import NamedTuple

import numpy as np

from subtext_models.lexicon import WORD, Lexicon, headword

NEGATOR = re.compile(
    r"not|no|never|without|hardly|barely|cannot|nobody|nothing|\w+n't"
    r"|(do|does|did|is|was|were|are|ca|wo|could|would|should|have|has|ai)nt"
)
# These look negated and are not: "can't wait", "never been so happy", "oh no", "no I love it".
EMPHATIC = re.compile(
    r"\b(can'?t|cannot|couldn'?t|never) (wait|believe|stop|(be|been|felt) (?=more|so|this|\w+er\b))"
    r"|\b(oh|aw+) no\b|\bno (way|wonder)\b|\bno (?=(i|im|it|its|my|we|he|she|they|you|that)\b)",
    re.IGNORECASE,
)
CLAUSE = re.compile(r"[.,;!?]+(?:\s|$)|\band\b|(\bbut\b)", re.IGNORECASE)
NEGATION_REACH = 4
# "Not happy" is clearly bad; "not bad" is only mildly good.
NEGATED_GOOD, NEGATED_BAD = -0.9, -0.5
NEGATED_WEIGHT = 2
BEFORE_BUT = 0.3
# Most everyday words are rated a little pleasant, which says nothing about a speaker.
BLAND = 1.0


class Feeling(NamedTuple):
    """Offsets from neutral, led by the most charged words. Valence runs from -2 to 2."""

    valence: float
    arousal: float
    dominance: float

    @property
    def angry(self) -> bool:
        """Anger is as unpleasant and agitated as fear or grief, but less helpless."""
        return self.valence < -0.8 and self.arousal > 2 and self.dominance > -1.1


def read_feeling(lexicon: Lexicon, text: str) -> Feeling:
    offsets, weights = [(0.0, 0.0, 0.0)], [0.3]
    for clause in filter(None, CLAUSE.split(EMPHATIC.sub("", text.replace("’", "'")))):
        if clause.lower() == "but":
            weights[1:] = [weight * BEFORE_BUT for weight in weights[1:]]
        negated = 0
        for word in map(headword, WORD.findall(clause)):
            valence, arousal, dominance = lexicon.offset(word)
            if NEGATOR.fullmatch(word):
                negated = NEGATION_REACH + 1
            elif negated and valence > 0.4:
                # Missing out on even a mildly good thing ("didn't pass") is a real blow.
                offsets.append((NEGATED_GOOD * max(valence, BLAND), arousal, -abs(dominance)))
                weights.append(NEGATED_WEIGHT * valence**2)
            elif negated and valence < 0:
                offsets.append((NEGATED_BAD * valence, arousal, NEGATED_BAD * dominance))
                weights.append(NEGATED_WEIGHT * valence**2)
            else:
                offsets.append((valence, arousal, dominance))
                weights.append(max(0.0, valence - BLAND, -valence) ** 2)
            negated = max(0, negated - 1)
    return Feeling(*np.average(offsets, axis=0, weights=weights).tolist())


def is_letdown(lexicon: Lexicon, text: str) -> bool:
    """Whether a text is bad news told by negation, such as "I didn't pass"."""
    negated = any(NEGATOR.fullmatch(headword(word)) for word in WORD.findall(text))
    return negated and read_feeling(lexicon, text).valence < -0.7


def intensity(lexicon: Lexicon, text: str) -> float:
    """Zhong et al.'s affect strength: the mean norm of the words' offsets."""
    offsets = lexicon.offsets(text)
    return float(np.linalg.norm(offsets, axis=1).mean()) if len(offsets) else 0.0
