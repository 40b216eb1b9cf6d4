"""Puts the workers' blocks together as shards, in an order that depends on the input alone."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from corpus_tools.build.batches import read_films, read_summaries
from corpus_tools.build.report import Tally
from corpus_tools.build.selection import select
from corpus_tools.build.sources import Drop

SHARD_BYTES = 64 * 2**20


def assemble(
    blocks: Sequence[Path],
    tally: Tally,
    out: Path,
    keep_duplicates: bool,
    folder: str | None = None,
) -> None:
    """Each film goes to the folder of its split, unless `folder` names one for all."""
    verdicts = select(read_summaries(blocks), keep_duplicates)
    written: Counter[str] = Counter()
    for (film, records), (split, duplicate_of) in zip(read_films(blocks), verdicts, strict=True):
        tally.drops += [Drop(*drop) for drop in film.drops]
        if duplicate_of:
            tally.drops += [Drop(source, "duplicate", duplicate_of) for source in film.sources]
        elif film.sources:
            tally.keep(film, split)
            name = folder or split
            _append(out / name / f"{written[name] // SHARD_BYTES:05}.jsonl", records)
            written[name] += len(records)


def _append(shard: Path, records: bytes) -> None:
    if records:
        shard.parent.mkdir(exist_ok=True)
        with shard.open("ab") as file:
            file.write(records)
