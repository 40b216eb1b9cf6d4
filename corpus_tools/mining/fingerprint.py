"""Recognises a film by its words: the smallest hashes of all its five-word runs."""

import string
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

RUN = 5
SIZE = 64
LOWER = bytes.maketrans(
    string.ascii_uppercase.encode() + b"-", string.ascii_lowercase.encode() + b" "
)
MIXER = np.uint64(0x9E3779B97F4A7C15)


def _word_codes(text: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """A number for each word, made of its pairs of neighbouring bytes."""
    letters = text != ord(" ")
    pairs = ((text[:-1].astype(np.uint16) << 8 | text[1:]) * letters[1:]).astype(np.uint64)
    starts = np.flatnonzero(letters[1:] & ~letters[:-1])
    return np.add.reduceat(pairs * pairs * pairs, starts)


def run_hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    text = " ".join(["", *texts]).encode().translate(LOWER, b".,?!'\":;")
    codes = _word_codes(np.frombuffer(text, np.uint8))
    hashes = np.zeros(max(len(codes) - RUN + 1, 0), np.uint64)
    for offset in range(RUN):
        hashes = (hashes + codes[offset : offset + len(hashes)]) * MIXER
    return hashes


def fingerprint(texts: Iterable[str]) -> list[int]:
    """Two uploads of a film share many of these numbers, and two films hardly any."""
    smallest = np.sort(run_hashes(texts))[: 4 * SIZE]
    return list(dict.fromkeys((smallest >> np.uint64(16)).astype(np.uint32).tolist()))[:SIZE]
