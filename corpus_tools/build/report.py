"""report.json: what went in, what came out, and the version of the folder's format."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from corpus_tools.build.sources import Drop
from corpus_tools.build.summary import Summary
from corpus_tools.errors import InputError

CORPUS, SENTENCES = "subtext-corpus", "subtext-sentences"
VERSION = 1
WRITTEN_BY = {CORPUS: "build", SENTENCES: "extract"}

Report = dict[str, Any]


class Tally:
    def __init__(self, drops: Iterable[Drop]) -> None:
        self.drops = list(drops)
        self.kept = 0
        self._other_languages: list[str] = []
        self._films: dict[str, set[str]] = defaultdict(set)
        self._splits: dict[str, Counter[str]] = defaultdict(Counter)
        self._dialogue_lengths: Counter[int] = Counter()
        self._turn_lengths: Counter[int] = Counter()

    def keep(self, film: Summary, split: str) -> None:
        self.kept += len(film.sources)
        self._other_languages += film.other_languages
        self._films[split].add(film.film)
        self._splits[split].update(
            sentences=film.sentences,
            dialogues=sum(count for _, count in film.dialogue_lengths),
            turns=sum(count for _, count in film.turn_lengths),
        )
        self._dialogue_lengths.update(dict(film.dialogue_lengths))
        self._turn_lengths.update(dict(film.turn_lengths))

    def report(self, kind: str, settings: dict[str, Any]) -> Report:
        totals = sum(self._splits.values(), Counter())
        report = {
            "format": kind,
            "version": VERSION,
            "settings": settings,
            "files": {
                "found": self.kept + len(self.drops),
                "kept": self.kept,
                "dropped": dict(Counter(drop.reason for drop in self.drops).most_common()),
            },
            "films": sum(map(len, self._films.values())),
            "sentences": totals["sentences"],
        }
        if kind == CORPUS:
            report |= {
                "dialogues": totals["dialogues"],
                "turns": totals["turns"],
                "splits": {
                    split: {"films": len(self._films[split]), **counts}
                    for split, counts in sorted(self._splits.items(), key=lambda s: -s[1]["turns"])
                },
                "turns_per_dialogue": dict(sorted(self._dialogue_lengths.items())),
                "words_per_turn": dict(sorted(self._turn_lengths.items())),
            }
        return report | {
            "kept_in_other_languages": self._other_languages,
            "dropped": [drop._asdict() for drop in sorted(self.drops)],
        }


def write_report(report: Report, folder: Path) -> None:
    with (folder / "report.json").open("w", encoding="utf-8", newline="\n") as file:
        json.dump(report, file, indent=1, ensure_ascii=False)
        file.write("\n")


def read_report(folder: Path, kind: str) -> Report:
    foreign = InputError(f"{folder} is not a folder that `corpus-tools {WRITTEN_BY[kind]}` wrote")
    try:
        report: Report = json.loads((folder / "report.json").read_bytes())
        found, newer = report["format"], report["version"] > VERSION
    except (OSError, ValueError, LookupError, TypeError):
        raise foreign from None
    if found != kind:
        raise foreign
    if newer:
        raise InputError(f"{folder} was written by a newer release: upgrade subtext-bot")
    return report
