"""Multiplies by a frozen matrix in int8, forwards and backwards.

Frozen products are most of fine-tuning's work, and x86 does them twice as fast in integers as in
its fastest floats. The update then also learns around the rounding that serving will have.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from subtext_models.arrays import Floats
from subtext_models.quantisation import balance, quantise

USUAL_ROWS = 512


class _Product:
    """x -> x @ matrix.T, with x divided by `factors` and the matrix multiplied by them."""

    def __init__(self, matrix: Floats, factors: Floats) -> None:
        levels, scale = map(torch.from_numpy, quantise(matrix * factors))
        self.packed = torch.ops.onednn.qlinear_prepack(
            levels.contiguous(), [USUAL_ROWS, len(factors)]
        )
        self.scale, self.zeros = scale, torch.zeros(len(scale), dtype=torch.long)
        self.inverse = torch.from_numpy(1 / factors)

    def __call__(self, x: Tensor) -> Tensor:
        kind, x = x.dtype, x * self.inverse  # bfloat16 has too few digits to round in
        step = torch.maximum(x.amax(1, True), -x.amin(1, True)).div_(127).clamp_(min=1e-30)
        levels = x.div_(step).add_(128.5).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, 128, self.packed, self.scale, self.zeros),
            *(None, 1.0, 0, kind, "none", [], ""),
        )
        return product.mul_(step.to(kind))


class IntegerMatrix:
    def __init__(self, matrix: Floats, spread: Floats) -> None:
        self.forwards = _Product(matrix, balance(spread, matrix))
        self.backwards = _Product(matrix.T, balance(np.ones(len(matrix), np.float32), matrix.T))


class IntegerLowRank(torch.autograd.Function):
    """x @ (matrix + up @ down).T, with gradients for all but the matrix."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, down: Tensor, up: Tensor, matrix: IntegerMatrix) -> Tensor:
        low = x @ down.T
        ctx.save_for_backward(x, low, down, up)
        ctx.matrix = matrix
        return matrix.forwards(x).addmm_(low, up.T)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (gradient,), (x, low, down, up) = gradients, ctx.saved_tensors
        through = gradient @ up
        of_x = ctx.matrix.backwards(gradient).addmm_(through, down)
        return of_x, through.T @ x, (low.T @ gradient).T, None
