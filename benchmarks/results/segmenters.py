"""Table 2: every segmenter and baseline under the strict and standard protocols."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from benchmarks.results.experiment import Experiment, figure, markdown_table
from corpus_tools.segmentation.cornell import read_cornell
from corpus_tools.segmentation.documents import split_films, whole_film
from corpus_tools.segmentation.embeddings import Embeddings, train_embeddings
from corpus_tools.segmentation.evaluation import evaluate, load_benchmark
from corpus_tools.segmentation.learned.segmenter import SegmenterModel
from corpus_tools.segmentation.metrics import Scores
from corpus_tools.segmentation.options import Protocol
from corpus_tools.segmentation.texttiling import TextTiling

Results = dict[str, Scores]

CORPORA = {
    "Cornell": "cornell",
    "Scenes": "exchanges/dev",
    "DialSeg711": "topics/dialseg_711.json",
    "TIAGE": "topics/tiage.json",
}
METHODS = {
    "texttiling": "TextTiling (Fu)",
    "learned": "Ours, style `conversation`",
    "learned-short": "Ours, style `short`",
    "learned-scene": "Ours, style `scene`",
    "question": "Question rule",
    "time": "Time rule, 20 s",
    "gap": "Gap rule, 5 s",
    "random-similarities": "The cut rule on random similarities",
    "random": "Random",
    "never": "No cut",
}
COLUMNS = {
    Protocol.STRICT: {"pk": "**Pk**", "accuracy": "accuracy", "hinge": "hinge"},
    Protocol.STANDARD: {"pk": "**Pk**", "windowdiff": "WindowDiff", "f1": "F1"},
}
# Standard Pk on DialSeg711 and TIAGE, quoted from Lee et al. (2025).
PUBLISHED = {
    "TextTiling": (".470", ".469"),
    "TextTiling with GloVe": (".399", ".486"),
    "CSM (Xing and Carenini 2021)": (".278", ".400"),
    "DialSTART (Gao et al. 2023)": (".179", ".482"),
    "Supervised RoBERTa": ("", ".265"),
}


def run(experiment: Experiment) -> str:
    tiling = cache(lambda: TextTiling(film_embeddings(experiment)))
    tables = []
    for protocol in COLUMNS:
        results = [
            experiment.step(
                f"table-2-{protocol}-{name}", partial(_measure, experiment, path, protocol, tiling)
            )
            for name, path in CORPORA.items()
        ]
        tables.append(_table(protocol, results))
    return "\n\n".join(tables)


def _measure(
    experiment: Experiment, path: str, protocol: Protocol, tiling: Callable[[], TextTiling]
) -> Results:
    benchmark = load_benchmark(experiment.data / path, protocol, SegmenterModel.load())
    return evaluate(benchmark, protocol, tiling())


def film_embeddings(experiment: Experiment) -> Embeddings:
    """From the Cornell films that our segmenter learnt from, which table 2 does not score."""
    path = experiment.work / "table-2-embeddings.safetensors"
    if not path.exists():
        films, _ = split_films(read_cornell(experiment.data / "cornell"))
        model = SegmenterModel.load()
        train_embeddings([whole_film(f).texts for f in films if model.has_seen(f.title)]).save(path)
    return Embeddings.load(path)


def _table(protocol: Protocol, results: Sequence[Results]) -> str:
    metrics = list(COLUMNS[protocol])
    rows = [
        [name, *(_cell(found[key], metrics) if key in found else "" for found in results)]
        for key, name in METHODS.items()
        if any(key in found for found in results)
    ]
    rows.append(["Best constant cut (its length)", *(_best_constant(r, metrics) for r in results)])
    if protocol is Protocol.STRICT:
        rows.append(["Sessions", *(f"{found['texttiling']['sessions']:,}" for found in results)])
    else:
        rows += [[f"Published: {name}", "", "", *pks] for name, pks in PUBLISHED.items()]
    corner = f"{protocol.title()}: {' / '.join(COLUMNS[protocol].values())}"
    return markdown_table([corner, *CORPORA], rows)


def _best_constant(results: Results, metrics: list[str]) -> str:
    best = min(
        (key for key in results if key.startswith("always-")), key=lambda k: results[k]["pk"]
    )
    return f"{_cell(results[best], metrics)} ({best.removeprefix('always-')})"


def _cell(scores: Scores, metrics: list[str]) -> str:
    pk, *others = (figure(scores[metric], 2 if metric == "hinge" else 3) for metric in metrics)
    return " / ".join([f"**{pk}**", *others])
