"""Draws a passage's similarities and depths beside its text, with true and predicted cuts."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corpus_tools.errors import InputError
from corpus_tools.segmentation.documents import Document, title_key
from corpus_tools.segmentation.similarity import Floats
from corpus_tools.segmentation.texttiling import (
    SESSION,
    TextTiling,
    depths,
    sessions,
    thresholds,
)

FORMATS = (".png", ".svg", ".pdf")
LABEL_CHARACTERS = 70
TRUE, PREDICTED, SCORE = "#009e73", "#d55e00", "#0072b2"


def check_picture_path(out: Path) -> None:
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out must end in one of {', '.join(FORMATS)}")
    if out.exists():
        raise InputError(f"{out} exists already: name a new file")


def find_passage(
    documents: Sequence[Document], name: str, start: int, turns: int
) -> tuple[Document, range]:
    """By title first, since some titles are numbers."""
    names = {str(number): document for number, document in enumerate(documents)}
    names |= {title_key(document.title): document for document in documents}
    if not (document := names.get(title_key(name))):
        raise InputError(f"{name!r} is neither a title nor a number below {len(documents)}")
    if start >= len(document.texts):
        raise InputError(
            f"--start is past the end: {document.title} has {len(document.texts)} turns"
        )
    return document, range(start, min(start + turns, len(document.texts)))


def plot_depths(document: Document, tiling: TextTiling, shown: range, out: Path) -> None:
    """Turns run down the page. A score compares two turns, so it stands between them."""
    scores = tiling.scores(document.texts)
    starts = np.array([0, *tiling.boundaries(document.texts)])
    figure = Figure(figsize=(12, 1.8 + 0.27 * len(shown)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[1, 2])
    left.plot(scores[shown], np.array(shown) - 0.5, ".-", color=SCORE)
    left.set_xlabel("Similarity to the turn before")
    _draw_sessions(right, scores, starts.tolist(), tiling.alpha, shown)
    right.set_xlabel("Depth within the session")
    for axes in (left, right):
        _draw_cuts(axes, document, starts[1:].tolist())
    labels = [
        f"{shorten(document.texts[at], LABEL_CHARACTERS, placeholder='…')}  {at}" for at in shown
    ]
    left.set_yticks(shown, labels, fontsize=8, parse_math=False)
    left.set_ylim(shown.stop - 0.4, shown.start - 0.7)
    handles, names = right.get_legend_handles_labels()
    legend = dict(zip(names, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower right", ncols=4, frameon=False)
    figure.suptitle(document.title, parse_math=False)
    out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(out, dpi=110)


def _draw_sessions(
    axes: Axes, scores: Floats, starts: list[int], alpha: float, shown: range
) -> None:
    """Each session's depths up to its cut, where the next session opens."""
    depth = depths(sessions(scores, np.array(starts)))
    stops = [*starts[1:], len(scores)]
    for start, stop, row, limit in zip(starts, stops, depth, thresholds(depth, alpha), strict=True):
        if start < shown.stop and stop >= shown.start:
            gaps = (start + np.arange(SESSION) - 0.5)[: stop - start + 1]
            axes.plot(row[: len(gaps)], gaps, ".-", color=SCORE, label="Depth")
            axes.plot([limit] * 2, gaps[[0, -1]], ":", color="dimgrey", label="Threshold")


def _draw_cuts(axes: Axes, document: Document, predicted: list[int]) -> None:
    for at in document.boundaries:
        axes.axhline(at - 0.5, color=TRUE, linewidth=5, alpha=0.35, label="True cut")
    for at in predicted:
        axes.axhline(at - 0.5, color=PREDICTED, linestyle="--", linewidth=1, label="Predicted cut")
