"""What a recurrent bundle records about its network."""

from typing import Literal

from pydantic import BaseModel

from subtext_models.manner import Manner
from subtext_models.vocabulary import Importance


class RecurrentSettings(BaseModel, frozen=True):
    # seq2seq attends to the source and lstm does not; rnn reads and writes with one network;
    # the two HREDs read turn by turn.
    architecture: Literal["seq2seq", "lstm", "rnn", "hred", "bihred"]
    cell: Literal["gru", "lstm"]
    layers: int
    hidden: int
    embedding: int
    affect_embedding: float  # lambda_e; zero switches it off
    importance: Importance
    delta: float = 0.15  # of the weighted loss, for a run that continues from this one
    context_turns: int
    backward: Literal["shared", "separate", "off"]
    manner: Manner

    @property
    def hierarchical(self) -> bool:
        return self.architecture in ("hred", "bihred")
