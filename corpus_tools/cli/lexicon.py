"""`corpus-tools lexicon`: show, build and measure affect lexicons."""

import json
from pathlib import Path
from typing import Annotated

import typer

from corpus_tools.errors import InputError

app = typer.Typer(help="Show, build and measure affect lexicons.", no_args_is_help=True)

LexiconFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Warriner's CSV, NRC-VAD's TSV or the output of `show`, to use instead.",
    ),
]


@app.command()
def show(lexicon: LexiconFile = None) -> None:
    """Print the rated words and their synonyms as TSV, on the scale from 1 to 9."""
    from corpus_tools.lexicon import load_lexicon
    from subtext_models.lexicon import HEADER

    rows = [entry.row() for entry in load_lexicon(lexicon).entries() if entry.origin != "inflected"]
    # As bytes, so that emoji survive a console or pipe whose encoding is not UTF-8.
    typer.echo("\n".join([HEADER, *rows]).encode())


@app.command()
def build(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the table.")],
    lexicon: LexiconFile = None,
    wordnet: Annotated[Path, typer.Option(metavar="FOLDER", help="A WordNet 3 database.")] = Path(
        "/usr/share/wordnet"
    ),
) -> None:
    """Extend a lexicon's rated words to their WordNet synonyms and inflected forms."""
    from corpus_tools.lexicon import load_lexicon
    from corpus_tools.lexicon.inflection import with_inflections
    from corpus_tools.lexicon.synonyms import read_synsets, with_synonyms
    from subtext_models.lexicon import Lexicon

    if lexicon and out.exists() and out.samefile(lexicon):
        raise InputError(f"--out would overwrite the ratings in {lexicon}: name another file")
    if out.is_file() and out.stat().st_size and b"\tinflected" not in out.read_bytes():
        raise InputError(f"--out would overwrite {out}, which is no built table: name another file")
    lemmas = with_synonyms(list(load_lexicon(lexicon).entries()), read_synsets(wordnet))
    entries = with_inflections(lemmas)
    Lexicon.from_entries(entries).save(out)
    typer.echo(f"Wrote {len(entries):,} word forms to {out}")


@app.command()
def compare(
    reference: Annotated[Path, typer.Argument(help="Ratings in any format that --lexicon takes.")],
    lexicon: LexiconFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print Pearson's r against reference ratings, for each origin of a word."""
    from corpus_tools.lexicon import load_lexicon
    from corpus_tools.lexicon.agreement import agreement_by_origin
    from corpus_tools.lexicon.ratings import read_ratings

    results = agreement_by_origin(load_lexicon(lexicon).entries(), read_ratings(reference))
    if not results:
        raise InputError(f"{reference} shares no word with the lexicon")
    if as_json:
        typer.echo(json.dumps({origin: result._asdict() for origin, result in results.items()}))
        return
    typer.echo("origin\twords\tvalence\tarousal\tdominance")
    for origin, (words, *correlations) in results.items():
        cells = ["-" if r is None else f"{r:.3f}" for r in correlations]
        typer.echo("\t".join([origin, str(words), *cells]))
