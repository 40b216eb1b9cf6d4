"""The array types that cross module borders, and what several modules do to them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
Flags = NDArray[np.bool_]


def normalised(vectors: Floats) -> Floats:
    """Each at length 1. A vector of zeros stays so."""
    norms: Floats = np.sqrt(np.vecdot(vectors, vectors))
    return np.asarray(vectors / np.maximum(norms, 1e-12)[..., None])
