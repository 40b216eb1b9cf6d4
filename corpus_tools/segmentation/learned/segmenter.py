"""Runs the trained network in NumPy. `network.py` is its twin in torch, layer for layer.

The network gives a hazard: the chance that a dialogue which began at one turn, and has lasted
so far, ends before another. The cut is the median of the length that those hazards imply.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from corpus_tools.errors import InputError
from corpus_tools.segmentation.documents import title_key
from corpus_tools.segmentation.learned.features import Vocabulary, pace
from corpus_tools.segmentation.options import Style
from corpus_tools.segmentation.similarity import Floats
from corpus_tools.segmentation.storage import Arrays, FileFormat
from corpus_tools.segmentation.texttiling import Ints
from corpus_tools.segmentation.tokens import tokenize

SEGMENTER_FILE = FileFormat("text segmenter", version=1)
SHIPPED = Path(__file__).with_name("english.safetensors")

DILATIONS = (1, 1, 2)
DISTANCES = 13  # lengths with a vector of their own; longer ones share the last
LOOKAHEAD = 16


@dataclass(frozen=True)
class SegmenterModel:
    vocabulary: Vocabulary
    weights: Arrays
    styles: Sequence[Style]
    titles: Sequence[str]  # all that it learnt from, so that it is never scored on them

    def has_seen(self, title: str) -> bool:
        return title_key(title) in self.titles

    def save(self, path: Path) -> None:
        header = {
            "bands": self.vocabulary.bands,
            "cues": self.vocabulary.cues,
            "styles": self.styles,
            "titles": self.titles,
        }
        arrays = {"topics": self.vocabulary.topics, **self.weights}
        halved = {name: array.astype(np.float16, order="C") for name, array in arrays.items()}
        SEGMENTER_FILE.write(path, header, halved)

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        header, halved = SEGMENTER_FILE.read(path or SHIPPED)
        arrays = {name: array.astype(np.float32) for name, array in halved.items()}
        vocabulary = Vocabulary(header["bands"], arrays.pop("topics"), header["cues"])
        return cls(vocabulary, arrays, list(map(Style, header["styles"])), header["titles"])


class LearnedSegmenter:
    def __init__(self, model: SegmenterModel, style: Style = Style.CONVERSATION) -> None:
        if style not in model.styles:
            raise InputError(f"this model was not trained for the style {style}")
        self._vocabulary, self._weights, self._style = model.vocabulary, model.weights, style

    def cuts(self, texts: Sequence[str], starts: Ints) -> Ints:
        """The length of the dialogue that opens at each of `starts`."""
        states, lengths = self.read(texts)
        return np.array([self._length(states[at:], lengths[at:]) for at in starts], dtype=np.intp)

    def boundaries(self, texts: Sequence[str]) -> list[int]:
        """The first turn of every dialogue but the first."""
        states, lengths = self.read(texts)
        found, at = [], 0
        while (at := at + self._length(states[at:], lengths[at:])) < len(texts):
            found.append(at)
        return found

    def read(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each turn's state, which has seen its neighbours, and its length."""
        turns = self._vocabulary.encode([tokenize(text) for text in texts])
        inputs = np.hstack([turns.cues @ self._weights["cues.weight"], turns.context()])
        style = self._weights["styles.weight"][list(Style).index(self._style)]
        states = self._linear("mix", inputs) + style  # (turns, hidden)
        for layer, step in enumerate(DILATIONS):
            padded = np.pad(np.maximum(states, 0), ((step, step), (0, 0)))
            window = np.hstack([padded[: -2 * step], padded[step:-step], padded[2 * step :]])
            states = states + self._linear(f"layers.{layer}", window)
        return states, turns.lengths

    def hazards(self, states: Floats, lengths: Floats, stops: Ints) -> Floats:
        """For a dialogue that opens at the first state, the chance of ending at each of `stops`."""
        distance = self._weights["distances.weight"][np.minimum(stops, DISTANCES - 1)]
        hidden = self._linear("stop", states[stops]) + self._linear("start", states[0]) + distance
        prior = self._linear(f"priors.{self._style}.0", pace(lengths[: stops[-1]], 0, stops))
        logits = self._linear("out", np.maximum(hidden, 0))
        logits += self._linear(f"priors.{self._style}.2", np.maximum(prior, 0))
        return np.asarray(expit(logits[:, 0]))

    def _length(self, states: Floats, lengths: Floats) -> int:
        reach = 1
        while reach < len(states):
            reach = min(LOOKAHEAD * reach, len(states))
            lasting = np.cumprod(1 - self.hazards(states, lengths, np.arange(1, reach)))
            if lasting[-1] <= 0.5:
                return 1 + int(np.argmax(lasting <= 0.5))
        return len(states)

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return np.asarray(
            inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        )
