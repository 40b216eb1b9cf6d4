"""From the turn model's probabilities to dialogues, which end wherever it is unsure."""

from collections.abc import Sequence

import numpy as np

from corpus_tools.mining.dialogues import Dialogue, turn_of
from corpus_tools.mining.features import Floats
from corpus_tools.mining.turn_model import Link
from corpus_tools.subtitles.records import Sentence


def decode(sentences: Sequence[Sentence], links: Floats, min_confidence: float) -> list[Dialogue]:
    same, reply = links[:, Link.SAME], links[:, Link.REPLY]
    starts = np.flatnonzero(same < min_confidence)
    stops = np.append(starts[1:], len(sentences))
    whole = np.multiply.reduceat(np.where(same < min_confidence, 1, same), starts)
    dialogues: list[Dialogue] = []
    for start, stop, one, answers in zip(
        starts.tolist(), stops.tolist(), whole.tolist(), reply[starts].tolist(), strict=True
    ):
        if answers < min_confidence:
            dialogues.append([])
            answers = 1
        dialogues[-1].append(turn_of(sentences[start:stop], round(one * answers, 2)))
    return [dialogue for dialogue in dialogues if len(dialogue) > 1]
