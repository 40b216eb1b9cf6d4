"""What a training run can be told, and the defaults of each architecture and preset."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from corpus_tools.errors import InputError
from subtext_models.bundle import MANIFEST, SHIPPED, open_bundle

Architecture = Literal["transformer", "seq2seq", "lstm", "rnn", "hred", "bihred"]
Preset = Literal["fu2019"]

# A model that continues from another must keep these.
SHAPE = ("architecture", "cell", "layers", "hidden", "embedding", "rank")
_PLAIN = {"importance": "off"}
DEFAULTS: dict[str, dict[str, Any]] = {
    "transformer": {
        "base": "default",
        "context_turns": 5,
        "batch": 4,
        "learning_rate": 1e-3,
        "epochs": 3,
        "backward_share": 0.15,
    },
    "seq2seq": {"context_turns": 1},
    "lstm": _PLAIN | {"context_turns": 1, "cell": "lstm", "affect_embedding": 0, "delta": 0},
    "rnn": _PLAIN,
    "hred": _PLAIN,
    "bihred": _PLAIN,
    "fu2019": {
        "architecture": "seq2seq",
        "hidden": 256,
        "embedding": 300,
        "vocabulary_size": 21233,
        "lowercase": True,
        "opening_pairs": True,
        "backward": "separate",
        "backward_share": 1.0,
        "batch": 64,
        "learning_rate": 1e-3,
        "steady": True,
        "epochs": 3,
    },
}


class Options(BaseModel, frozen=True):
    architecture: Architecture = "transformer"
    base: str | None = None
    speaker: str | None = None
    background: list[Path] = []
    lexicon: Path | None = None
    card: Path | None = None
    affect_embedding: float = 0.1
    importance: Literal["uniform", "global", "local", "off"] = "local"
    delta: float = 0.15
    backward: Literal["shared", "separate", "off"] = "shared"
    backward_share: float = 0.4
    context_turns: int = 2
    opening_pairs: bool = False
    rank: int = 16
    cell: Literal["gru", "lstm"] = "gru"
    layers: int = 1
    hidden: int = 384
    embedding: int = 256
    dropout: float = 0.0
    vocabulary_size: int = 6000
    lowercase: bool = False
    tokenizer: Path | None = None
    word2vec: bool = False
    batch: int = 96
    learning_rate: float = 3e-3
    steady: bool = False  # Plain Adam at a constant rate, without warm-up or decay.
    seed: int = 0
    epochs: int = 5
    minutes: float | None = None
    tokens: int | None = None

    @classmethod
    def resolve(cls, preset: Preset | None = None, **given: Any) -> Self:
        """What was given wins over the preset, that over an earlier model, that over defaults."""
        chosen = DEFAULTS[preset] if preset else {}
        chosen = chosen | {name: value for name, value in given.items() if value is not None}
        if chosen.get("backward_share") == 0:
            chosen["backward"] = "off"
        if earlier := cls(**DEFAULTS[chosen.get("architecture", "transformer")] | chosen).earlier():
            settings = {"architecture": "transformer"} | open_bundle(earlier).settings
            inherited = {name: settings[name] for name in settings.keys() & cls.model_fields}
            if clash := [n for n in SHAPE if chosen.get(n, inherited.get(n)) != inherited.get(n)]:
                raise InputError(f"the model that this continues from has another {clash[0]}")
            chosen = inherited | chosen
        return cls(**DEFAULTS[chosen.get("architecture", "transformer")] | chosen)

    def earlier(self) -> Path | None:
        """The Subtext model that this run continues from, if its base is one."""
        folder = SHIPPED.get(self.base or "") or Path(self.base or "")
        return folder if self.base and (folder / MANIFEST).exists() else None

    def input_files(self) -> list[Path]:
        """Besides the dialogues, the files whose contents decide the run."""
        earlier = self.earlier()
        return list(filter(None, (self.lexicon, self.tokenizer, earlier and earlier / MANIFEST)))
