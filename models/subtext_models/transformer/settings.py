"""What a transformer bundle records about its network."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from subtext_models.arrays import Floats
from subtext_models.manner import Manner
from subtext_models.vocabulary import Importance

POSITIONS = 1024


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    kv_heads: int
    rope_theta: float
    epsilon: float

    @property
    def head_width(self) -> int:
        return self.width // self.heads

    def rotations(self) -> tuple[Floats, Floats]:
        """Cosines and sines of the rotary embedding, each [positions, head_width / 2]."""
        speeds = self.rope_theta ** -(np.arange(0, self.head_width, 2) / self.head_width)
        angles = np.outer(np.arange(POSITIONS), speeds)
        return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


@dataclass(frozen=True)
class Origin:
    """Enough to get exactly the same base again."""

    name: str  # a Hugging Face repository or a folder
    revision: str | None
    checksums: dict[str, str]


class TransformerSettings(BaseModel, frozen=True):
    origin: Origin
    shape: Shape
    rank: int
    affect_embedding: float  # lambda_e; zero switches it off
    importance: Importance
    delta: float = 0.15  # of the weighted loss, for a run that continues from this one
    context_turns: int
    backward: Literal["shared", "off"]
    manner: Manner
