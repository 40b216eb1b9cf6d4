"""How turns become a recurrent network's input, the same in training and in serving."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from subtext_models.arrays import Floats, Ids
from subtext_models.recurrent.settings import RecurrentSettings
from subtext_models.vocabulary import Encoded, Vocabulary

Direction = Literal["forward", "backward"]
SPECIAL_TOKENS = ("<pad>", "<end>", "<forward>", "<backward>")
PAD, END, FORWARD, BACKWARD = range(len(SPECIAL_TOKENS))
# The continued-utterance token is the line break between one speaker's consecutive lines.

TURN_TOKENS = 40


class Stretch(NamedTuple):
    """What the encoder reads in one go."""

    ids: Ids  # [tokens]
    salience: Floats  # [tokens, 3]


def lay_out(
    turns: Sequence[Encoded],
    direction: Direction,
    vocabulary: Vocabulary,
    settings: RecurrentSettings,
) -> list[Stretch]:
    """One stretch for each turn if the network is hierarchical, else one for them all."""
    groups = [[turn] for turn in turns] if settings.hierarchical and turns else [list(turns)]
    stretches = []
    for group in groups:
        ids, salience = [np.array([FORWARD if direction == "forward" else BACKWARD])], [_PLAIN]
        for index, turn in enumerate(group):
            if index:
                ids.append(np.array([END]))
                salience.append(_PLAIN)
            ids.append(turn.ids)
            salience.append(vocabulary.salience(turn, settings.importance))
        stretches.append(Stretch(np.concatenate(ids), np.concatenate(salience)))
    return stretches


_PLAIN = np.zeros((1, 3), np.float32)
