"""`corpus-tools evaluate replies`, `pairs` and `tally`, and `corpus-tools tune`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import ValidationError

from corpus_tools.errors import InputError
from subtext_plugins.respond.settings import Decoding, Method

Data = Annotated[Path, typer.Argument(help="A built corpus, a JSONL file or a transcript.")]
Limit = Annotated[int, typer.Option(min=1, help="How many dialogues to sample.")]
Plain = Annotated[bool, typer.Option(help="Search as published, without Subtext's own rules.")]
BeamWidth = Annotated[int | None, typer.Option(help="As in `subtext chat`.")]


def replies(
    data: Data,
    model: Annotated[
        list[str] | None, typer.Option(help="default, classic or a folder. Repeat it to compare.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the replies side by side.")] = None,
    prompts: Annotated[
        bool, typer.Option(help="DATA is only messages, one a line; all are used.")
    ] = False,
    limit: Limit = 100,
    decoding: Annotated[Method | None, typer.Option(help="As in `subtext chat`.")] = None,
    preset: Annotated[Literal["fu2019"] | None, typer.Option(help="As in `subtext chat`.")] = None,
    plain: Plain = False,
    beam_width: BeamWidth = None,
    mood: Annotated[str, typer.Option(help="As in `subtext chat`.")] = "auto",
    seed: Annotated[int, typer.Option(min=0)] = 0,
    mmi_weight: Annotated[float | None, typer.Option(help="As `tune` prints it.")] = None,
    length_reward: Annotated[float | None, typer.Option(help="As `tune` prints it.")] = None,
    antilm_tokens: Annotated[int | None, typer.Option(help="As `tune` prints it.")] = None,
    lexicon: Annotated[Path | None, typer.Option(help="Ratings to count affect words by.")] = None,
    ngram: Annotated[
        Path | None, typer.Option(help="Add an n-gram baseline trained on these dialogues.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure how well models predict true replies, and what they reply themselves."""
    from corpus_tools.dialogues import read_dialogues
    from corpus_tools.evaluation import cases as asked
    from corpus_tools.evaluation.likelihood import measure_likelihood, selection_recall
    from corpus_tools.evaluation.ngram import NgramModel
    from corpus_tools.evaluation.replies import answer, check_output, tracked, write_side_by_side
    from corpus_tools.evaluation.wording import measure_replies
    from corpus_tools.lexicon import load_lexicon
    from subtext_models import catalog
    from subtext_plugins.respond.responder import Responder

    if out:
        check_output(out)
    settings = _decoding(
        decoding=decoding,
        preset=preset,
        plain=plain or None,
        beam_width=beam_width,
        mood=mood,
        seed=seed,
        mmi_weight=mmi_weight,
        length_reward=length_reward,
        antilm_tokens=antilm_tokens,
    )
    dialogues = [] if prompts else asked.sample_dialogues(data, "test", limit)
    cases = asked.read_prompts(data) if prompts else asked.cases_from(dialogues)
    references, ratings = (
        [case.reference for case in cases if case.reference],
        load_lexicon(lexicon),
    )
    texts, measures = {}, {}
    for name in model or ["default"]:
        loaded = catalog.load(name)
        texts[name] = answer(Responder(loaded), cases, settings)
        measures[name] = measure_replies(texts[name], references, ratings)
        if dialogues:
            measures[name] |= measure_likelihood(loaded, tracked(dialogues, "Scoring"))
        if dialogues and loaded.has_prior:
            measures[name] |= selection_recall(loaded, cases)
    if ngram and dialogues:
        baseline = NgramModel(loaded.vocabulary, loaded.end, read_dialogues(ngram))
        measures["n-gram"] = measure_likelihood(baseline, dialogues)
    if out:
        write_side_by_side(out, cases, texts, measures)
    if as_json:
        typer.echo(json.dumps(measures, indent=2))
    else:
        names = dict.fromkeys(name for column in measures.values() for name in column)
        rows = [[name, *(column.get(name) for column in measures.values())] for name in names]
        _print_table(["", *measures], rows)


def pairs(
    replies: Annotated[Path, typer.Argument(help="The replies.jsonl of `evaluate replies`.")],
    out: Annotated[Path, typer.Option(help="A folder for the judges' sheet and its key.")],
    model: Annotated[list[str] | None, typer.Option(help="The two to compare, if more.")] = None,
    seed: int = 0,
) -> None:
    """Write two models' replies as blind, shuffled pairs for judges."""
    from corpus_tools.evaluation import judging

    count = judging.write_pairs(replies, model or [], out, seed)
    typer.echo(f"Give judges {out / judging.SHEET} ({count} pairs), but not {judging.KEY}.")


def tally(
    folder: Annotated[Path, typer.Argument(help="The folder that `evaluate pairs` wrote.")],
    answers: Annotated[list[Path], typer.Argument(help="One file for each judge.")],
) -> None:
    """Count wins, ties and disagreements from the judges' answers."""
    from corpus_tools.evaluation import judging

    typer.echo(json.dumps(judging.tally(folder, answers), indent=2, ensure_ascii=False))


def tune(
    data: Data,
    model: Annotated[str, typer.Option(help="default, classic or a folder.")] = "default",
    decoding: Annotated[Literal["affect", "bidi", "antilm", "fu"], typer.Option()] = "affect",
    plain: Plain = False,
    beam_width: BeamWidth = None,
    limit: Limit = 200,
) -> None:
    """Find MMI's settings with the best BLEU on validation dialogues."""
    from corpus_tools.evaluation import tuning
    from corpus_tools.evaluation.cases import cases_from, sample_dialogues
    from subtext_models import catalog
    from subtext_plugins.respond.responder import Responder

    cases = cases_from(sample_dialogues(data, "valid", limit))
    settings = _decoding(decoding=decoding, plain=plain, beam_width=beam_width, seed=0)
    trials = tuning.tune(Responder(catalog.load(model)), cases, settings)
    shown = len(tuning.Trial._fields) - (decoding != "antilm")
    _print_table(list(tuning.Trial._fields[:shown]), [list(trial[:shown]) for trial in trials])
    typer.echo(f'[plugin.respond]\ndecoding = "{decoding}"\nplain = {json.dumps(plain)}')
    if beam_width:
        typer.echo(f"beam_width = {beam_width}")
    for name, value in list(trials[0]._asdict().items())[2:shown]:
        typer.echo(f"{name} = {value}")


def _decoding(**given: Any) -> Decoding:
    try:
        return Decoding(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        option, cause = str(fault["loc"][0]).replace("_", "-"), fault["msg"]
        raise InputError(f"--{option}: {cause.removeprefix('Value error, ')}") from error


def _print_table(header: list[str], rows: list[list[Any]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None)
    for row in rows:
        table.add_row(*(f"{x:.4g}" if isinstance(x, int | float) else x or "" for x in row))
    Console(markup=False).print(table)
