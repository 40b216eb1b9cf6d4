"""How turns are laid out as one token sequence, the same in training and in serving.

A prefix tells one network which job it is doing. The backward job writes a reply without
context and then the message that it answered, so it is also the language model of replies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.vocabulary import Encoded, Importance, Vocabulary

Job = Literal["voice", "background", "backward"]
FRAMES: dict[Job, tuple[str, str, str]] = {  # the prefix, then the labels of even and odd turns
    "voice": ("Chat with a warm, witty bot\n", "User:", "Bot:"),
    "background": ("Two people talk\n", "A:", "B:"),
    # A label before the message would be computed again for every candidate.
    "backward": ("Each reply, then its message\n", "Reply:", ""),
}
TURN_TOKENS = 64
# Zhong's bias reaches 60 on a one-word message, which would blind every pretrained head.
BIAS_CEILING = 1.5


@dataclass(frozen=True)
class Passage:
    """Turns in a row, without the prefix. Every field is [tokens] or [tokens, 3]."""

    ids: Ids
    turn: Ids  # the turn whose words or end this token is; -1 for a label
    affect: Floats
    salience: Floats

    def __len__(self) -> int:
        return len(self.ids)

    def listening(self) -> Flags:
        """[queries, keys]: true from where a bot's token is predicted to the turn it answers."""
        predicted = np.append(self.turn[1:], -1)[:, None]
        return np.asarray((predicted > 0) & (predicted % 2 == 1) & (self.turn == predicted - 1))


class Prompter:
    def __init__(self, vocabulary: Vocabulary, importance: Importance) -> None:
        self.vocabulary = vocabulary
        self.importance = importance
        self.frames = {
            job: [
                np.array(vocabulary.tokenizer.encode(text, None, False, False).ids, np.int64)
                for text in frame
            ]
            for job, frame in FRAMES.items()
        }
        self.end = int(self.frames["voice"][0][-1])

    def prefix(self, job: Job) -> Ids:
        return self.frames[job][0]

    def encode(self, text: str, limit: int | None = TURN_TOKENS) -> Encoded:
        # A line break closes a turn, so none may come from the text.
        return self.vocabulary.encode(" ".join(text.split()), limit)

    def passage(self, job: Job, turns: Sequence[Encoded]) -> Passage:
        labels = [self.frames[job][1 + index % 2] for index in range(len(turns))]
        size = sum(map(len, labels)) + sum(len(turn) + 1 for turn in turns)
        ids, owner = np.full(size, self.end), np.full(size, -1)
        affect, salience = np.zeros((2, size, 3), np.float32)
        at = 0
        for index, (label, turn) in enumerate(zip(labels, turns, strict=True)):
            words = slice(at + len(label), at + len(label) + len(turn))
            ids[at : words.start], ids[words] = label, turn.ids
            owner[words.start : words.stop + 1] = index
            affect[words] = turn.affect
            if job != "backward":
                salience[words] = self.vocabulary.salience(turn, self.importance)
            at = words.stop + 1
        return Passage(ids, owner, affect, salience)
