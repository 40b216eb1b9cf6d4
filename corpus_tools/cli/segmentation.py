"""`corpus-tools boundaries` and `evaluate segmentation`: where dialogues end, from text alone."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corpus_tools.errors import InputError
from corpus_tools.segmentation.options import Cut, Protocol, Similarity, Style

if TYPE_CHECKING:
    from collections.abc import Sequence

    from corpus_tools.segmentation.embeddings import Embeddings

app = typer.Typer(help="Find where dialogues end in text without timestamps.", no_args_is_help=True)

Corpus = Annotated[
    Path,
    typer.Argument(
        help="The Cornell Movie-Dialogs folder, a JSON file of DialSeg711 or TIAGE, "
        "or a folder with scripts/ and subtitles/."
    ),
]
EmbeddingsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="From `embed`. Without it, they are trained on the corpus."),
]
ModelFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="From `boundaries train`, in place of the shipped model."),
]
Variant = Annotated[int, typer.Option(min=1, max=6, help="Fu's variant, for embeddings to train.")]
SimilarityOption = Annotated[Similarity, typer.Option(help="How TextTiling compares two turns.")]
Alpha = Annotated[float, typer.Option(min=-10, max=10, help="Higher asks for deeper dips.")]
CutOption = Annotated[Cut, typer.Option(help="Where TextTiling cuts a session.")]
Smooth = Annotated[bool, typer.Option(help="Smooth the similarities with a Hann window.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]


def segmentation(
    corpus: Corpus,
    protocol: Annotated[
        Protocol, typer.Option(help="Legacy only reproduces Fu.")
    ] = Protocol.STRICT,
    embeddings: EmbeddingsFile = None,
    variant: Variant = 6,
    similarity: SimilarityOption = Similarity.MAX,
    alpha: Alpha = 0.5,
    cut: CutOption = Cut.COMBINED,
    smooth: Smooth = False,
    model: ModelFile = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score TextTiling, the learned segmenter and the baselines against known boundaries."""
    from corpus_tools.segmentation.evaluation import evaluate, load_benchmark
    from corpus_tools.segmentation.learned.segmenter import SegmenterModel
    from corpus_tools.segmentation.texttiling import TextTiling

    benchmark = load_benchmark(corpus, protocol, SegmenterModel.load(model))
    if protocol is not Protocol.LEGACY and not benchmark.model:
        _note("The learned segmenter is left out, because it learnt from these titles.")
    vectors = _embeddings(embeddings, benchmark.unlabelled, variant, seed)
    results = evaluate(
        benchmark, protocol, TextTiling(vectors, similarity, alpha, cut, smooth), seed
    )
    typer.echo(json.dumps(results) if as_json else _table(results))


@app.command()
def split(
    file: Annotated[Path, typer.Argument(help="Dialogue records in JSONL, or one turn a line.")],
    style: Annotated[Style, typer.Option(help="What counts as one dialogue.")] = Style.CONVERSATION,
    model: ModelFile = None,
) -> None:
    """Cut runs of turns into dialogues with the learned segmenter, and print them as JSONL."""
    from corpus_tools.segmentation.learned.segmenter import LearnedSegmenter, SegmenterModel
    from corpus_tools.segmentation.splitting import read_records, split_record

    segmenter = LearnedSegmenter(SegmenterModel.load(model), style)
    for record in read_records(file):
        for part in split_record(record, segmenter):
            typer.echo(json.dumps(part))


@app.command()
def plot(
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .png, .svg or .pdf file.")],
    document: Annotated[str, typer.Option(help="A title, or a number counted from 0.")] = "0",
    start: Annotated[int, typer.Option(min=0, help="The first turn shown.")] = 0,
    turns: Annotated[int, typer.Option(min=2, max=200, help="How many are shown.")] = 30,
    embeddings: EmbeddingsFile = None,
    variant: Variant = 6,
    similarity: SimilarityOption = Similarity.MAX,
    alpha: Alpha = 0.5,
    cut: CutOption = Cut.COMBINED,
    smooth: Smooth = False,
) -> None:
    """Draw a passage's TextTiling depth scores, with the true and the predicted cuts."""
    from corpus_tools.segmentation.evaluation import read_documents
    from corpus_tools.segmentation.plot import check_picture_path, find_passage, plot_depths
    from corpus_tools.segmentation.texttiling import TextTiling

    check_picture_path(out)
    documents = read_documents(corpus)
    chosen, shown = find_passage(documents, document, start, turns)
    vectors = _embeddings(embeddings, [one.texts for one in documents], variant, seed=0)
    plot_depths(chosen, TextTiling(vectors, similarity, alpha, cut, smooth), shown, out)
    typer.echo(f"Wrote {out}")


@app.command()
def train(
    cornell: Annotated[Path, typer.Argument(help="The Cornell Movie-Dialogs folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the model.")],
    scenes: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder with scripts/, for the scene style."),
    ] = None,
    leave_out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder with scripts/ of titles to avoid.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1)] = 7,
    seed: Seed = 0,
) -> None:
    """Train the learned segmenter. The films that `evaluate segmentation` scores are held out."""
    from corpus_tools.segmentation.cornell import read_cornell
    from corpus_tools.segmentation.documents import split_films, title_key, whole_film
    from corpus_tools.segmentation.learned.segmenter import SEGMENTER_FILE
    from corpus_tools.segmentation.learned.training import train_segmenter
    from corpus_tools.segmentation.scenes import read_script_scenes

    SEGMENTER_FILE.check_writable(out)
    others, held_out = split_films(read_cornell(cornell))
    avoided = {title_key(film.title) for film in held_out}
    avoided |= {
        title_key(script.title) for script in (read_script_scenes(leave_out) if leave_out else [])
    }
    films, scripts = (
        [document for document in documents if title_key(document.title) not in avoided]
        for documents in (
            list(map(whole_film, others)),
            read_script_scenes(scenes) if scenes else [],
        )
    )
    if not films:
        raise InputError(f"no film of {cornell} is left to learn from")
    train_segmenter(films, scripts, epochs=epochs, seed=seed, report=_note).save(out)
    typer.echo(f"Wrote {out}, from {len(films)} films and {len(scripts)} scripts")


def _embeddings(
    path: Path | None, texts: "Sequence[Sequence[str]]", variant: int, seed: int
) -> "Embeddings":
    from corpus_tools.segmentation.embeddings import Embeddings, train_embeddings

    if path:
        return Embeddings.load(path)
    _note(f"Training embeddings on {sum(map(len, texts)):,} turns; --embeddings skips this.")
    return train_embeddings(texts, variant, seed=seed)


def _table(results: dict[str, dict[str, float]]) -> str:
    rows = [("method", list(results["texttiling"]))]
    for name, scores in results.items():
        rows.append(
            (name, [f"{x:.3f}" if isinstance(x, float) else str(x) for x in scores.values()])
        )
    return "\n".join(f"{name:22}" + "".join(f"{c:>12}" for c in cells) for name, cells in rows)


def _note(text: str) -> None:
    typer.echo(text, err=True)
