"""What a training run can be told, and the defaults of each architecture and preset."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from corpus_tools.errors import InputError
from subtext_models.bundle import MANIFEST, SHIPPED, open_bundle

Architecture = Literal["transformer", "seq2seq", "lstm", "rnn", "hred", "bihred"]
Preset = Literal["fu2019"]
Importance = Literal["uniform", "global", "local", "off"]
Backward = Literal["shared", "separate", "off"]

# A model that continues from another must keep these.
SHAPE = ("architecture", "cell", "layers", "hidden", "embedding", "rank")
_PLAIN = {"importance": "off", "affect_embedding": 0, "delta": 0}
_RECURRENT = ("seq2seq", "lstm", "rnn", "hred", "bihred")
FROM_SCRATCH = ("vocabulary_size", "tokenizer", "word2vec")
USED_BY = {
    **dict.fromkeys(["cell", "layers", "hidden", "embedding", "dropout"], _RECURRENT),
    **dict.fromkeys(FROM_SCRATCH, _RECURRENT),
    **dict.fromkeys(["rank", "background"], ("transformer",)),
}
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
    "lstm": _PLAIN | {"context_turns": 1, "cell": "lstm"},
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
    importance: Importance = "local"
    delta: float = 0.15
    backward: Backward = "shared"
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
        given = {name: value for name, value in given.items() if value is not None}
        chosen = (DEFAULTS[preset] if preset else {}) | given
        if chosen.get("backward_share") == 0:
            chosen["backward"] = "off"
        base = chosen.get("base", DEFAULTS[chosen.get("architecture", "transformer")].get("base"))
        inherited = _inherited(_earlier(base))
        architecture = (inherited | chosen).get("architecture", "transformer")
        _refuse_idle(given, architecture)
        if clash := [
            n for n in SHAPE if n in inherited and chosen.get(n, inherited[n]) != inherited[n]
        ]:
            raise InputError(f"the model that this continues from has another {clash[0]}")
        return cls(**DEFAULTS[architecture] | inherited | chosen)

    def earlier(self) -> Path | None:
        """The Subtext model that this run continues from, if its base is one."""
        return _earlier(self.base)

    def input_files(self) -> list[Path]:
        """Besides the dialogues, the files whose contents decide the run."""
        earlier = self.earlier()
        return list(filter(None, (self.lexicon, self.tokenizer, earlier and earlier / MANIFEST)))


def _earlier(base: str | None) -> Path | None:
    folder = SHIPPED.get(base or "") or Path(base or "")
    return folder if base and (folder / MANIFEST).exists() else None


def _inherited(earlier: Path | None) -> dict[str, Any]:
    settings = {"architecture": "transformer"} | open_bundle(earlier).settings if earlier else {}
    return {name: settings[name] for name in settings.keys() & Options.model_fields}


def _refuse_idle(given: dict[str, Any], architecture: str) -> None:
    """An option that would have no effect is a mistake, and may cost the user a long run."""
    for name in given:
        option = f"--{name.replace('_', '-')}"
        if architecture not in USED_BY.get(name, [architecture]):
            raise InputError(f"{option} needs --arch {' or '.join(USED_BY[name])}")
        if name in FROM_SCRATCH and "base" in given:
            raise InputError(f"{option} is for a new network; drop it, or --base")
    if given.get("importance", "off") != "off" and architecture not in ("transformer", "seq2seq"):
        raise InputError("--affect-attention needs --arch transformer or seq2seq")
