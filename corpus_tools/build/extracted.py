"""The folder that `extract` writes and `embed` and `segment` read: a JSON line for each film."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from corpus_tools.build.extraction import Film, Track
from corpus_tools.build.report import SENTENCES, read_report
from corpus_tools.errors import InputError
from corpus_tools.subtitles.records import Sentence

FOLDER = "sentences"


class StoredFilm(NamedTuple):
    shard: str
    offset: int
    checksum: int


def film_line(film: Film) -> bytes:
    files = [{**track._asdict(), "sentences": _objects(track.sentences)} for track in film.tracks]
    record = {"film": film.id, "identified": film.identified, "files": files}
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _objects(sentences: list[Sentence]) -> list[dict[str, Any]]:
    # Spelled out, because `_asdict` takes three times as long.
    return [
        {
            "text": text,
            "start": start,
            "end": end,
            "screen": first,
            "last_screen": last,
            "dash": dash,
        }
        for text, start, end, first, last, dash in sentences
    ]


def stored_films(folder: Path) -> list[StoredFilm]:
    read_report(folder, SENTENCES)
    films = []
    for shard in sorted(folder.absolute().glob(f"{FOLDER}/*.jsonl")):
        with shard.open("rb") as lines:
            films += [
                StoredFilm(str(shard), lines.tell() - len(line), zlib.crc32(line))
                for line in lines
                if line.strip()
            ]
    if not films:
        raise InputError(f"{folder / FOLDER} holds no sentences: run `corpus-tools extract` again")
    return films


def load_film(stored: StoredFilm) -> Film:
    with Path(stored.shard).open("rb") as lines:
        lines.seek(stored.offset)
        line = lines.readline()
    try:
        record = orjson.loads(line.decode("utf-8-sig"))
        tracks = [
            Track(**{**file, "sentences": [Sentence(**fields) for fields in file["sentences"]]})
            for file in record["files"]
        ]
        return Film(record["film"], record["identified"], tracks, [])
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{stored.shard} is damaged: run `corpus-tools extract` again") from None


@dataclass(frozen=True)
class Texts:
    """Each file's sentences, read afresh on every pass."""

    films: list[StoredFilm]
    on_film: Callable[[], None]

    def __iter__(self) -> Iterator[list[str]]:
        for film in self.films:
            yield from ([s.text for s in track.sentences] for track in load_film(film).tracks)
            self.on_film()
