"""What a worker tells about one film, beside its records."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    film: str
    identified: bool
    sources: list[str]
    other_languages: list[str]
    drops: Sequence[tuple[str, str, str]]
    fingerprint: list[int]
    sentences: int
    dialogue_lengths: list[tuple[int, int]]  # (turns, how many dialogues)
    turn_lengths: list[tuple[int, int]]  # (words, how many turns)
    size: int  # of its records, in bytes
