"""What a transformer bundle records about its network."""

from typing import Literal

from pydantic import BaseModel

from subtext_models.manner import Manner
from subtext_models.transformer.base import Origin, Shape
from subtext_models.vocabulary import Importance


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
