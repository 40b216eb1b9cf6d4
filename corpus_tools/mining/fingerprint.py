"""Recognises a film by its words: the smallest hashes of all its five-word runs."""

import string
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

RUN = 5
SIZE = 64
LOWER = bytes.maketrans(
    string.ascii_uppercase.encode() + b"-", string.ascii_lowercase.encode() + b" "
)
MIXER = np.uint64(0x9E3779B97F4A7C15)


def run_hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    words = " ".join(texts).encode().translate(LOWER, b".,?!'\":;").split()
    codes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    hashes = np.zeros(max(len(words) - RUN + 1, 0), np.uint64)
    for offset in range(RUN):
        hashes = (hashes + codes[offset : offset + len(hashes)]) * MIXER
    return hashes


def fingerprint(texts: Iterable[str]) -> list[int]:
    """Two uploads of a film share many of these numbers, and two films hardly any."""
    smallest = np.sort(run_hashes(texts))[: 4 * SIZE]
    return list(dict.fromkeys((smallest >> np.uint64(16)).astype(np.uint32).tolist()))[:SIZE]
