"""Runs training into a folder: the finished bundle at the top, the run's state below it."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from rich.console import Console

from corpus_tools.errors import InputError
from corpus_tools.training.card import write_card
from corpus_tools.training.data import gather
from corpus_tools.training.display import describe, showing
from corpus_tools.training.family import Family
from corpus_tools.training.loop import Progress, Trainer
from corpus_tools.training.options import Options
from corpus_tools.training.recurrent import RecurrentFamily
from corpus_tools.training.state import (
    CHECKPOINT,
    STATE,
    Record,
    read_checkpoint,
    read_record,
    take_up,
)
from corpus_tools.training.team import assemble_team
from corpus_tools.training.transformer import TransformerFamily
from subtext_models.bundle import MANIFEST, SCRATCH
from subtext_models.text import read_text

STATE_ASIDE = re.compile(rf"{STATE}\.[0-9a-f]{{8}}")


def train(paths: Sequence[Path], out: Path, options: Options) -> Progress:
    _check_ours(out)
    state, kind = out / STATE, _family(options)
    if (out / MANIFEST).exists() and not state.exists():
        raise InputError(f"{out} holds an exported model, which this would replace; name another")
    data = gather(paths, options, kind.is_learnable)
    record = Record(
        options=options,
        sources=[path.name for path in (*paths, *options.background)],
        dialogues=len(data.train) + len(data.background),
        fingerprint=data.fingerprint(options.input_files()),
        introduction=read_text(options.card) if options.card else None,
    )
    with assemble_team() as team:
        console = Console(stderr=True, quiet=not team.leads, soft_wrap=True, markup=False)
        console.print(data.describe(kind.is_learnable))
        if team.leads and (
            aside := take_up(state, record, lambda f: kind.prepare(f, options, data))
        ):
            console.print(f"The data or options changed; the earlier run is kept in {aside}.")
        team.wait()
        torch.manual_seed(options.seed)
        family = kind(state, options)
        trainer = Trainer(family, options, data, team)
        if (state / CHECKPOINT).exists():
            trainer.restore(state)
            console.print(f"Resuming after {trainer.progress.tokens:,} tokens.")
        else:
            family.initialise(data)
        with showing(console) as show:
            progress = trainer.train(state, show)
        console.print(describe(progress))
        if team.leads:
            family.network.cpu()
            family.export(out, write_card(record, progress))
            console.print(f"Exported. Talk to it with: subtext chat --model {out}")
    return progress


def export(run: Path, out: Path, *, adapter_only: bool = False) -> None:
    """Write a bundle from a run's latest checkpoint, whether or not the run is finished."""
    if not (run / STATE / CHECKPOINT).exists():
        raise InputError(f"{run} holds no checkpoint; name a folder that `train --out` wrote")
    _check_ours(out)
    record, saved = read_record(run / STATE), read_checkpoint(run / STATE)
    if not saved["progress"]["tokens"]:
        raise InputError(f"{run} was stopped before it saved any training; run `train` again")
    family = _family(record.options)(run / STATE, record.options)
    family.network.load_state_dict(saved["network"])
    card = write_card(record, Progress(**saved["progress"]))
    if not adapter_only:
        family.export(out, card)
    elif isinstance(family, TransformerFamily):
        family.export_adapter(out, card)
    else:
        raise InputError("only a transformer has an adapter; drop --adapter")


def _family(options: Options) -> type[Family]:
    return TransformerFamily if options.architecture == "transformer" else RecurrentFamily


def _check_ours(out: Path) -> None:
    names = [path.name for path in out.iterdir()] if out.is_dir() else []
    marked = (
        MANIFEST in names or any(out.glob(f"{STATE}*/run.json")) or any(out.glob(f"{SCRATCH}*"))
    )
    if out.is_file() or not (marked or all(map(STATE_ASIDE.fullmatch, names))):
        raise InputError(f"{out} holds other files; give --out a new or empty folder")
