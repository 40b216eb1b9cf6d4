"""Has models answer the same cases, and keeps their replies side by side."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from jinja2 import Environment, PackageLoader
from rich.console import Console
from rich.progress import track

from corpus_tools.errors import InputError
from corpus_tools.evaluation.cases import Case
from corpus_tools.lines import write_json_lines
from subtext_plugins.respond.responder import Candidate, Responder
from subtext_plugins.respond.settings import Decoding

T = TypeVar("T")
Measures = dict[str, float]
ROWS, PAGE = "replies.jsonl", "replies.html"


def tracked(items: Sequence[T], description: str) -> Iterable[T]:
    return track(items, description, console=Console(stderr=True), transient=True)


def chosen(candidates: Sequence[Candidate]) -> str:
    """The reply that would be sent; empty for silence."""
    return next((candidate.text for candidate in candidates if not candidate.rejected), "")


def answer(responder: Responder, cases: Sequence[Case], decoding: Decoding) -> list[str]:
    responder.check(decoding)
    return [chosen(responder.respond(case.turns, decoding)) for case in tracked(cases, "Replying")]


def check_output(out: Path) -> None:
    """Before the long work. One of the two files without the other is the user's own."""
    if out.is_file() or (out / ROWS).exists() != (out / PAGE).exists():
        raise InputError(f"--out would overwrite a file at {out}; name another folder")


def write_side_by_side(
    out: Path,
    cases: Sequence[Case],
    replies: Mapping[str, Sequence[str]],
    measures: Mapping[str, Measures],
) -> None:
    """`replies.jsonl` for programs and `replies.html` for people."""
    rows = [
        {
            "turns": case.turns,
            "reference": case.reference,
            "replies": {name: texts[index] for name, texts in replies.items()},
        }
        for index, case in enumerate(cases)
    ]
    out.mkdir(parents=True, exist_ok=True)
    write_json_lines(out / ROWS, rows)
    pages = Environment(loader=PackageLoader("corpus_tools.evaluation"), autoescape=True)
    page = pages.get_template("replies.html").render(rows=rows, models=replies, measures=measures)
    (out / PAGE).write_text(page, encoding="utf-8")
