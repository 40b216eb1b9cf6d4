"""Quantises the published MPNet into a bundle, a quarter of its size, without torch.

The graph takes tokens [texts, length] and places [length], and gives each text's mean state.
"""

import shutil
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from subtext_models import hub
from subtext_models.arrays import Floats, Ids
from subtext_models.bundle import writing_bundle
from subtext_models.graphs import CONTRIB, Graph, Weights

REPOSITORY = "sentence-transformers/all-mpnet-base-v2"
REVISION = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
CHECKSUMS = {
    "model.safetensors": "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    "tokenizer.json": "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
}
LAYERS, HEADS, FIRST_POSITION = 12, 12, 2


class _Encoder(Graph):
    def __init__(self, weights: Weights, published: dict[str, Floats]) -> None:
        super().__init__(weights, integer=True)
        self.published = published

    def stored(self, name: str) -> str:
        self.weights.add(name, self.published[name])
        return name

    def linear(self, x: str, name: str) -> str:
        self.weights.add_matrix(name, self.published[f"{name}.weight"])
        return self.op("Add", self.project(x, name), self.stored(f"{name}.bias"))

    def add_and_norm(self, x: str, update: str, name: str) -> str:
        gain, shift = (self.stored(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", self.op("Add", x, update), gain, shift)

    def layer(self, x: str, bias: str, name: str) -> str:
        qkv = [self.linear(x, f"{name}.attention.attn.{part}") for part in "qkv"]
        mixed = self.op("MultiHeadAttention", *qkv, "", "", bias, num_heads=HEADS, domain=CONTRIB)
        update = self.linear(mixed, f"{name}.attention.attn.o")
        x = self.add_and_norm(x, update, f"{name}.attention")
        hidden = self.op("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self.add_and_norm(x, self.linear(hidden, f"{name}.output.dense"), f"{name}.output")

    def run_layers(self, longest: int) -> None:
        self.weights.add_table("words", self.published["embeddings.word_embeddings.weight"])
        positions = self.published["embeddings.position_embeddings.weight"][FIRST_POSITION:]
        self.weights.add("positions", positions[:longest])
        by_bucket = self.published["encoder.relative_attention_bias.weight"]
        self.weights.add("bias", by_bucket.T[None, :, _buckets(longest)])
        bias = self.op("Gather", self.op("Gather", "bias", "places", axis=2), "places", axis=3)
        placed = self.op("Gather", "positions", "places")
        x = self.add_and_norm(self.look_up("words", "tokens"), placed, "embeddings")
        for layer in range(LAYERS):
            x = self.layer(x, bias, f"encoder.layer.{layer}")
        self.op("ReduceMean", x, self.constant([1]), keepdims=0, outputs=["means"])


def _buckets(length: int) -> Ids:
    """[queries, keys]: distances under 8 have a bucket each, and longer ones two an octave."""
    ahead = np.arange(length) - np.arange(length)[:, None]
    far = 2 + (2 * np.log2(np.maximum(abs(ahead), 8))).astype(np.int64)
    buckets = np.where(abs(ahead) < 8, abs(ahead), np.minimum(far, 15))
    return np.where(ahead > 0, 16 + buckets, buckets)


def assemble(folder: Path, longest: int) -> None:
    source = hub.download(REPOSITORY, REVISION, CHECKSUMS)
    hub.verify(source, CHECKSUMS)
    declare = helper.make_tensor_value_info
    with writing_bundle(folder, "meaning", {}) as scratch:
        shutil.copyfile(source / "tokenizer.json", scratch / "tokenizer.json")
        with (scratch / "weights.bin").open("wb") as file:
            graph = _Encoder(Weights(file), load_file(source / "model.safetensors"))
            graph.run_layers(longest)
        inputs = [
            declare("tokens", TensorProto.INT64, ["texts", "length"]),
            declare("places", TensorProto.INT64, ["length"]),
        ]
        means = declare("means", TensorProto.FLOAT, ["texts", "width"])
        graph.save(scratch / "encoder.onnx", inputs, [means])
