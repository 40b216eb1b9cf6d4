"""The named choices of segmentation, free of NumPy so that `--help` can list them."""

from enum import StrEnum


class Similarity(StrEnum):
    MAX = "max"  # heuristic-max: each word's best match, averaged, in both directions
    ONE_WAY = "one-way"  # the same from the earlier unit only, as Song et al. define it
    SUM = "sum"  # cosine of the summed vectors
    AVG = "avg"  # mean cosine of all word pairs


class Cut(StrEnum):
    THRESHOLD = "threshold"
    VALLEY = "valley"
    COMBINED = "combined"


class Protocol(StrEnum):
    LEGACY = "legacy"
    STRICT = "strict"
    STANDARD = "standard"
