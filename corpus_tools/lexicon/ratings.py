"""Reads word ratings: Warriner's CSV, NRC-VAD's TSV, or a table that Subtext wrote."""

import csv
from pathlib import Path

from corpus_tools.errors import InputError
from subtext_models.lexicon import HEADER, Entry, headword
from subtext_models.text import read_text

COLUMNS = HEADER.split("\t")
OTHER_NAMES = {
    "term": "word",
    "v.mean.sum": "valence",
    "a.mean.sum": "arousal",
    "d.mean.sum": "dominance",
}
# NRC-VAD version 1, NRC-VAD version 2, and Warriner's, which is ours.
SCALES = [(0.0, 1.0), (-1.0, 1.0), (1.0, 9.0)]

Row = tuple[int, list[str]]  # line number, cells


def read_ratings(path: Path) -> list[Entry]:
    """One entry a word, on the scale from 1 to 9."""
    rows = _rows(path)
    names = [cell.lower() for _, cells in rows[:1] for cell in cells]
    names = [OTHER_NAMES.get(name, name) for name in names]
    if "word" in names and "valence" in names:
        rows = rows[1:]
    else:
        names = COLUMNS
    if not rows:
        raise InputError(f"{path} holds no ratings")
    entries = _on_nine_points([_entry(path, row, names) for row in rows], path)
    # "AIDS" and "aids" share a headword; the one written in lower case comes last, and wins.
    entries.sort(key=lambda entry: entry.word.islower())
    unique = {headword(entry.word): entry for entry in entries}
    return [entry._replace(word=word) for word, entry in unique.items()]


def _rows(path: Path) -> list[Row]:
    lines = read_text(path).splitlines()
    first = next((line for line in lines if line.strip()), "")
    reader = csv.reader(lines, delimiter=max("\t,;", key=first.count))
    try:
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    return [(number, cells) for number, cells in rows if any(cells)]


def _entry(path: Path, row: Row, names: list[str]) -> Entry:
    number, cells = row
    fields = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
    try:
        valence, arousal, dominance = (
            float(fields[name].replace(",", ".")) for name in COLUMNS[1:4]
        )
        return Entry(
            fields["word"], (valence, arousal, dominance), fields.get("origin", "rated").lower()
        )
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}, line {number}: expected a word with its valence, arousal and dominance"
        ) from error


def _on_nine_points(entries: list[Entry], path: Path) -> list[Entry]:
    for low, high in SCALES:
        if all(low <= value <= high for entry in entries for value in entry.vad):
            return [_rescaled(entry, low, high) for entry in entries]
    raise InputError(f"{path}: ratings must all lie within 1 to 9, 0 to 1, or -1 to 1")


def _rescaled(entry: Entry, low: float, high: float) -> Entry:
    valence, arousal, dominance = (1 + 8 * (value - low) / (high - low) for value in entry.vad)
    return entry._replace(vad=(valence, arousal, dominance))
