"""The pretrained network that an adapter modifies: where it comes from and what it holds."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that the weights are stored in)
import numpy as np
from safetensors import safe_open

from subtext_models import hub
from subtext_models.arrays import Floats
from subtext_models.bundle import checksum
from subtext_models.errors import ModelError
from subtext_models.transformer.settings import Origin, Shape

FILES = ("config.json", "tokenizer.json", "model.safetensors")
# Projections that read the same input are fused, in training and in the graph.
PROJECTIONS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}


@dataclass(frozen=True)
class Base:
    folder: Path
    origin: Origin
    shape: Shape

    @classmethod
    def find(cls, name: str) -> Self:
        """Open a folder, or download a Hugging Face repository."""
        folder = _locate(name, None)
        checksums = {file: checksum(folder / file) for file in FILES}
        if Path(name).is_dir():
            origin = Origin(str(folder), None, checksums)
        else:
            origin = Origin(name, folder.name, checksums)
        return cls(folder, origin, _read_shape(folder / "config.json"))

    @classmethod
    def fetch(cls, origin: Origin) -> Self:
        """Get the very files that an adapter was trained on."""
        folder = _locate(origin.name, origin.revision)
        hub.verify(folder, {file: origin.checksums[file] for file in FILES})
        return cls(folder, origin, _read_shape(folder / "config.json"))

    def tensor(self, name: str) -> Floats:
        with safe_open(self.folder / "model.safetensors", "numpy") as file:
            return np.asarray(file.get_tensor(f"model.{name}.weight"), np.float32)

    def projection(self, layer: int, name: str) -> Floats:
        """A fused weight, [outputs, inputs]."""
        return np.concatenate([self.tensor(f"layers.{layer}.{part}") for part in PROJECTIONS[name]])

    def gains(self, layer: int) -> tuple[Floats, Floats]:
        """The gains of the norms before attention and before the feed-forward block."""
        return (
            self.tensor(f"layers.{layer}.input_layernorm"),
            self.tensor(f"layers.{layer}.post_attention_layernorm"),
        )


def _locate(name: str, revision: str | None) -> Path:
    if not Path(name).is_dir():
        if name.count("/") != 1 or name.startswith((".", "/")):
            raise ModelError(f"the base model {name} is no folder and no Hugging Face repository")
        return hub.download(name, revision, FILES)
    if missing := [file for file in FILES if not Path(name, file).is_file()]:
        raise ModelError(f"the base model {name} has no {missing[0]}")
    return Path(name).resolve()


def _read_shape(path: Path) -> Shape:
    config = json.loads(path.read_bytes())
    rope = config.get("rope_parameters") or config
    if (
        config.get("model_type") != "llama"
        or not config.get("tie_word_embeddings")
        or config.get("attention_bias")
        or config.get("rope_scaling")
        or rope.get("rope_type", "default") != "default"
    ):
        raise ModelError(
            f"{path} does not describe a network like SmolLM2 "
            "(Llama, tied embeddings, no biases, plain rotary positions)"
        )
    return Shape(
        layers=config["num_hidden_layers"],
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        kv_heads=config["num_key_value_heads"],
        rope_theta=rope["rope_theta"],
        epsilon=config["rms_norm_eps"],
    )
