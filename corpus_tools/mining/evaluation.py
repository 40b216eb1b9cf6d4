"""Scores a corpus, or the miner itself, on titles whose scripts name speaker and scene."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from corpus_tools.build.extraction import Track, extract_film
from corpus_tools.build.report import CORPUS, read_report
from corpus_tools.build.segmenting import BY_SENTENCE, segment, turn_model
from corpus_tools.build.settings import Mining, Reading, Segmenter
from corpus_tools.build.sources import find_sources
from corpus_tools.build.uploads import Candidates
from corpus_tools.errors import InputError
from corpus_tools.lines import parse_json, read_lines
from corpus_tools.mining.exchanges import figures, tally
from corpus_tools.mining.rules import starts_turn
from corpus_tools.mining.scripts import ScriptLine, match, read_scripts, title_of
from corpus_tools.mining.turn_model import Link
from corpus_tools.subtitles.records import Sentence

Scores = dict[str, dict[str, float]]


class Title(NamedTuple):
    name: str
    track: Track
    script: list[ScriptLine]

    @property
    def sentences(self) -> list[Sentence]:
        return self.track.sentences


def scripted_titles(folder: Path, *, other_languages: bool = False) -> list[Title]:
    """Each `scripts/<title>.tsv` with its `subtitles/<title>.<format>`."""
    scripts = read_scripts(folder)
    sources = {title_of(source.name): source for source in find_sources([folder / "subtitles"])[0]}
    titles, reading = [], Reading(other_languages=other_languages)
    for name, script in scripts.items():
        if name not in sources:
            raise InputError(f"{folder / 'subtitles'} holds no file for the script {name}")
        film = extract_film(Candidates(None, [[sources[name]]]), reading)
        if not film.tracks:
            raise InputError(f"{film.drops[0].source}: {film.drops[0].reason}")
        titles.append(Title(name, film.tracks[0], script))
    return titles


def score_miner(folder: Path, mining: Mining) -> Scores:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for title in scripted_titles(folder):
        dialogues = [[turn.text for turn in turns] for turns in segment(title.track, mining)]
        counts[_kind(title.name)] += tally(dialogues, title.script) + _turn_counts(title, mining)
    return {
        kind: figures(total) | {"turn_accuracy": total["right"] / max(total["boundaries"], 1)}
        for kind, total in counts.items()
    }


def _turn_counts(title: Title, mining: Mining) -> Counter[str]:
    """Lison & Meena's task: does the next sentence start a new turn?"""
    if mining.segmenter == Segmenter.LEARNED:
        changes = (turn_model(mining).links(title.sentences)[1:, Link.SAME] < 0.5).tolist()
    else:
        by_sentence = mining.segmenter in BY_SENTENCE
        changes = [by_sentence or starts_turn(*pair) for pair in pairwise(title.sentences)]
    matches = match([sentence.text for sentence in title.sentences], title.script)
    speakers = [title.script[m.line].speaker if m and m.pure else None for m in matches]
    right = [
        change == (first != second)
        for change, (first, second) in zip(changes, pairwise(speakers), strict=True)
        if first is not None and second is not None
    ]
    return Counter(boundaries=len(right), right=sum(right))


def score_corpus(folder: Path, corpus: Sequence[Path]) -> Scores:
    scripts = read_scripts(folder)
    found: dict[str, list[tuple[float, int, tuple[str, ...]]]] = defaultdict(list)
    for order, (source, start, texts) in enumerate(_dialogues(corpus)):
        if title_of(source) in scripts:
            found[title_of(source)].append((start, order, texts))
    if not found:
        raise InputError(f"the corpus holds no title that has a script in {folder / 'scripts'}")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, script in scripts.items():
        counts[_kind(name)] += tally([texts for _, _, texts in sorted(found[name])], script)
    return {kind: figures(total) for kind, total in counts.items()}


def _dialogues(corpus: Sequence[Path]) -> Iterator[tuple[str, float, tuple[str, ...]]]:
    for path in corpus:
        if (path / "report.json").exists():
            read_report(path, CORPUS)
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            expected = "a dialogue with `source` and `turns`"
            yield from parse_json(file, read_lines(file), _placed, expected)


def _placed(record: Any) -> tuple[str, float, tuple[str, ...]]:
    turns = record["turns"]
    texts = tuple(str(turn["text"]) for turn in turns)
    return str(record["source"]), float(turns[0].get("start") or 0), texts


def _kind(title: str) -> str:
    """`film-vertigo` is scored with the other titles that start with `film-`."""
    return title.partition("-")[0] if "-" in title else "other"
