"""Reads DialSeg711 and TIAGE: JSON lists of dialogues with the lengths of their topics."""

from itertools import accumulate
from pathlib import Path

from pydantic import BaseModel, PositiveInt, TypeAdapter, ValidationError

from corpus_tools.errors import InputError
from corpus_tools.segmentation.documents import Document
from subtext_models.text import read_text


class _Record(BaseModel):
    utterances: list[str]
    segments: list[PositiveInt]
    set: str = "test"


def read_topics(path: Path) -> list[Document]:
    """The dialogues of the test set, or all of them where the file marks none."""
    try:
        records = TypeAdapter(list[_Record]).validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(
            f'{path}: expected a JSON list of {{"utterances": [...], "segments": [lengths]}}'
        ) from error
    for number, record in enumerate(records, start=1):
        if sum(record.segments) != len(record.utterances):
            raise InputError(f"{path}, dialogue {number}: segments do not add up to its utterances")
    return [
        Document(path.name, record.utterances, list(accumulate(record.segments[:-1])))
        for record in [record for record in records if record.set == "test"] or records
    ]
