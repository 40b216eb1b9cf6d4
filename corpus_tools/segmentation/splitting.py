"""Cuts a user's own runs of turns into dialogue records."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from corpus_tools.errors import InputError
from corpus_tools.segmentation.learned.segmenter import LearnedSegmenter
from subtext_models.text import read_text

Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    """JSONL records as they are, or all the lines of a text file as one record."""
    # Not splitlines(): JSON may hold a raw U+2028.
    numbered = enumerate(re.split(r"\r\n?|\n", read_text(path)), start=1)
    lines = {number: line.strip() for number, line in numbered if line.strip()}
    if not lines:
        raise InputError(f"{path} holds no turns")
    if path.suffix.lower() in (".jsonl", ".json") or next(iter(lines.values())).startswith('{"'):
        return [_record(line, f"{path}, line {number}") for number, line in lines.items()]
    return [{"source": path.name, "turns": [{"text": line} for line in lines.values()]}]


def split_record(record: Record, segmenter: LearnedSegmenter) -> Iterator[Record]:
    """Every turn comes out once and in order. Other fields are carried over."""
    turns = record["turns"]
    boundaries = segmenter.boundaries([turn["text"] for turn in turns])
    for start, stop in pairwise([0, *boundaries, len(turns)]):
        yield record | {"turns": turns[start:stop]}


def _record(line: str, place: str) -> Record:
    problem = InputError(f'{place}: expected one {{"turns": [{{"text": "..."}}, ...]}} a line')
    try:
        record: Record = json.loads(line)
        turns = record["turns"]
        if not isinstance(turns, list) or not all(isinstance(turn["text"], str) for turn in turns):
            raise problem
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise problem from error
    return record
