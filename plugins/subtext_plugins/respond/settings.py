"""The settings of `respond`. Evaluation takes the same `Decoding`, to measure what is served."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from subtext_bot import ChatOption, PluginSettings

Vad = tuple[float, float, float]
Method = Literal["affect", "bidi", "antilm", "beam", "greedy", "fu"]
Shipped = Literal["default", "classic"]

TARGETS: dict[str, Vad] = {
    "cheerful": (8.0, 5.5, 6.5),
    "calm": (7.0, 2.5, 6.0),
    "playful": (7.5, 7.0, 5.5),
    "gloomy": (2.5, 3.5, 3.5),
}
FU2019 = {"decoding": "fu", "plain": True, "mmi_weight": 1, "length_reward": 0}
MOODS = ("auto", *TARGETS, "intense")


def mood_target(mood: str) -> Vad | None:
    """Where a mood steers to. `auto` and `intense` only select."""
    if mood in MOODS:
        return TARGETS.get(mood)
    try:
        valence, arousal, dominance = map(float, mood.split(","))
        if all(1 <= value <= 9 for value in (valence, arousal, dominance)):
            return valence, arousal, dominance
    except ValueError:
        pass
    raise ValueError(f"a mood is {', '.join(MOODS)}, or three numbers from 1 to 9 such as 7,3,6")


def checked_mood(mood: str) -> str:
    mood = "".join(mood.lower().split())
    mood_target(mood)
    return mood


class Decoding(PluginSettings):
    mood: Annotated[str, AfterValidator(checked_mood), ChatOption("NAME")] = Field(
        "auto", description=f"{', '.join(MOODS)}, or a target such as 7,3,6 (V,A,D from 1 to 9)."
    )
    seed: Annotated[int | None, ChatOption("N")] = Field(
        None, ge=0, description="Makes replies repeatable. Without it they vary.", examples=[1]
    )
    decoding: Annotated[Method, ChatOption()] = Field(
        "affect", description="affect (MMI, then mood), bidi, antilm, beam, greedy or fu."
    )
    preset: Annotated[Literal["fu2019"] | None, ChatOption(replaces=(*FU2019,))] = Field(
        None, description="fu2019 decodes as the paper does.", examples=["fu2019"]
    )
    plain: Annotated[bool, ChatOption()] = Field(
        False, description="Search as published: no variety, pruning or rules on wording."
    )
    beam_width: Annotated[int, ChatOption("N")] = Field(
        32, ge=1, le=256, description="Hypotheses in the search."
    )
    mmi_weight: Annotated[float, ChatOption("LAMBDA")] = Field(
        0.5, ge=0, le=1, description="Weight of p(message | reply), or of antilm's penalty."
    )
    length_reward: Annotated[float, ChatOption("RHO")] = Field(
        0.6, description="Score added for each token of a reply."
    )
    antilm_tokens: Annotated[int, ChatOption("K")] = Field(
        3, ge=1, description="How many first tokens antilm penalises."
    )
    affect_weight: float = Field(1.0, ge=0, description="How much fitting the mood counts.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("preset"):
            return FU2019 | given
        return given


class RespondSettings(Decoding):
    model: Annotated[Shipped | Path | None, ChatOption("default|classic|DIR")] = Field(
        None, description="default, classic, or a trained model's folder.", examples=["default"]
    )
    fallback: str = Field(
        "You lost me there. Could you put it another way?",
        description="Said when the model finds no reply. Empty for silence.",
    )
    approved: Annotated[Path | None, ChatOption("FILE")] = Field(
        None,
        description="A file of replies, one a line. The bot picks from them or says nothing.",
        examples=["replies.txt"],
    )
    approved_threshold: float = Field(
        0.3, ge=0, le=1, description="How sure it must be that an approved reply fits."
    )
    device: Annotated[Literal["auto", "cpu", "cuda"], ChatOption()] = Field(
        "auto", description="auto takes CUDA when it is usable; cuda insists on it."
    )
    threads: int | None = Field(
        None, ge=1, description="Inference threads. By default, the usable cores.", examples=[2]
    )

    @property
    def model_name(self) -> str:
        """For the catalog, where a folder called `classic` must not pass for the shipped model."""
        if isinstance(self.model, Path):
            return str(self.model.expanduser().absolute())
        return self.model or "default"
