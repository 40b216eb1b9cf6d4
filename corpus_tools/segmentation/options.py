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


class Style(StrEnum):
    """What the learned segmenter takes a dialogue to be."""

    CONVERSATION = "conversation"  # an unbroken exchange between two people
    SHORT = "short"  # the same, where all have 2 to 10 turns averaging 6 to 14 words
    SCENE = "scene"  # a whole scene, with any number of speakers
