"""How a weight matrix becomes int8, for serving and for training alike."""

import numpy as np
from numpy.typing import NDArray

from subtext_models.arrays import Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, and saturates.
PAIR_LIMIT = 160


def balance(spread: Floats, matrix: Floats) -> Floats:
    """Per-input factors that share outliers between activations and weights (SmoothQuant)."""
    weight_spread = np.sqrt(np.square(matrix).mean(0))
    return np.asarray(np.sqrt((spread + 1e-5) / (weight_spread + 1e-5)), np.float32)


def quantise(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Levels [outputs, inputs] and a scale for each output."""
    pairs = np.abs(matrix[:, 0::2] + matrix[:, 1::2]).max(1)
    scale = np.maximum(np.abs(matrix).max(1) / 127, pairs / PAIR_LIMIT) + 1e-12
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale


def round_along(array: Floats, axis: int) -> tuple[NDArray[np.int8], Floats]:
    """Levels and their scales, for values that are turned back into floats before use."""
    scale = np.abs(array).max(axis, keepdims=True) / 127 + np.float32(1e-12)
    return np.rint(array / scale).astype(np.int8), scale
