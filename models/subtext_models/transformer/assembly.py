"""Merges an adapter into its base and quantises the result into a bundle, without torch.

An adapter is a bundle of its own: low-rank weights, the affect parameters, the output shortlist
and the typical size of each projection's input channels.
"""

import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from subtext_models.arrays import Floats
from subtext_models.bundle import CARD, Bundle, writing_bundle
from subtext_models.graphs import Weights
from subtext_models.quantisation import balance
from subtext_models.transformer.base import PROJECTIONS, Base
from subtext_models.transformer.graph import write_graph
from subtext_models.transformer.settings import Shape, TransformerSettings

ADAPTER = "adapter.safetensors"
CARRIED = (ADAPTER, CARD, "lexicon.tsv", "tokens.safetensors")


def assemble(adapter: Bundle, folder: Path) -> None:
    settings = TransformerSettings.model_validate(adapter.settings)
    base = Base.fetch(settings.origin)
    learnt = load_file(adapter.folder / ADAPTER)
    shortlist = learnt.pop("shortlist").astype(np.int64)
    learnt = {name: array.astype(np.float32) for name, array in learnt.items()}
    with writing_bundle(folder, "transformer", adapter.settings) as scratch:
        for name in CARRIED:
            shutil.copyfile(adapter.folder / name, scratch / name)
        shutil.copyfile(base.folder / "tokenizer.json", scratch / "tokenizer.json")
        affect = load_file(scratch / "tokens.safetensors")["affect"]
        embedding = base.tensor("embed_tokens")[: len(affect)]
        with (scratch / "weights.bin").open("wb") as file:
            weights = Weights(file)
            felt = settings.affect_embedding * affect @ learnt["affect_projection"]
            weights.add_table("input", embedding + felt)
            for layer in range(base.shape.layers):
                _add_layer(weights, base, learnt, layer)
            # The rows share a large common part, which no softmax notices and int8 cannot afford.
            output = embedding - embedding[shortlist].mean(0)
            factors = balance(learnt["head.spread"], output[shortlist])
            weights.add("head.gain", base.tensor("norm") / factors)
            weights.add_matrix("head", output[shortlist] * factors)
            weights.add_table("output", output * factors)
            for name, table in zip(("cosines", "sines"), base.shape.rotations(), strict=True):
                weights.add(name, table)
        write_graph(scratch / "tree.onnx", base.shape, weights, integer=True)
        write_graph(scratch / "tree.cuda.onnx", base.shape, weights, integer=False)
        tables = {"modifier": np.tanh(embedding @ learnt["modifier"]), "shortlist": shortlist}
        save_file(tables, scratch / "tables.safetensors")


def _add_layer(weights: Weights, base: Base, learnt: dict[str, Floats], layer: int) -> None:
    merged, factors = {}, {}
    for name in PROJECTIONS:
        key = f"layers.{layer}.{name}"
        merged[name] = base.projection(layer, name) + learnt[f"{key}.up"] @ learnt[f"{key}.down"]
        factors[name] = balance(learnt[f"{key}.spread"], merged[name])
    # Each input is divided by its factors where it is made: in a norm's gain, in the value
    # projection or in the up projection. The weights that read it are multiplied by the same.
    value_factors, factors["out"] = _share_among_heads(factors["out"], base.shape)
    merged["qkv"][-len(value_factors) :] /= value_factors[:, None]
    merged["gate_up"][-len(factors["down"]) :] /= factors["down"][:, None]
    for name, gain in zip(("qkv", "gate_up"), base.gains(layer), strict=True):
        weights.add(f"{layer}.{name}.gain", gain / factors[name])
    matrices = {name: merged[name] * factors[name] for name in PROJECTIONS}
    matrices["gate"], matrices["up"] = np.split(matrices.pop("gate_up"), 2)
    for name, matrix in matrices.items():
        weights.add_matrix(f"{layer}.{name}", matrix)


def _share_among_heads(factors: Floats, shape: Shape) -> tuple[Floats, Floats]:
    """Query heads that read the same value head must divide it by the same factors."""
    grouped = factors.reshape(shape.kv_heads, -1, shape.head_width)
    shared = grouped.mean(1, keepdims=True)
    return shared.ravel(), np.broadcast_to(shared, grouped.shape).ravel()
