"""Chooses what is scored in a corpus and by which methods, and runs a protocol over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corpus_tools.errors import InputError
from corpus_tools.segmentation import protocols
from corpus_tools.segmentation.cornell import Film, read_cornell
from corpus_tools.segmentation.documents import Document, short_dialogues, split_films, whole_film
from corpus_tools.segmentation.learned.segmenter import LearnedSegmenter, SegmenterModel
from corpus_tools.segmentation.methods import (
    Constant,
    FromText,
    Method,
    RandomSimilarities,
    Uniform,
    constants,
    timed_rules,
)
from corpus_tools.segmentation.metrics import Scores
from corpus_tools.segmentation.options import Protocol, Style
from corpus_tools.segmentation.scenes import read_subtitle_scenes
from corpus_tools.segmentation.texttiling import TextTiling
from corpus_tools.segmentation.topics import read_topics


@dataclass(frozen=True)
class Benchmark:
    documents: Sequence[Document]
    unlabelled: Sequence[Sequence[str]]  # what TextTiling's embeddings learn from by default
    model: SegmenterModel | None  # absent where it learnt from these documents


def read_documents(path: Path) -> list[Document]:
    """Cornell's films, an exchanges folder's titles or a JSON file's dialogues, each whole."""
    if _is_cornell(path):
        return [whole_film(film) for film in read_cornell(path)]
    return read_subtitle_scenes(path) if path.is_dir() else read_topics(path)


def load_benchmark(path: Path, protocol: Protocol, model: SegmenterModel) -> Benchmark:
    if _is_cornell(path):
        return cornell_benchmark(read_cornell(path), protocol, model)
    documents = read_documents(path)
    unseen = [document for document in documents if not model.has_seen(document.title)]
    return Benchmark(unseen or documents, _texts(documents), model if unseen else None)


def cornell_benchmark(films: list[Film], protocol: Protocol, model: SegmenterModel) -> Benchmark:
    """Legacy learns from the text that it scores, as Fu did. The others hold films out."""
    if protocol is Protocol.LEGACY:
        text = short_dialogues(films)
        return Benchmark([text], [text.texts], None)
    others, held_out = split_films(films)
    unseen = [film for film in held_out if not model.has_seen(film.title)]
    scored = unseen or held_out
    return Benchmark(
        [short_dialogues(scored)] if protocol is Protocol.STRICT else list(map(whole_film, scored)),
        _texts([whole_film(film) for film in others or films]),
        model if unseen else None,
    )


def evaluate(
    benchmark: Benchmark, protocol: Protocol, tiling: TextTiling, seed: int = 0
) -> dict[str, Scores]:
    if protocol is Protocol.LEGACY:
        return protocols.legacy(benchmark.documents, tiling, seed)
    methods = _methods(benchmark, tiling, np.random.default_rng(seed))
    if protocol is Protocol.STANDARD:
        methods["never"] = Constant(max((len(one.texts) for one in benchmark.documents), default=1))
    score = protocols.strict if protocol is Protocol.STRICT else protocols.standard
    return {name: score(benchmark.documents, method) for name, method in methods.items()}


def _methods(
    benchmark: Benchmark, tiling: TextTiling, rng: np.random.Generator
) -> dict[str, Method]:
    methods: dict[str, Method] = {"texttiling": FromText(tiling)}
    if benchmark.model:
        for style in benchmark.model.styles:
            name = "learned" if style is Style.CONVERSATION else f"learned-{style}"
            methods[name] = FromText(LearnedSegmenter(benchmark.model, style))
    if any(document.timed for document in benchmark.documents):
        methods |= timed_rules()
    methods["random"] = Uniform(rng)
    methods["random-similarities"] = RandomSimilarities(tiling, rng)
    return methods | constants()


def _is_cornell(path: Path) -> bool:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    return path.is_dir() and not (path / "scripts").is_dir()


def _texts(documents: Sequence[Document]) -> list[Sequence[str]]:
    return [document.texts for document in documents]
