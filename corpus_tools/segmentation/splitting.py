"""Cuts a user's own runs of turns into dialogue records."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from corpus_tools.errors import InputError
from corpus_tools.lines import parse_json, read_lines
from corpus_tools.segmentation.learned.segmenter import LearnedSegmenter

Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    """JSONL records as they are, or all the lines of a text file as one record."""
    lines = read_lines(path)
    if not lines:
        raise InputError(f"{path} holds no turns")
    if path.suffix.lower() in (".jsonl", ".json") or next(iter(lines.values())).startswith('{"'):
        return list(parse_json(path, lines, _checked, 'one {"turns": [{"text": ...}]} a line'))
    return [{"source": path.name, "turns": [{"text": line} for line in lines.values()]}]


def split_record(record: Record, segmenter: LearnedSegmenter) -> Iterator[Record]:
    """Every turn comes out once and in order. Other fields are carried over."""
    turns = record["turns"]
    boundaries = segmenter.boundaries([turn["text"] for turn in turns])
    for start, stop in pairwise([0, *boundaries, len(turns)]):
        yield record | {"turns": turns[start:stop]}


def _checked(record: Record) -> Record:
    turns = record["turns"]
    if not isinstance(turns, list) or not all(isinstance(turn["text"], str) for turn in turns):
        raise TypeError
    return record
