"""Every method behind one interface, with the baselines that a method has to beat."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corpus_tools.mining.rules import Span, Units, gap_spans, question_pairs, time_spans
from corpus_tools.segmentation.documents import Document
from corpus_tools.segmentation.learned.segmenter import LearnedSegmenter
from corpus_tools.segmentation.texttiling import (
    SESSION,
    Ints,
    TextTiling,
    chained,
    cuts,
    depths,
    sessions,
)


class Method(ABC):
    @abstractmethod
    def cuts(self, document: Document, starts: Ints) -> Ints:
        """How many units the dialogue has that opens at each of `starts`."""

    def boundaries(self, document: Document) -> list[int]:
        return chained(self.cuts(document, np.arange(len(document.texts))))


@dataclass
class FromText(Method):
    segmenter: TextTiling | LearnedSegmenter

    def cuts(self, document: Document, starts: Ints) -> Ints:
        return self.segmenter.cuts(document.texts, starts)

    def boundaries(self, document: Document) -> list[int]:
        return self.segmenter.boundaries(document.texts)


@dataclass
class FromTimes(Method):
    """A mining rule. Both ends of each dialogue that it extracts count as boundaries."""

    rule: Callable[[Units], list[Span]]

    def cuts(self, document: Document, starts: Ints) -> Ints:
        windows = (document.timed[start : start + SESSION] for start in starts)
        return np.array([min(self._edges(window), default=SESSION) for window in windows])

    def boundaries(self, document: Document) -> list[int]:
        return sorted(self._edges(document.timed))

    def _edges(self, units: Units) -> set[int]:
        return {edge for span in self.rule(units) for edge in span} - {0, len(units)}


@dataclass
class Constant(Method):
    length: int

    def cuts(self, document: Document, starts: Ints) -> Ints:
        return np.full(len(starts), self.length)


@dataclass
class Uniform(Method):
    rng: np.random.Generator

    def cuts(self, document: Document, starts: Ints) -> Ints:
        return self.rng.integers(1, SESSION + 1, len(starts))


@dataclass
class RandomSimilarities(Method):
    """TextTiling's cut rule with nothing to go on: what the embeddings have to improve."""

    tiling: TextTiling
    rng: np.random.Generator

    def cuts(self, document: Document, starts: Ints) -> Ints:
        depth = depths(sessions(self.rng.random(len(document.texts)), starts))
        return cuts(depth, self.tiling.alpha, self.tiling.cut)


def constants() -> dict[str, Method]:
    return {f"always-{length}": Constant(length) for length in range(1, SESSION)}


def timed_rules() -> dict[str, Method]:
    rules: dict[str, Callable[[Units], list[Span]]] = {
        "question": question_pairs,
        "time": time_spans,
        "gap": gap_spans,
    }
    return {name: FromTimes(rule) for name, rule in rules.items()}
