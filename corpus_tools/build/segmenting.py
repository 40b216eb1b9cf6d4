"""Applies the chosen segmenter to one file's sentences."""

from functools import lru_cache
from pathlib import Path

from corpus_tools.build.extraction import Track
from corpus_tools.build.settings import Mining, Segmenter
from corpus_tools.mining import rules
from corpus_tools.mining.decoding import decode
from corpus_tools.mining.dialogues import Dialogue, Turn, turn_of
from corpus_tools.mining.turn_model import SHIPPED, TurnModel
from corpus_tools.segmentation.embeddings import Embeddings
from corpus_tools.segmentation.texttiling import TextTiling

NEED_ENGLISH = (Segmenter.LEARNED, Segmenter.TEXTTILING)
BY_SENTENCE = (Segmenter.QUESTION, Segmenter.CONSECUTIVE)


def segment(track: Track, mining: Mining) -> list[Dialogue]:
    sentences, segmenter = track.sentences, mining.segmenter
    if not track.english and segmenter in NEED_ENGLISH:
        segmenter = Segmenter.GAP
    if segmenter == Segmenter.LEARNED:
        return decode(sentences, turn_model(mining).links(sentences), mining.min_confidence)
    if mining.sentence_turns or segmenter in BY_SENTENCE:
        turns = [turn_of([sentence]) for sentence in sentences]
    else:
        turns = rules.screen_turns(sentences)
    return [turns[start:stop] for start, stop in _spans(turns, segmenter, mining)]


def _spans(turns: list[Turn], segmenter: Segmenter, mining: Mining) -> list[rules.Span]:
    limit = () if mining.seconds is None else (mining.seconds,)
    match segmenter:
        case Segmenter.QUESTION:
            return rules.question_pairs(turns)
        case Segmenter.TIME:
            return rules.time_spans(turns, *limit)
        case Segmenter.GAP:
            return rules.gap_spans(turns, *limit)
        case Segmenter.TEXTTILING:
            assert mining.embeddings, "they are trained first when none are given"
            embeddings = _embeddings(mining.embeddings, mining.embeddings.stat().st_ctime_ns)
            tiling = TextTiling(
                embeddings, mining.similarity, mining.alpha, mining.cut, mining.smooth
            )
            return tiling.extract([turn.text for turn in turns])
    return rules.consecutive(turns)


def turn_model(mining: Mining) -> TurnModel:
    path = mining.turn_model or SHIPPED
    return _turn_model(path, path.stat().st_ctime_ns)


# A cluster's workers outlive a build, so a file that has changed is loaded again.
@lru_cache(maxsize=1)
def _turn_model(path: Path, changed: int) -> TurnModel:
    return TurnModel(path)


@lru_cache(maxsize=1)
def _embeddings(path: Path, changed: int) -> Embeddings:
    return Embeddings.load(path)
