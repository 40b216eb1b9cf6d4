"""What every segmenter returns."""

from collections.abc import Sequence
from typing import NamedTuple

from corpus_tools.subtitles.records import Sentence


class Turn(NamedTuple):
    text: str
    start: float
    end: float
    confidence: float | None = None


Dialogue = list[Turn]


def turn_of(sentences: Sequence[Sentence], confidence: float | None = None) -> Turn:
    text = " ".join([sentence.text for sentence in sentences])
    return Turn(text, sentences[0].start, sentences[-1].end, confidence)
