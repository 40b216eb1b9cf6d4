"""A run's state, kept under `training/` in its output folder: what it is, and how far it got."""

import hashlib
import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from corpus_tools.errors import InputError
from corpus_tools.training.options import Options

FORMAT_VERSION = 1
STATE = "training"
RECORD, SETTINGS, CHECKPOINT = "run.json", "settings.json", "checkpoint.pt"
START = "start.safetensors"  # weights taken over from an earlier model
# A resumed run may change these and stay the same run.
ADJUSTABLE = {"epochs", "minutes", "tokens", "card"}


class Record(BaseModel):
    format: int = FORMAT_VERSION
    options: Options
    sources: list[str]
    dialogues: int
    fingerprint: str  # of the contents of every input
    introduction: str | None = None  # of the model card

    def identity(self) -> str:
        described = self.fingerprint + self.options.model_dump_json(exclude=ADJUSTABLE)
        return hashlib.sha256(described.encode()).hexdigest()[:8]


def read_record(state: Path) -> Record:
    try:
        fields = json.loads((state / RECORD).read_bytes())
        if fields["format"] > FORMAT_VERSION:
            raise InputError(f"{state} was written by a newer Subtext; upgrade it")
        return Record.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{state / RECORD} is damaged; delete {state} to start anew") from error


def read_checkpoint(state: Path) -> dict[str, Any]:
    try:
        saved: dict[str, Any] = torch.load(state / CHECKPOINT, "cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{state / CHECKPOINT} is damaged; delete it to start anew") from error
    return saved


def write_checkpoint(state: Path, saved: dict[str, Any]) -> None:
    torch.save(saved, state / "partial")
    (state / "partial").replace(state / CHECKPOINT)


def take_up(state: Path, record: Record, prepare: Callable[[Path], None]) -> Path | None:
    """Make `state` this run's. Another run's state is set aside, and its new place returned.

    Nothing is deleted, so a mistyped option costs nothing: the right command resumes again.
    """
    current = read_record(state).identity() if state.exists() else None
    folder = state if current == record.identity() else state.with_suffix(f".{record.identity()}")
    if not (folder / RECORD).exists():
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder)
    (folder / "partial").write_text(record.model_dump_json(indent=2), encoding="utf-8")
    (folder / "partial").replace(folder / RECORD)
    if folder == state:
        return None
    aside = state.rename(state.with_suffix(f".{current}")) if current else None
    folder.rename(state)
    return aside
