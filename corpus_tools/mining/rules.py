"""The published rules. Each gives dialogues as (start, stop) spans of two or more units."""

from collections.abc import Sequence
from itertools import pairwise

from corpus_tools.mining.dialogues import Turn, turn_of
from corpus_tools.subtitles.records import Sentence

Units = Sequence[Sentence] | Sequence[Turn]
Span = tuple[int, int]

QUESTION_SECONDS = 20
QUESTION_WORDS = 20


def starts_turn(before: Sentence, sentence: Sentence) -> bool:
    """The baseline of Lison & Meena (2016): a dash or a new screen means a new speaker."""
    return sentence.dash or sentence.screen != before.last_screen


def screen_turns(sentences: Sequence[Sentence]) -> list[Turn]:
    cuts = [at for at, pair in enumerate(pairwise(sentences), 1) if starts_turn(*pair)]
    return [turn_of(sentences[start:stop]) for start, stop in pairwise([0, *cuts, len(sentences)])]


def question_pairs(units: Units) -> list[Span]:
    """Zhong et al. (2019): a question and what follows it, both short and close in time."""
    short = [len(unit.text.split()) <= QUESTION_WORDS for unit in units]
    return [
        (at, at + 2)
        for at in range(len(units) - 1)
        if units[at].text.rstrip("!\"'").endswith("?")
        and short[at]
        and short[at + 1]
        and units[at + 1].start - units[at].end < QUESTION_SECONDS
    ]


def time_spans(units: Units, seconds: float = 20) -> list[Span]:
    """Fu (2019): a dialogue ends before the first unit that starts too long after its own first."""
    cuts = [0]
    for at in range(1, len(units)):
        if units[at].start - units[cuts[-1]].start > seconds:
            cuts.append(at)
    return _between(cuts[1:], len(units))


def gap_spans(units: Units, seconds: float = 5) -> list[Span]:
    """A dialogue ends at a silence."""
    cuts = [at for at in range(1, len(units)) if units[at].start - units[at - 1].end > seconds]
    return _between(cuts, len(units))


def consecutive(units: Units) -> list[Span]:
    """Every unit answers the one before, as in PolyAI's conversational datasets."""
    return _between([], len(units))


def _between(cuts: list[int], length: int) -> list[Span]:
    return [(start, stop) for start, stop in pairwise([0, *cuts, length]) if stop - start > 1]
