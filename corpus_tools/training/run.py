"""A run's folder: the finished bundle at the top, and under `training/` all that resuming needs."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import BaseModel
from rich.console import Console

from corpus_tools.errors import InputError
from corpus_tools.training.card import write_card
from corpus_tools.training.checkpoint import CHECKPOINT, STATE
from corpus_tools.training.data import Data, gather
from corpus_tools.training.display import describe, showing
from corpus_tools.training.family import Family
from corpus_tools.training.loop import Progress, Trainer
from corpus_tools.training.options import Options
from corpus_tools.training.recurrent import RecurrentFamily
from corpus_tools.training.team import assemble_team
from corpus_tools.training.transformer import TransformerFamily
from subtext_models.bundle import MANIFEST

FORMAT_VERSION = 1
RECORD = "run.json"
# A resumed run may change these and stay the same run.
ADJUSTABLE = {"epochs", "minutes", "tokens", "card"}


class Record(BaseModel):
    format: int = FORMAT_VERSION
    options: Options
    sources: list[str]
    dialogues: int
    fingerprint: str

    def identity(self) -> tuple[object, ...]:
        return self.fingerprint, self.options.model_dump(exclude=ADJUSTABLE)


def train(paths: Sequence[Path], out: Path, options: Options) -> Progress:
    _check_ours(out)
    data, state = gather(paths, options), out / STATE
    record = Record(
        options=options,
        sources=[path.name for path in (*paths, *options.background)],
        dialogues=len(data.train) + len(data.background),
        fingerprint=data.fingerprint(),
    )
    with assemble_team() as team:
        console = Console(stderr=True, quiet=not team.leads, soft_wrap=True, markup=False)
        if team.leads:
            _prepare(state, record, data, console)
        team.wait()
        torch.manual_seed(options.seed)
        family = _family(options)(state, options)
        trainer = Trainer(family, options, data, team)
        if (state / CHECKPOINT).exists():
            trainer.restore(state / CHECKPOINT)
            console.print(f"Resuming at {min(trainer.progress.done, 1):.0%}.")
        else:
            family.initialise(data)
        with showing(console) as show:
            progress = trainer.train(state / CHECKPOINT, show)
        console.print(describe(progress))
        if team.leads:
            family.network.cpu()
            family.export(out, write_card(options, record.sources, record.dialogues, progress))
            console.print(f"Exported. Talk to it with: subtext chat --model {out}")
    return progress


def export(run: Path, out: Path, *, adapter_only: bool = False) -> None:
    """Write a bundle from a run's latest checkpoint, whether or not the run is finished."""
    if not (run / STATE / CHECKPOINT).exists():
        raise InputError(f"{run} holds no checkpoint; name a folder that `train --out` wrote")
    _check_ours(out)
    record = _read_record(run / STATE)
    family = _family(record.options)(run / STATE, record.options)
    saved = torch.load(run / STATE / CHECKPOINT, "cpu", weights_only=True)
    family.network.load_state_dict(saved["network"])
    progress = Progress(**saved["progress"])
    card = write_card(record.options, record.sources, record.dialogues, progress)
    if not adapter_only:
        family.export(out, card)
    elif isinstance(family, TransformerFamily):
        family.export_adapter(out, card)
    else:
        raise InputError("only a transformer has an adapter; drop --adapter")


def _family(options: Options) -> type[Family]:
    return TransformerFamily if options.architecture == "transformer" else RecurrentFamily


def _check_ours(out: Path) -> None:
    ours = any((out / name).exists() for name in (MANIFEST, f"{STATE}/{RECORD}", f".{STATE}"))
    if out.is_file() or (out.is_dir() and any(out.iterdir()) and not ours):
        raise InputError(f"{out} holds other files; give --out a new or empty folder")


def _read_record(state: Path) -> Record:
    record = Record.model_validate_json((state / RECORD).read_bytes())
    if record.format > FORMAT_VERSION:
        raise InputError(f"{state} was written by a newer Subtext; upgrade it")
    return record


def _prepare(state: Path, record: Record, data: Data, console: Console) -> None:
    """Keep the state if this is the same run again; otherwise set it aside and start anew."""
    if not state.exists() or _read_record(state).identity() != record.identity():
        fresh, previous = state.with_name(f".{STATE}"), state.with_suffix(".previous")
        fresh.mkdir(parents=True, exist_ok=True)
        _family(record.options).prepare(fresh, record.options, data)
        (fresh / RECORD).write_text(record.model_dump_json(indent=2), encoding="utf-8")
        if state.exists():
            console.print(f"The data or options changed; the old checkpoint moves to {previous}.")
            shutil.rmtree(previous, ignore_errors=True)
            state.rename(previous)
        fresh.rename(state)
    else:
        (state / RECORD).write_text(record.model_dump_json(indent=2), encoding="utf-8")
