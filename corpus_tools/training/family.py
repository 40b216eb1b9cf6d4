"""What the trainer needs from a model family."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn

from corpus_tools.training.data import Data
from corpus_tools.training.options import Options
from subtext_models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Batch:
    inputs: Any  # what the family's network takes
    tokens: int  # how much of a token budget it spends


# Batches are planned cheaply and built when they are due, so resuming skips the earlier ones.
Planned = Callable[[torch.device], Batch]


class Family(Protocol):
    """A network and how to feed it. It can be rebuilt from a run's folder without the data."""

    network: nn.Module
    vocabulary: Vocabulary

    def __init__(self, folder: Path, options: Options) -> None: ...

    @staticmethod
    def is_learnable(reply: str) -> bool:
        """Whether a reply is short enough to be learnt whole."""

    @classmethod
    def prepare(cls, folder: Path, options: Options, data: Data) -> None:
        """Write the vocabulary and the settings of a new run."""

    def initialise(self, data: Data) -> None:
        """Set the starting weights of a new run."""

    def plan_epoch(self, data: Data, epoch: int) -> list[Planned]:
        """The same batches whenever it is called, and about as many in each epoch."""

    def plan_validation(self, data: Data) -> list[Planned]: ...

    def export(self, out: Path, card: str) -> None: ...
