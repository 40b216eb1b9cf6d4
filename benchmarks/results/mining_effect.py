"""Table 6: the same model trained on three segmentations of the same films."""

from functools import partial

from benchmarks.results import runs
from benchmarks.results.experiment import Experiment, figure, markdown_table
from corpus_tools.evaluation.cases import Case
from corpus_tools.evaluation.likelihood import selection_recall

CORPORA = {
    "consecutive": "Consecutive sentences",
    "texttiling": "Fu's TextTiling",
    "default": "Subtext's miner",
}


def recall(experiment: Experiment, name: str) -> dict[str, float]:
    dialogues = runs.test_sets(experiment)["daily"]
    cases = [Case(d.turns[:place], d.turns[place]) for d in dialogues for place in d.replies()]
    return selection_recall(runs.load(experiment, name), cases)


def run(experiment: Experiment) -> str:
    rows = []
    for data, label in CORPORA.items():
        stem, seeds = "seq2seq" if data == "default" else data, []
        for seed, name in enumerate((stem, f"{stem}-seed")):
            measures = runs.likelihoods(experiment, name, data=data, seed=seed)["daily"]
            seeds.append(
                measures | experiment.step(f"recall-{name}", partial(recall, experiment, name))
            )
        keys = {"perplexity": 1, "bits_per_byte": 3, "recall_1_of_10": 3}
        rows.append([label, *(", ".join(figure(s[k], d) for s in seeds) for k, d in keys.items())])
    return markdown_table(["Trained on", "Perplexity", "Bits per byte", "Recall, 1 of 10"], rows)
