"""A frozen Llama network with low-rank updates and the affect terms, laid out for CPU training.

Rows are packed without padding, projections are fused, and the output layer runs only where
there is a target, over the shortlist that serving uses.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from subtext_models.arrays import Floats, Ids
from subtext_models.networks.affect import Predictions, attention_bias
from subtext_models.networks.integer import IntegerLowRank, IntegerMatrix
from subtext_models.transformer.base import Base
from subtext_models.transformer.prompt import BIAS_CEILING
from subtext_models.transformer.settings import TransformerSettings


@dataclass(frozen=True)
class Rows:
    """Packed passages. Each row starts with one prefix, which all its passages see."""

    ids: Tensor  # [rows, length]
    positions: Tensor  # [rows, length]
    visible: Tensor  # [rows, length, length]
    listening: Tensor  # [rows, length, length]
    salience: Tensor  # [rows, length, 3]
    affect: Tensor  # [rows, length, 3]
    is_target: Tensor  # [rows, length]


class Metered(nn.Module):
    """Notes, during validation, how large each channel runs. Quantisation balances by it."""

    spread: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("spread", torch.ones(channels))

    def meter(self, x: Tensor) -> None:
        if not self.training:
            # Rows are quantised by their peak, so a channel matters relative to that.
            relative = x.float() / x.abs().amax(1, keepdim=True)
            self.spread.lerp_(relative.pow(4).mean(0).pow(0.25), 0.5)


class LowRankLinear(Metered):
    weight: Tensor

    def __init__(self, weight: Floats, rank: int) -> None:
        outputs, inputs = weight.shape
        super().__init__(inputs)
        self.register_buffer("weight", torch.from_numpy(weight), persistent=False)
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))
        self.integer: IntegerMatrix | None = None

    def forward(self, x: Tensor) -> Tensor:
        self.meter(x)
        if self.training and self.integer is None and _gains_from_integers(x):
            self.integer = IntegerMatrix(self.weight.numpy(), self.spread.numpy())
        if self.integer is not None:
            kind = torch.bfloat16 if torch.is_autocast_enabled("cpu") else x.dtype
            product: Tensor = IntegerLowRank.apply(  # type: ignore[no-untyped-call]
                x.to(kind), self.down.to(kind), self.up.to(kind), self.integer
            )
            return product
        frozen = x @ self.weight.T
        return frozen.addmm_(x @ self.down.T, self.up.T.to(frozen.dtype))


def _gains_from_integers(x: Tensor) -> bool:
    return x.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class Norm(nn.Module):
    gain: Tensor

    def __init__(self, gain: Floats, epsilon: float) -> None:
        super().__init__()
        self.register_buffer("gain", torch.from_numpy(gain), persistent=False)
        self.epsilon = epsilon

    def forward(self, x: Tensor) -> Tensor:
        mean_square = torch.linalg.vector_norm(x, dim=1, keepdim=True).square() / len(self.gain)
        normed: Tensor = x * (mean_square + self.epsilon).rsqrt() * self.gain
        return normed


class Layer(nn.Module):
    def __init__(self, base: Base, index: int, rank: int) -> None:
        super().__init__()
        self.shape = base.shape
        gains = base.gains(index)
        self.attention_norm, self.feed_norm = (Norm(gain, base.shape.epsilon) for gain in gains)
        self.qkv = LowRankLinear(base.projection(index, "qkv"), rank)
        self.out = LowRankLinear(base.projection(index, "out"), rank)
        self.gate_up = LowRankLinear(base.projection(index, "gate_up"), rank)
        self.down = LowRankLinear(base.projection(index, "down"), rank)

    def forward(self, x: Tensor, cosines: Tensor, sines: Tensor, bias: Tensor) -> Tensor:
        """x is [rows * length, width]."""
        x = x + self.out(self._attend(self.qkv(self.attention_norm(x)), cosines, sines, bias))
        gate, up = self.gate_up(self.feed_norm(x)).chunk(2, dim=-1)
        result: Tensor = x + self.down(functional.silu(gate) * up)
        return result

    def _attend(self, qkv: Tensor, cosines: Tensor, sines: Tensor, bias: Tensor) -> Tensor:
        rows, _, _, length, _ = bias.shape
        heads, kv_heads, width = self.shape.heads, self.shape.kv_heads, self.shape.head_width
        qk, v = qkv.view(rows, length, -1, width).split([heads + kv_heads, kv_heads], dim=2)
        qk = qk * cosines + qk.roll(width // 2, -1) * sines
        q, k = qk.transpose(1, 2).split([heads, kv_heads], dim=1)
        # Heads that share a key are stacked, so that keys and values are never repeated.
        q = (q * width**-0.5).reshape(rows, kv_heads, -1, width)
        energy = (q @ k.mT).view(rows, kv_heads, -1, length, length) + bias
        mixed: Tensor = energy.softmax(-1).flatten(2, 3) @ v.transpose(1, 2)
        return mixed.view(rows, heads, length, width).transpose(1, 2).reshape(rows * length, -1)


class TransformerNetwork(nn.Module):
    embedding: Tensor
    token_affect: Tensor
    cosines: Tensor
    sines: Tensor
    shortlist: Tensor

    def __init__(
        self, base: Base, settings: TransformerSettings, token_affect: Floats, shortlist: Ids
    ) -> None:
        super().__init__()
        cosines, sines = map(torch.from_numpy, base.shape.rotations())
        frozen = {
            "embedding": torch.from_numpy(base.tensor("embed_tokens")),
            "token_affect": settings.affect_embedding * torch.from_numpy(token_affect),
            "cosines": torch.cat([cosines, cosines], dim=1),
            "sines": torch.cat([-sines, sines], dim=1),
            "shortlist": torch.from_numpy(shortlist),
        }
        for name, tensor in frozen.items():
            self.register_buffer(name, tensor, persistent=False)
        self.layers = nn.ModuleList(Layer(base, i, settings.rank) for i in range(base.shape.layers))
        self.norm = Norm(base.tensor("norm"), base.shape.epsilon)
        self.head = Metered(base.shape.width)
        self.affect_projection = nn.Parameter(torch.zeros(3, base.shape.width))
        self.modifier = nn.Parameter(torch.zeros(base.shape.width, 3))

    def forward(self, rows: Rows) -> Predictions:
        embedded = self.embedding[rows.ids]
        emphasis = attention_bias(rows.salience, embedded, self.modifier)
        bias = rows.listening * BIAS_CEILING * torch.tanh(emphasis / BIAS_CEILING)[:, None]
        bias = bias.masked_fill(~rows.visible, -torch.inf)[:, None, None]
        cosines, sines = self.cosines[rows.positions, None], self.sines[rows.positions, None]
        x = (embedded + self.token_affect[rows.ids] @ self.affect_projection).flatten(0, 1)
        for layer in self.layers:
            x = layer(x, cosines, sines, bias)
        states = self.norm(x[rows.is_target.flatten().roll(-1)])
        self.head.meter(states)
        columns = torch.cat([self.shortlist, rows.ids.flatten()]).unique()
        targets = torch.searchsorted(columns, rows.ids[rows.is_target])
        return Predictions(states @ self.embedding[columns].T, targets, rows.affect[rows.is_target])
