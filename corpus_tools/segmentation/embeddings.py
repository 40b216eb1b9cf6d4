"""Word2vec over virtual sentences, in the six variants of Fu (2019)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpus_tools.errors import InputError
from corpus_tools.segmentation.storage import FileFormat
from corpus_tools.segmentation.tokens import tokenize, without_punctuation

EMBEDDINGS_FILE = FileFormat("word embeddings", version=1)
UNKNOWN = 0


@dataclass(frozen=True)
class Variant:
    lowercase: bool
    virtual: bool  # train on each unit joined to its successor
    punctuation: bool

    def tokens(self, text: str) -> list[str]:
        tokens = tokenize(text.lower() if self.lowercase else text)
        return tokens if self.punctuation else without_punctuation(tokens)


VARIANTS = {
    1: Variant(lowercase=False, virtual=False, punctuation=True),
    2: Variant(lowercase=False, virtual=True, punctuation=True),
    3: Variant(lowercase=False, virtual=True, punctuation=False),
    4: Variant(lowercase=True, virtual=False, punctuation=True),
    5: Variant(lowercase=True, virtual=True, punctuation=True),
    6: Variant(lowercase=True, virtual=True, punctuation=False),
}


class Embeddings:
    """Word vectors, with the tokenisation that they were trained under."""

    def __init__(self, words: Sequence[str], vectors: NDArray[np.float32], variant: Variant):
        self.words = list(words)
        self.variant = variant
        self._rows = {word: row for row, word in enumerate(words, start=1)}
        self.table = np.pad(vectors, ((1, 0), (0, 0)))  # (1 + words, dimensions); UNKNOWN is zero

    @property
    def vectors(self) -> NDArray[np.float32]:
        """One row for each of `words`."""
        return self.table[1:]

    def rows(self, text: str) -> list[int]:
        """Where each token of the text is in `table`."""
        return [self._rows.get(token, UNKNOWN) for token in self.variant.tokens(text)]

    def save(self, path: Path) -> None:
        header = {"variant": asdict(self.variant), "words": self.words}
        EMBEDDINGS_FILE.write(path, header, {"vectors": self.vectors})

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = EMBEDDINGS_FILE.read(path)
        return cls(header["words"], arrays["vectors"], Variant(**header["variant"]))


@dataclass(frozen=True)
class TrainingSentences:
    """Streams the documents afresh on every pass. No virtual sentence spans two of them."""

    documents: Iterable[Sequence[str]]
    variant: Variant

    def __iter__(self) -> Iterator[list[str]]:
        for document in self.documents:
            units = [self.variant.tokens(text) for text in document]
            if self.variant.virtual and len(units) > 1:
                yield from (first + second for first, second in pairwise(units))
            else:
                yield from units


def train_embeddings(
    documents: Iterable[Sequence[str]],
    variant: int = 6,
    *,
    dimensions: int = 300,
    epochs: int = 5,
    min_count: int = 5,
    seed: int = 0,
) -> Embeddings:
    """CBOW with Fu's settings. `documents` is read `epochs + 1` times, so it is no generator."""
    from gensim.models import Word2Vec  # takes a second, which only training should pay

    if isinstance(documents, Iterator):
        raise TypeError("documents must be iterable more than once")
    sentences = TrainingSentences(documents, VARIANTS[variant])
    # One worker, because several update the vectors in an order that differs between runs.
    model = Word2Vec(
        vector_size=dimensions, window=5, negative=5, min_count=min_count, seed=seed, workers=1
    )
    model.build_vocab(sentences)
    if not len(model.wv):
        raise InputError(f"too little text to train embeddings: no word occurs {min_count} times")
    model.train(sentences, total_examples=model.corpus_count, epochs=epochs)
    return Embeddings(model.wv.index_to_key, model.wv.vectors, VARIANTS[variant])
