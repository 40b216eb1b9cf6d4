"""The learnt half of Zhong et al.'s affective attention, and their weighted loss."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Predictions:
    """A batch's target tokens, flattened."""

    logits: Tensor  # [targets, columns]
    targets: Tensor  # [targets], as columns
    affect: Tensor  # [targets, 3]

    def surprise(self) -> Tensor:
        return functional.cross_entropy(self.logits.float(), self.targets, reduction="none")


def attention_bias(salience: Tensor, embedded: Tensor, modifier: Tensor) -> Tensor:
    """eta [batch, tokens]. The previous word can rescale a word's affect, as "not" does."""
    beta = torch.tanh(embedded @ modifier)  # [batch, tokens, 3]
    previous = torch.cat([torch.zeros_like(beta[:, :1]), beta[:, :-1]], dim=1)
    return (salience * (1 + previous)).square().sum(-1)


def loss_weights(affect: Tensor, vocabulary_affect: Tensor, delta: float) -> Tensor:
    """Weights that rise with a word's affect and average one over the vocabulary."""
    mean = (1 + delta * vocabulary_affect.norm(dim=-1)).mean()
    weights: Tensor = (1 + delta * affect.norm(dim=-1)) / mean
    return weights
