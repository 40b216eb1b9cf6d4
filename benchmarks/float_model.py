"""A transformer bundle's weights in float32, as a `transformers` model that peers can run."""

import numpy as np
import torch
from safetensors.numpy import load_file
from transformers import AutoModelForCausalLM

from subtext_models.arrays import Ids
from subtext_models.bundle import Bundle
from subtext_models.networks.transformer import TransformerNetwork
from subtext_models.transformer.assembly import ADAPTER
from subtext_models.transformer.base import PROJECTIONS, Base
from subtext_models.transformer.settings import TransformerSettings
from subtext_models.vocabulary import Vocabulary


def float_network(bundle: Bundle) -> TransformerNetwork:
    settings = TransformerSettings.model_validate(bundle.settings)
    learnt, affect = load_file(bundle.folder / ADAPTER), Vocabulary.load(bundle.folder).affect
    network = TransformerNetwork(
        Base.fetch(settings.origin), settings, affect, learnt.pop("shortlist")
    )
    network.load_state_dict({name: torch.from_numpy(array) for name, array in learnt.items()})
    return network.eval().requires_grad_(False)


def merged_model(bundle: Bundle, tokens: Ids | None = None) -> torch.nn.Module:
    """With `tokens`, the model knows only those, renumbered in that order."""
    ours = float_network(bundle)
    base = Base.fetch(TransformerSettings.model_validate(bundle.settings).origin)
    model = AutoModelForCausalLM.from_pretrained(base.folder, dtype=torch.float32)
    for source, target in zip(ours.layers, model.model.layers, strict=True):
        for name, parts in PROJECTIONS.items():
            linear, weights = getattr(source, name), [target.get_submodule(p).weight for p in parts]
            merged = (linear.weight + linear.up @ linear.down).split([len(w) for w in weights])
            for weight, values in zip(weights, merged, strict=True):
                weight.data.copy_(values)
    kept = np.arange(len(ours.embedding)) if tokens is None else tokens
    felt = ours.embedding + ours.token_affect @ ours.affect_projection
    model.model.embed_tokens = torch.nn.Embedding.from_pretrained(felt[kept])
    model.lm_head.weight = torch.nn.Parameter(ours.embedding[kept])
    model.config.vocab_size, model.config.tie_word_embeddings = len(kept), False
    return model.eval().requires_grad_(False)
