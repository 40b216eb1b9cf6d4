"""Where the turn model's labels come from.

A label is the set of links that a boundary may have, as a (sentences, Link) mask, since
a script often rules one out without naming the right one.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus_tools.mining.fingerprint import run_hashes
from corpus_tools.mining.rules import starts_turn
from corpus_tools.mining.scripts import ScriptLine, answers, match
from corpus_tools.segmentation import cornell
from corpus_tools.subtitles.records import Cue, Sentence
from corpus_tools.subtitles.sentences import clean_sentences

Label = tuple[bool, bool, bool]
SAME, REPLY, BREAK = (True, False, False), (False, True, False), (False, False, True)
NOT_SAME, NOT_REPLY, UNKNOWN = (False, True, True), (True, False, True), (True, True, True)

NEAR_LINES = 3  # Cornell conversations this close may well share a scene
SHARED_RUNS = 80  # five-word runs; unrelated films share a few dozen at most
USES_DASHES = 0.02  # share of sentences


class Labelled(NamedTuple):
    sentences: Sequence[Sentence]
    allowed: NDArray[np.bool_]

    @property
    def known(self) -> int:
        return int((~self.allowed.all(axis=1)).sum())


def from_script(sentences: Sequence[Sentence], script: list[ScriptLine]) -> Labelled:
    return _aligned(sentences, script, partial(_script_label, script))


def _script_label(script: list[ScriptLine], first: int, second: int) -> Label:
    if first == second:
        return SAME
    if answers(script, first, second):
        return REPLY
    if script[first].scene != script[second].scene:
        return BREAK
    return NOT_REPLY if script[first].speaker == script[second].speaker else NOT_SAME


def from_cornell(sentences: Sequence[Sentence], film: cornell.Film) -> Labelled:
    script = [ScriptLine("", line.speaker, True, line.text) for line in film.lines]
    return _aligned(sentences, script, _cornell_labeller(film))


def cornell_text(film: cornell.Film) -> Labelled:
    """Cornell's lines on their own, cut into sentences as subtitles would be."""
    cues = [Cue(60.0 * at, 60.0 * at, line.text) for at, line in enumerate(film.lines)]
    sentences = clean_sentences(cues).sentences
    return _labelled(
        sentences, [sentence.screen for sentence in sentences], _cornell_labeller(film)
    )


def _cornell_labeller(film: cornell.Film) -> Callable[[int, int], Label]:
    lines = film.lines
    dialogue_of = [at for at, dialogue in enumerate(film.dialogues) for _ in dialogue]
    cast = [{line.speaker for line in dialogue} for dialogue in film.dialogues]

    def label(first: int, second: int) -> Label:
        one_speaker = lines[first].speaker == lines[second].speaker
        if first == second:
            return SAME
        if dialogue_of[first] == dialogue_of[second]:
            return NOT_REPLY if one_speaker else REPLY
        near = lines[second].number - lines[first].number <= NEAR_LINES
        if near and cast[dialogue_of[first]] & cast[dialogue_of[second]]:
            return NOT_REPLY if one_speaker else NOT_SAME
        return BREAK

    return label


def from_dashes(sentences: Sequence[Sentence]) -> Labelled:
    """Within a screen the subtitler has said who speaks. This teaches wording, not layout."""
    labels = [UNKNOWN] + [
        UNKNOWN if after.screen != before.last_screen else REPLY if after.dash else SAME
        for before, after in pairwise(sentences)
    ]
    return Labelled(sentences, np.array(labels) | (not _uses_dashes(sentences)))


def _uses_dashes(sentences: Sequence[Sentence]) -> bool:
    shared = sum(b.dash and b.screen == a.last_screen for a, b in pairwise(sentences))
    return shared >= USES_DASHES * len(sentences)


def _aligned(
    sentences: Sequence[Sentence], script: list[ScriptLine], label: Callable[[int, int], Label]
) -> Labelled:
    matches = match([sentence.text for sentence in sentences], script)
    lines = [found.line if found and found.pure else None for found in matches]
    return _labelled(sentences, _spread(sentences, lines), label)


def _spread(sentences: Sequence[Sentence], lines: list[int | None]) -> list[int | None]:
    """A sentence that the script lacks goes with its neighbour on the screen, but for a dash."""
    if not _uses_dashes(sentences):
        return lines
    together = [at for at, pair in enumerate(pairwise(sentences)) if not starts_turn(*pair)]
    for known, other in [
        *((at, at + 1) for at in together),
        *((at + 1, at) for at in together[::-1]),
    ]:
        if lines[other] is None:
            lines[other] = lines[known]
    return lines


def _labelled(
    sentences: Sequence[Sentence], lines: Sequence[int | None], label: Callable[[int, int], Label]
) -> Labelled:
    labels = [UNKNOWN if a is None or b is None else label(a, b) for a, b in pairwise(lines)]
    return Labelled(sentences, np.array([UNKNOWN, *labels][: len(sentences)]).reshape(-1, 3))


class ScriptFinder:
    """Finds a film's script by shared wording, since titles are missing or spelled otherwise."""

    def __init__(self, scripts: Sequence[Sequence[str]]) -> None:
        hashes = [np.unique(run_hashes(lines)) for lines in scripts]
        owners = np.repeat(np.arange(len(scripts)), [len(runs) for runs in hashes])
        joined = np.concatenate([np.zeros(0, np.uint64), *hashes])
        runs, first, scripts_with = np.unique(joined, return_index=True, return_counts=True)
        self._runs, self._owners = runs[scripts_with == 1], owners[first[scripts_with == 1]]

    def find(self, texts: Sequence[str]) -> int | None:
        runs = np.unique(run_hashes(texts))
        at = np.searchsorted(self._runs, runs)
        inside = at < len(self._runs)
        shared = Counter(self._owners[at[inside][self._runs[at[inside]] == runs[inside]]].tolist())
        return next((at for at, count in shared.most_common(1) if count >= SHARED_RUNS), None)
