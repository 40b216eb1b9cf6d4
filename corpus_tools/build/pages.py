"""The pages that stand beside the shards: report.html, and the card that `datasets` reads."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from jinja2 import Environment, PackageLoader, select_autoescape

from corpus_tools.build.report import Report
from corpus_tools.build.selection import SPLITS
from subtext_models.lexicon import WORD, default_lexicon

SAMPLED = 4_000  # dialogues behind the affect map
SHOWN = 12
LONGEST_SHOWN = 8  # turns
LONGEST_LABEL = 9  # letters that fit a cell of the map
NAMED = 100  # files for each reason
CELLS = 16  # along each axis of the map, from 1 to 9


class Bar(NamedTuple):
    label: str
    total: int


class Cell(NamedTuple):
    valence: int
    arousal: int
    total: int
    words: list[str]


def write_pages(report: Report, folder: Path) -> None:
    templates = Environment(
        loader=PackageLoader("corpus_tools.build"),
        autoescape=select_autoescape(),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["number"] = "{:,}".format
    templates.tests["shorter"] = lambda word: len(word) <= LONGEST_LABEL
    sample = _sample(sorted(folder.glob("*/*.jsonl")), report["dialogues"])
    named = defaultdict(list)
    for drop in report["dropped"]:
        named[drop["reason"]].append(drop)
    page = templates.get_template("report.html").render(
        report=report,
        named={reason: drops[:NAMED] for reason, drops in named.items()},
        dialogue_bars=_bars(report["turns_per_dialogue"], 2, 16),
        turn_bars=_bars(report["words_per_turn"], 1, 30),
        cells=_affect_cells(sample),
        cells_per_axis=CELLS,
        sampled=len(sample),
        dialogues=sample[:: max(1, len(sample) // SHOWN)][:SHOWN],
    )
    (folder / "report.html").write_text(page, "utf-8", newline="\n")
    splits = [split for split in SPLITS if (folder / split).exists()]
    card = templates.get_template("card.md").render(report=report, splits=splits)
    (folder / "README.md").write_text(card, "utf-8", newline="\n")


def _sample(shards: Sequence[Path], dialogues: int) -> list[dict[str, Any]]:
    """Evenly spaced, so that it is the same on every run."""
    step = -(-dialogues // SAMPLED)
    sample: list[dict[str, Any]] = []
    for shard in shards:
        with shard.open("rb") as lines:
            sample += map(_opening, islice(lines, 0, None, step))
    return sample


def _opening(line: bytes) -> dict[str, Any]:
    dialogue: dict[str, Any] = orjson.loads(line)
    turns = dialogue["turns"]
    return dialogue | {"turns": turns[:LONGEST_SHOWN], "more": max(0, len(turns) - LONGEST_SHOWN)}


def _bars(counts: dict[int, int], first: int, last: int) -> list[Bar]:
    longer = sum(count for length, count in counts.items() if length >= last)
    return [*(Bar(str(n), counts.get(n, 0)) for n in range(first, last)), Bar(f"{last}+", longer)]


def _affect_cells(sample: list[dict[str, Any]]) -> list[Cell]:
    words = Counter(
        word
        for dialogue in sample
        for turn in dialogue["turns"]
        for word in WORD.findall(turn["text"].lower())
    )
    cells: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for word, count in words.items():
        if rating := default_lexicon().rating(word):
            valence, arousal = (
                min(int((value - 1) / 8 * CELLS), CELLS - 1) for value in rating[:2]
            )
            cells[valence, arousal][word] = count
    return [
        Cell(*place, found.total(), [word for word, _ in found.most_common(5)])
        for place, found in sorted(cells.items())
    ]
