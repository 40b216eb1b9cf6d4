"""`corpus-tools train` and `export`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from corpus_tools.training.options import Architecture, Backward, Importance, Options, Preset


def _option(panel: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False, **limits)


BUDGET, DATA, AFFECT = "Budget (the first limit reached ends the run)", "Data", "Affect and MMI"
SMALL, TUNING = "Recurrent networks", "Tuning"


def train(
    data: Annotated[list[Path], typer.Argument(help="Built corpora, JSONL files or transcripts.")],
    out: Annotated[Path, typer.Option(help="The model's folder. Run again to resume.")],
    architecture: Annotated[
        Architecture | None,
        typer.Option("--arch", help="transformer (the default) fine-tunes; the rest start anew."),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(help="Start from `default`, a trained folder or a Hugging Face SmolLM2."),
    ] = None,
    preset: Annotated[Preset | None, typer.Option(help="A paper's data and settings.")] = None,
    minutes: Annotated[float | None, _option(BUDGET, "Training time.", min=0.001)] = None,
    epochs: Annotated[int | None, _option(BUDGET, "Passes over the data.", min=1)] = None,
    tokens: Annotated[int | None, _option(BUDGET, "Training tokens.", min=1)] = None,
    speaker: Annotated[str | None, _option(DATA, "Whose lines in a transcript to learn.")] = None,
    background: Annotated[
        list[Path] | None,
        _option(DATA, "Dialogues for a transformer to learn from, not to sound like."),
    ] = None,
    context_turns: Annotated[int | None, _option(DATA, "Turns read before a reply.", min=1)] = None,
    card: Annotated[
        Path | None, _option(DATA, "Markdown that opens the model card.", exists=True)
    ] = None,
    lexicon: Annotated[Path | None, _option(AFFECT, "Warriner's CSV or NRC-VAD's TSV.")] = None,
    affect_embedding: Annotated[
        float | None, _option(AFFECT, "Lambda of the affective embedding; 0 is off.", min=0)
    ] = None,
    importance: Annotated[
        Importance | None,
        _option(AFFECT, "Term importance of the affective attention.", "--affect-attention"),
    ] = None,
    delta: Annotated[
        float | None,
        _option(AFFECT, "Delta of the weighted loss; 0 is off.", "--affect-loss", min=0),
    ] = None,
    backward: Annotated[
        Backward | None,
        _option(AFFECT, "Whether the network for p(S|T) is the forward one or its own."),
    ] = None,
    backward_share: Annotated[
        float | None, _option(AFFECT, "Share of pairs also learnt backwards.", min=0, max=1)
    ] = None,
    cell: Annotated[Literal["gru", "lstm"] | None, _option(SMALL, "Recurrent cell.")] = None,
    layers: Annotated[int | None, _option(SMALL, "Stacked cells.", min=1)] = None,
    hidden: Annotated[int | None, _option(SMALL, "Size of the state.", min=4)] = None,
    embedding: Annotated[int | None, _option(SMALL, "Size of a token's vector.", min=4)] = None,
    dropout: Annotated[float | None, _option(SMALL, "Dropout rate.", min=0, max=0.9)] = None,
    vocabulary_size: Annotated[int | None, _option(SMALL, "Most tokens.", min=300)] = None,
    tokenizer: Annotated[Path | None, _option(SMALL, "Another model's tokenizer.json.")] = None,
    word2vec: Annotated[bool | None, _option(SMALL, "Start the embeddings from word2vec.")] = None,
    rank: Annotated[
        int | None, _option(TUNING, "Rank of a new transformer's update.", min=1)
    ] = None,
    batch: Annotated[
        int | None, _option(TUNING, "Pairs in a step; for a transformer, packed rows.", min=1)
    ] = None,
    learning_rate: Annotated[float | None, _option(TUNING, "Peak rate.", min=0)] = None,
    seed: Annotated[int | None, _option(TUNING, "Random seed.")] = None,
) -> None:
    """Train a reply model and export it. docs/training.md lists the defaults."""
    given = {name: value for name, value in locals().items() if name not in ("data", "out")}
    from corpus_tools.training import run

    run.train(data, out, Options.resolve(**given))


def export(
    model: Annotated[Path, typer.Argument(help="A folder that `train --out` wrote.")],
    out: Annotated[Path, typer.Option(help="Where to write the bundle.")],
    adapter: Annotated[
        bool, typer.Option(help="Keep only a transformer's difference from its base (about 10 MB).")
    ] = False,
) -> None:
    """Write a run's latest checkpoint as a self-contained ONNX bundle."""
    from corpus_tools.training import run

    run.export(model, out, adapter_only=adapter)
    typer.echo(f"Exported. Talk to it with: subtext chat --model {out}", err=True)
