"""Scenes as documents, from a folder with scripts/<title>.tsv and subtitles/<title>.<ext>."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter, itemgetter
from pathlib import Path

from corpus_tools.mining.dialogues import turn_of
from corpus_tools.mining.evaluation import scripted_titles
from corpus_tools.mining.scripts import ScriptLine, match, read_scripts
from corpus_tools.segmentation.documents import Document
from corpus_tools.subtitles.records import Sentence


def read_script_scenes(folder: Path) -> list[Document]:
    """The scripts' own text, which has no times."""
    return [_by_scene(title, script) for title, script in read_scripts(folder).items() if script]


def read_subtitle_scenes(folder: Path) -> list[Document]:
    """The subtitles' text and times, with the scripts' turns and scenes."""
    titles = scripted_titles(folder, other_languages=True)
    return [_aligned(title.name, title.sentences, title.script) for title in titles]


def _aligned(title: str, sentences: list[Sentence], script: list[ScriptLine]) -> Document:
    lines, turns = [], []
    for line, group in groupby(_found(sentences, script), key=itemgetter(0)):
        turns.append(turn_of([sentence for _, sentence in group]))
        lines.append(script[line]._replace(text=turns[-1].text))
    return replace(_by_scene(title, lines), timed=turns)


def _found(sentences: list[Sentence], script: list[ScriptLine]) -> Iterator[tuple[int, Sentence]]:
    """Sentences with their script line. The clock stops for the rest, so no silence is invented."""
    matches = match([sentence.text for sentence in sentences], script)
    skipped = clock = 0.0
    for sentence, found in zip(sentences, matches, strict=True):
        if found:
            start, end = sentence.start - skipped, sentence.end - skipped
            yield found.line, sentence._replace(start=start, end=end)
        else:
            skipped += sentence.end - clock
        clock = sentence.end


def _by_scene(title: str, lines: Sequence[ScriptLine]) -> Document:
    scenes = groupby(lines, key=attrgetter("scene"))
    return Document.joining(title, [[line.text for line in scene] for _, scene in scenes])
