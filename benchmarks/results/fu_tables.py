"""Table 1: Fu's embedding and alpha tables on Cornell, under the legacy protocol."""

from functools import cache, partial

from benchmarks.results.experiment import Experiment, figure, markdown_table
from benchmarks.results.segmenters import film_embeddings
from corpus_tools.segmentation.cornell import read_cornell
from corpus_tools.segmentation.documents import Document, short_dialogues
from corpus_tools.segmentation.embeddings import VARIANTS, train_embeddings
from corpus_tools.segmentation.metrics import Scores
from corpus_tools.segmentation.options import Similarity
from corpus_tools.segmentation.protocols import legacy
from corpus_tools.segmentation.texttiling import TextTiling

METRICS = ("accuracy", "hinge", "pk")
COLUMNS = ["Accuracy", "Fu", "Hinge", "Fu", "Pk", "Fu"]
# Each row's name, and the accuracy, hinge loss and Pk that Fu (2019) published for it.
EMBEDDINGS: dict[str, tuple[str, tuple[float, ...]]] = {
    "1": ("1: plain", (0.307, 4.229, 0.268)),
    "2": ("2: virtual sentences", (0.311, 4.209, 0.265)),
    "3": ("3: virtual, no punctuation", (0.305, 4.144, 0.264)),
    "4": ("4: lowercase", (0.316, 4.188, 0.265)),
    "5": ("5: lowercase, virtual", (0.314, 4.200, 0.266)),
    "6": ("**6: lowercase, virtual, no punctuation**", (0.314, 4.105, 0.262)),
    "whole films": ("6, trained on 510 whole films", (0.314, 4.105, 0.262)),
    "smoothed": ("6, smoothed", (0.272, 4.314, 0.274)),
    "one-way": ("6, one-way similarity", ()),
    "sum": ("6, sum pooling", ()),
    "avg": ("6, heuristic-avg", ()),
    "random": ("Random, against TextTiling's reference", (0.100, 6.152, 0.501)),
    "random-own-reference": ("Random, against its own reference", ()),
    "random-similarities": ("The cut rule on random similarities", ()),
    "always-2": ("Always 2", ()),
    "always-4": ("Always 4", ()),
    "always-6": ("Always 6", ()),
}
ALPHAS = {
    0.1: (0.305, 3.723, 0.271),
    0.2: (0.309, 3.804, 0.267),
    0.3: (0.310, 3.918, 0.266),
    0.4: (0.311, 4.013, 0.264),
    0.5: (0.314, 4.105, 0.262),
}


def run(experiment: Experiment) -> str:
    text = cache(lambda: short_dialogues(read_cornell(experiment.data / "cornell")))
    ours: dict[str, Scores] = {}
    for variant in VARIANTS:
        ours |= experiment.step(
            f"table-1-variant-{variant}", partial(lambda v: _measure(text(), v), variant)
        )
    ours["whole films"] = experiment.step(
        "table-1-whole-films",
        lambda: legacy([text()], TextTiling(film_embeddings(experiment)), seed=0)["texttiling"],
    )
    variants = [[name, *_cells(ours[key], fu)] for key, (name, fu) in EMBEDDINGS.items()]
    alphas = [
        [figure(alpha, 1), *_cells(ours[f"alpha {alpha}"], fu)] for alpha, fu in ALPHAS.items()
    ]
    return "\n\n".join(
        [
            markdown_table([f"Variant ({ours['6']['sessions']:,} sessions)", *COLUMNS], variants),
            markdown_table(["Alpha, variant 6", *COLUMNS], alphas),
        ]
    )


def _measure(text: Document, variant: int) -> dict[str, Scores]:
    """Like Fu, this trains the embeddings on the text that it scores."""
    tiling = partial(TextTiling, train_embeddings([text.texts], variant))
    scores = legacy([text], tiling(), seed=0)
    scores[str(variant)] = scores.pop("texttiling")
    if variant != 6:
        return {str(variant): scores[str(variant)]}
    others = {
        "smoothed": tiling(smooth=True),
        **{kind.value: tiling(similarity=kind) for kind in Similarity if kind != Similarity.MAX},
        **{f"alpha {alpha}": tiling(alpha=alpha) for alpha in ALPHAS},
    }
    return scores | {
        name: legacy([text], one, seed=0)["texttiling"] for name, one in others.items()
    }


def _cells(ours: Scores, published: tuple[float, ...]) -> list[str]:
    theirs = [figure(value) for value in published] or [""] * len(METRICS)
    return [
        cell for name, fu in zip(METRICS, theirs, strict=True) for cell in (figure(ours[name]), fu)
    ]
