"""The work that a process or a cluster worker does: a few films in, one block of bytes out.

A block is a line of JSON that sums up each film, followed by the films' records.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from corpus_tools.build.extracted import StoredFilm, film_line, load_film
from corpus_tools.build.extraction import Film, Track, extract_film
from corpus_tools.build.segmenting import segment
from corpus_tools.build.settings import Mining, Reading
from corpus_tools.build.summary import Summary
from corpus_tools.build.uploads import Candidates
from corpus_tools.mining.dialogues import Dialogue
from corpus_tools.mining.fingerprint import fingerprint

Job = Candidates | StoredFilm


def process_batch(jobs: Sequence[Job], reading: Reading, mining: Mining | None) -> bytes:
    """Without `mining`, the records are sentences."""
    summaries, records = zip(*(process_film(job, reading, mining) for job in jobs), strict=True)
    return b"".join([orjson.dumps(summaries, default=tuple), b"\n", *records])


def process_film(job: Job, reading: Reading, mining: Mining | None) -> tuple[Summary, bytes]:
    film = load_film(job) if isinstance(job, StoredFilm) else extract_film(job, reading)
    mined = [(t, d) for t in film.tracks for d in segment(t, mining)] if mining else []
    if mining:
        records = b"".join([_record(film, track, dialogue) for track, dialogue in mined])
    else:
        records = film_line(film) if film.tracks else b""
    texts = [sentence.text for track in film.tracks for sentence in track.sentences]
    summary = Summary(
        film=film.id,
        identified=film.identified,
        sources=[track.source for track in film.tracks],
        other_languages=[track.source for track in film.tracks if not track.english],
        drops=film.drops,
        fingerprint=fingerprint(texts),
        sentences=len(texts),
        dialogue_lengths=list(Counter(len(dialogue) for _, dialogue in mined).items()),
        turn_lengths=list(Counter([t.text.count(" ") + 1 for _, d in mined for t in d]).items()),
        size=len(records),
    )
    return summary, records


def _record(film: Film, track: Track, dialogue: Dialogue) -> bytes:
    record: dict[str, Any] = {"source": track.source, "film": film.id}
    if track.year:
        record["year"] = track.year
    if track.genre:
        record["genre"] = track.genre
    if dialogue[0].confidence is None:
        record["turns"] = [{"text": t.text, "start": t.start, "end": t.end} for t in dialogue]
    else:
        record["confidence"] = min([turn.confidence or 0.0 for turn in dialogue])
        record["turns"] = [
            {"text": text, "start": start, "end": end, "confidence": confidence}
            for text, start, end, confidence in dialogue
        ]
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def read_summaries(blocks: Sequence[Path]) -> Iterator[Summary]:
    for block in blocks:
        with block.open("rb") as file:
            yield from (Summary(**fields) for fields in orjson.loads(file.readline()))


def read_films(blocks: Sequence[Path]) -> Iterator[tuple[Summary, bytes]]:
    for block in blocks:
        with block.open("rb") as file:
            for fields in orjson.loads(file.readline()):
                yield Summary(**fields), file.read(fields["size"])
