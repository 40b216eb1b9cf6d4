"""Scripts, which name speaker and scene, and how subtitle text lines up with them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from corpus_tools.errors import InputError
from subtext_models.text import read_text

COLUMNS = ("scene", "speaker", "spoken", "text")
RUN = 3  # fewer words in a row match by chance
FOUND = 0.5  # share of a text's words that the script must hold
PURE = 0.9  # share of those that must be one line's


class ScriptLine(NamedTuple):
    scene: str
    speaker: str
    spoken: bool  # it made it into the subtitles
    text: str


class Match(NamedTuple):
    line: int  # the script line that holds most of the text
    words: int  # how many of the text's words it holds
    pure: bool


def read_scripts(folder: Path) -> dict[str, list[ScriptLine]]:
    """Every `scripts/<title>.tsv` under the folder, by title."""
    paths = sorted(path for path in folder.glob("scripts/*") if path.suffix.lower() == ".tsv")
    if not paths:
        raise InputError(f"{folder} holds no scripts/<title>.tsv")
    return {title_of(path.name): _read_script(path) for path in paths}


def title_of(source: str) -> str:
    name = re.split(r"[/\\]", source)[-1]
    return re.sub(r"\.\w+(\.gz)?$", "", name, flags=re.IGNORECASE)


def _read_script(path: Path) -> list[ScriptLine]:
    try:
        table = csv.reader(io.StringIO(read_text(path), None), delimiter="\t")
        rows = [[cell.strip() for cell in row] for row in table if "".join(row).strip()]
        order = [[name.lower() for name in rows[0]].index(column) for column in COLUMNS]
        cells = [[row[column] for column in order] for row in rows[1:]]
        return [
            ScriptLine(scene, speaker, {"0": False, "1": True}[spoken], text)
            for scene, speaker, spoken, text in cells
        ]
    except (ValueError, LookupError, csv.Error):
        raise InputError(
            f"{path} needs the tab-separated columns scene, speaker, spoken (0 or 1) and text"
        ) from None


def words(text: str) -> list[str]:
    """Letters only, so that `do n't`, `don' t` and `dont` are one word."""
    return re.findall("[a-z]+", re.sub(r" *['’] *", "", text.lower()))


def match(texts: Sequence[str], script: Sequence[ScriptLine]) -> list[Match | None]:
    """Where each text stands in the script, or None. Both are in running order."""
    text_runs, text_owners = _runs(texts)
    line_runs, line_owners = _runs([line.text for line in script])
    # Runs of words are far rarer than words, which spares difflib nearly all of its work.
    blocks = SequenceMatcher(None, text_runs, line_runs, autojunk=False).get_matching_blocks()
    partners: dict[int, int] = {}
    for ours, theirs, size in sorted(blocks[:-1], key=lambda block: block.size):
        partners.update({ours + step: theirs + step for step in range(size + RUN - 1)})
    held: list[Counter[int]] = [Counter() for _ in texts]
    for ours, theirs in sorted(partners.items()):
        held[text_owners[ours]][line_owners[theirs]] += 1
    lengths = Counter(text_owners)
    return [_best(lines, lengths[at]) for at, lines in enumerate(held)]


def _runs(texts: Sequence[str]) -> tuple[list[tuple[str, ...]], list[int]]:
    """Every run of words, and which text each word belongs to."""
    split = [words(text) for text in texts]
    stream = [word for text in split for word in text]
    runs = list(zip(*(stream[offset:] for offset in range(RUN)), strict=False))
    return runs, [at for at, text in enumerate(split) for _ in text]


def _best(lines: Counter[int], length: int) -> Match | None:
    if not lines or lines.total() < FOUND * length:
        return None
    line, count = lines.most_common(1)[0]
    return Match(line, count, count >= PURE * lines.total())


def answers(script: Sequence[ScriptLine], first: int, second: int) -> bool:
    """Whether the second line is someone else's, in the same scene, with nothing said between."""
    return (
        script[first].speaker != script[second].speaker
        and script[first].scene == script[second].scene
        and not any(line.spoken for line in script[first + 1 : second])
    )
