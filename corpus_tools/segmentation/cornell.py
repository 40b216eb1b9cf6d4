"""Reads the Cornell Movie-Dialogs Corpus (Danescu-Niculescu-Mizil and Lee 2011)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpus_tools.errors import InputError
from corpus_tools.lines import read_lines

LINES = "movie_lines.txt"
CONVERSATIONS = "movie_conversations.txt"
TITLES = "movie_titles_metadata.txt"
_SEPARATOR = "+++$+++"
_EMPHASIS = re.compile(r"</?[ubi]>", re.IGNORECASE)


class Line(NamedTuple):
    number: int  # rises through a film; a gap means that lines of the script are left out
    speaker: str
    text: str


@dataclass(frozen=True)
class Film:
    title: str
    dialogues: list[list[Line]]  # in running order, each between two speakers

    @property
    def lines(self) -> list[Line]:
        return [line for dialogue in self.dialogues for line in dialogue]


def read_cornell(folder: Path) -> list[Film]:
    """The films that have conversations. Those that the corpus splits mid-flow are rejoined."""
    lines = {
        key: Line(_number(key, LINES), speaker, _EMPHASIS.sub("", text).strip())
        for key, _, _, speaker, text in _rows(folder / LINES, 5)
    }
    conversations: dict[str, list[list[Line]]] = defaultdict(list)
    for _, _, film, listed in _rows(folder / CONVERSATIONS, 4):
        keys = re.findall(r"L\d+", listed)
        if not keys or not all(key in lines for key in keys):
            raise InputError(f"{folder / LINES} lacks the lines of conversation {listed[:60]}")
        conversations[film].append([lines[key] for key in keys])
    films = [
        Film(title, _rejoined(conversations[film]))
        for film, title, _, _ in _rows(folder / TITLES, 4)
        if film in conversations
    ]
    if not films:
        raise InputError(f"{folder} holds no conversations of the films in {TITLES}")
    return sorted(films, key=lambda film: film.dialogues[0][0].number)


def _rows(path: Path, fields: int) -> Iterator[list[str]]:
    if not path.is_file():
        raise InputError(f"{path.parent} is not the Cornell Movie-Dialogs folder: no {path.name}")
    # The official files are ISO-8859-1, and many copies have been saved again as Unicode.
    for number, row in read_lines(path, "latin_1").items():
        values = [value.strip() for value in row.split(_SEPARATOR, fields - 1)]
        if len(values) < fields:
            raise InputError(f"{path}, line {number}: expected fields parted by {_SEPARATOR}")
        yield values


def _number(key: str, file: str) -> int:
    if not re.fullmatch(r"L\d{1,12}", key):
        raise InputError(f"{file}: {key[:60]!r} is not a line id such as L194")
    return int(key[1:])


def _rejoined(conversations: list[list[Line]]) -> list[list[Line]]:
    dialogues: list[list[Line]] = []
    for conversation in sorted(conversations):
        if dialogues and _continues(dialogues[-1], conversation):
            dialogues[-1].extend(conversation)
        else:
            dialogues.append(conversation)
    return dialogues


def _continues(before: list[Line], after: list[Line]) -> bool:
    return before[-1].number + 1 == after[0].number and _speakers(before) == _speakers(after)


def _speakers(lines: list[Line]) -> set[str]:
    return {line.speaker for line in lines}
