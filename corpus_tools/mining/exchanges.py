"""Measures mined dialogues against scripts: how many (turn, next turn) pairs are real exchanges?"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from corpus_tools.mining.scripts import ScriptLine, answers, match, words


def tally(dialogues: Sequence[Sequence[str]], script: Sequence[ScriptLine]) -> Counter[str]:
    """Counts for one title, whose dialogues are in running order. Titles add up."""
    matches = iter(match([text for dialogue in dialogues for text in dialogue], script))
    counts = Counter(wanted=sum(_wanted(*pair) for pair in pairwise(script)))
    for dialogue in dialogues:
        in_run = False
        for first, second in pairwise([next(matches) for _ in dialogue]):
            if first and second:
                counts.update(judged=1, runs=not in_run)
                if first.pure and second.pure and answers(script, first.line, second.line):
                    lines = script[first.line], script[second.line]
                    counts.update(
                        real=1,
                        recovered=second.line == first.line + 1 and _wanted(*lines),
                        words_held=first.words + second.words,
                        words=sum(len(words(line.text)) for line in lines),
                    )
            in_run = bool(first and second)
    return counts


def _wanted(first: ScriptLine, second: ScriptLine) -> bool:
    return first.spoken and second.spoken and first.scene == second.scene


def figures(counts: Counter[str]) -> dict[str, float]:
    return {
        "precision": counts["real"] / max(counts["judged"], 1),
        "recall": counts["recovered"] / max(counts["wanted"], 1),
        "length": 1 + counts["judged"] / max(counts["runs"], 1),
        "coverage": counts["words_held"] / max(counts["words"], 1),
    }
