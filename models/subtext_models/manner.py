"""How a model's training replies were written, so that search does not force another style."""

import re
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from subtext_models.vocabulary import Vocabulary

CLOSER = re.compile(r"[.!?…][\"')]*$")
USUAL_TOKENS, MOST_TOKENS = 28, 64


class Manner(BaseModel, frozen=True):
    longest: int = USUAL_TOKENS  # tokens that a generated reply may have
    punctuated: bool = True  # whether a reply must end a sentence

    @classmethod
    def of(cls, replies: Sequence[str], vocabulary: Vocabulary) -> Self:
        lengths = [len(vocabulary.encode(reply, MOST_TOKENS)) for reply in replies]
        closed = np.mean([bool(CLOSER.search(reply)) for reply in replies])
        longest = max(USUAL_TOKENS, int(np.quantile(lengths, 0.8)))
        return cls(longest=longest, punctuated=bool(closed >= 0.8))
