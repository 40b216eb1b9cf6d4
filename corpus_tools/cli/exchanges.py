"""`corpus-tools evaluate exchanges` and `train-turns`: measuring and retraining the miner."""

import json
from pathlib import Path
from typing import Annotated

import typer

from corpus_tools.build.settings import Mining, Segmenter
from corpus_tools.cli.build import Method, MinConfidence, Seconds, TurnModel, Vectors
from corpus_tools.errors import InputError

Scripted = Annotated[
    Path, typer.Argument(help="A folder with scripts/<title>.tsv and subtitles/<title>.<format>.")
]


def exchanges(
    scripted: Scripted,
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Corpus folders or JSONL to score. Without any, the subtitles are mined."
        ),
    ] = None,
    segmenter: Method = None,
    min_confidence: MinConfidence = Mining.min_confidence,
    turn_model: TurnModel = None,
    seconds: Seconds = None,
    embeddings: Vectors = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score how many (turn, next turn) pairs are real exchanges, against scripts."""
    from corpus_tools.mining.evaluation import score_corpus, score_miner

    mining = Mining.chosen(None, segmenter, min_confidence, turn_model, seconds, embeddings)
    if corpus and mining != Mining():
        raise InputError("a corpus is scored as it is: leave out the corpus or the mining options")
    if mining.segmenter == Segmenter.TEXTTILING and not embeddings:
        raise InputError("--segmenter texttiling needs --embeddings, from `corpus-tools embed`")
    scores = score_corpus(scripted, corpus) if corpus else score_miner(scripted, mining)
    if as_json:
        typer.echo(json.dumps(scores))
        return
    for kind, figures in scores.items():
        typer.echo(" ".join([kind, *(f"{name}={value:.3f}" for name, value in figures.items())]))


def train_turns(
    scripted: Scripted,
    out: Annotated[Path, typer.Option(help="The .onnx file to write, for --turn-model.")],
    subtitles: Annotated[
        list[Path] | None, typer.Option(help="More subtitles, whose dashes teach wording.")
    ] = None,
    cornell: Annotated[
        Path | None, typer.Option(help="The Cornell Movie-Dialogs folder, to label those by.")
    ] = None,
    leave_out: Annotated[
        list[Path] | None, typer.Option(help="A scripted folder whose titles must stay unseen.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1)] = 5500,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Train the model that tells who speaks next and where a conversation ends."""
    from corpus_tools.mining import turn_model
    from corpus_tools.mining.training import recipe

    turn_model.check_replaceable(out)
    evidence = recipe.gather(scripted, subtitles or [], cornell, leave_out or [])
    counts = ", ".join(f"{count:,} from {name}" for name, count in evidence.counts().items())
    typer.echo(f"Labelled boundaries: {counts}")
    recipe.train(evidence, out, steps, seed)
    typer.echo(f"Wrote {out}")
