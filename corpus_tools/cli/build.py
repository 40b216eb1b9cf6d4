"""`corpus-tools build`, and its stages `extract`, `embed` and `segment`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from corpus_tools.build.settings import Mining, Preset, Reading, Segmenter
from corpus_tools.segmentation.options import Cut, Similarity


def _option(kind: str, text: str, **settings: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=kind, **settings)


Inputs = Annotated[
    list[Path], typer.Argument(help="Zips, folders and files: OPUS XML, SRT, WebVTT, ASS.")
]
Sentences = Annotated[Path, typer.Argument(help="A folder that `extract` wrote.")]
Out = Annotated[Path, typer.Option(help="The folder to write. A killed run resumes there.")]
Recipe = Annotated[
    Preset | None,
    typer.Option(help="Fu's recipe: 0.5 to 3 hours, <NUM>, a sentence per turn, TextTiling."),
]
Encoding = Annotated[
    str | None, _option("Reading", "Code page of files that are neither Unicode nor Windows-1252.")
]
OtherLanguages = Annotated[
    bool,
    typer.Option(
        "--other-languages",
        help="Keep files that are not in English, and mine them by timing.",
        rich_help_panel="Reading",
    ),
]
KeepDuplicates = Annotated[
    bool,
    typer.Option(
        "--keep-duplicates", help="Keep every upload of a film.", rich_help_panel="Reading"
    ),
]
Method = Annotated[
    Segmenter | None, _option("Mining", "How dialogues are found.", show_default="learned")
]
MinConfidence = Annotated[
    float, _option("Mining", "Higher gives fewer and surer exchanges.", min=0.0, max=1.0)
]
TurnModel = Annotated[
    Path | None, _option("Mining", "A model that `train-turns` wrote.", resolve_path=True)
]
Seconds = Annotated[
    float | None, _option("Mining", "The limit of the time rule (20) or the gap rule (5).", min=0.0)
]
Vectors = Annotated[
    Path | None,
    _option(
        "Mining", "For TextTiling, from `embed`; else they are trained first.", resolve_path=True
    ),
]
Measure = Annotated[Similarity, _option("Mining", "TextTiling's similarity.")]
Alpha = Annotated[float, _option("Mining", "TextTiling's threshold, in standard deviations.")]
CutRule = Annotated[Cut, _option("Mining", "Where TextTiling cuts a session.")]
Smooth = Annotated[bool, _option("Mining", "Smooth TextTiling's similarities with a Hann window.")]
Count = Annotated[int | None, _option("Running", "Processes.", min=1, show_default="one per core")]
Cluster = Annotated[
    str | None,
    _option("Running", "A Dask scheduler whose workers see the same paths.", metavar="ADDRESS"),
]


def build(
    inputs: Inputs,
    out: Out,
    preset: Recipe = None,
    encoding: Encoding = None,
    other_languages: OtherLanguages = False,
    keep_duplicates: KeepDuplicates = False,
    segmenter: Method = None,
    min_confidence: MinConfidence = Mining.min_confidence,
    turn_model: TurnModel = None,
    seconds: Seconds = None,
    embeddings: Vectors = None,
    similarity: Measure = Mining.similarity,
    alpha: Alpha = Mining.alpha,
    cut: CutRule = Mining.cut,
    smooth: Smooth = Mining.smooth,
    workers: Count = None,
    cluster: Cluster = None,
) -> None:
    """Mine a corpus of dialogues from subtitles."""
    from corpus_tools.build import stages
    from corpus_tools.build.workers import Workers

    reading = Reading(encoding, other_languages, keep_duplicates, preset)
    tiling = embeddings, similarity, alpha, cut, smooth
    mining = Mining.chosen(preset, segmenter, min_confidence, turn_model, seconds, *tiling)
    _sum_up(stages.build(inputs, out, reading, mining, Workers(workers, cluster)), out)


def extract(
    inputs: Inputs,
    out: Out,
    preset: Recipe = None,
    encoding: Encoding = None,
    other_languages: OtherLanguages = False,
    keep_duplicates: KeepDuplicates = False,
    workers: Count = None,
    cluster: Cluster = None,
) -> None:
    """Read subtitles into clean, timed sentences: the first stage of `build`."""
    from corpus_tools.build import stages
    from corpus_tools.build.workers import Workers

    reading = Reading(encoding, other_languages, keep_duplicates, preset)
    _sum_up(stages.extract(inputs, out, reading, Workers(workers, cluster)), out)


def embed(
    sentences: Sentences,
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    variant: Annotated[int, typer.Option(help="Which of Fu's six.", min=1, max=6)] = 6,
) -> None:
    """Train word2vec on extracted sentences, for TextTiling."""
    from corpus_tools.build import stages

    typer.echo(f"{len(stages.embed(sentences, out, variant).words):,} word vectors in {out}")


def segment(
    sentences: Sentences,
    out: Out,
    segmenter: Method = None,
    min_confidence: MinConfidence = Mining.min_confidence,
    turn_model: TurnModel = None,
    seconds: Seconds = None,
    embeddings: Vectors = None,
    similarity: Measure = Mining.similarity,
    alpha: Alpha = Mining.alpha,
    cut: CutRule = Mining.cut,
    smooth: Smooth = Mining.smooth,
    workers: Count = None,
    cluster: Cluster = None,
) -> None:
    """Mine dialogues from extracted sentences: the last stage of `build`."""
    from corpus_tools.build import stages
    from corpus_tools.build.report import SENTENCES, read_report
    from corpus_tools.build.workers import Workers

    preset = read_report(sentences, SENTENCES)["settings"]["preset"]
    tiling = embeddings, similarity, alpha, cut, smooth
    mining = Mining.chosen(preset, segmenter, min_confidence, turn_model, seconds, *tiling)
    _sum_up(stages.segment(sentences, out, mining, Workers(workers, cluster)), out)


def _sum_up(report: dict[str, Any], out: Path) -> None:
    counts = [
        f"{report[name]:,} {name}" for name in ("films", "sentences", "dialogues") if name in report
    ]
    typer.echo(f"{', '.join(counts)} in {out}")
    if dropped := report["files"]["dropped"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        typer.echo(f"Files left out: {reasons}. {out / 'report.json'} names them.")
