"""Table 3: the n-gram baseline and every recurrent architecture, with and without bootstrapping."""

from functools import partial

from benchmarks.results import runs
from benchmarks.results.experiment import Experiment, markdown_table
from corpus_tools.dialogues import read_dialogues
from corpus_tools.evaluation.likelihood import measure_likelihood
from corpus_tools.evaluation.ngram import NgramModel

NAMES = {
    "lstm": "Plain LSTM seq2seq",
    "seq2seq": "Attention seq2seq",
    "rnn": "Flat RNN",
    "hred": "HRED",
    "bihred": "Bidirectional HRED",
}
PUBLISHED = {
    "n-gram": "28",
    "lstm": "17",
    "rnn-questions": "27.09 / 26.67",
    "hred-questions": "27.14 / 26.60",
    "bihred-questions": "26.81 / 26.31",
}


def ngram(experiment: Experiment) -> dict[str, float]:
    model, dialogues, tokens = runs.load(experiment, "seq2seq"), [], 0
    for dialogue in read_dialogues(runs.sample(experiment)):
        dialogues.append(dialogue)
        # It learns to predict first turns too, so they count towards its budget.
        tokens += sum(len(model.vocabulary.encode(turn)) + 1 for turn in dialogue.turns)
        if tokens >= runs.TOKENS:
            break
    baseline = NgramModel(model.vocabulary, model.end, dialogues)
    return measure_likelihood(baseline, runs.test_sets(experiment)["films"])


def row(label: str, name: str, measures: dict[str, float]) -> list[str]:
    def both(key: str, scale: int = 1) -> str:
        return f"{scale * measures[key]:.1f} / {scale * measures[f'{key}_last']:.1f}"

    published = PUBLISHED.get(name, "")
    return [
        label,
        both("perplexity"),
        published,
        both("word_error_rate", 100),
        both("perplexity_content"),
    ]


def run(experiment: Experiment) -> str:
    def measured(label: str, name: str, **options: object) -> list[str]:
        return row(label, name, runs.likelihoods(experiment, name, **options)["films"])

    baseline = experiment.step("run-ngram", partial(ngram, experiment))
    rows = [row("Kneser-Ney 4-gram", "n-gram", baseline)]
    for name, label in NAMES.items():
        rows.append(measured(label, name, architecture=name))
        if name in ("rnn", "hred", "seq2seq"):
            rows.append(measured("... second seed", f"{name}-seed", architecture=name, seed=1))
        if name != "lstm":
            rows.append(
                measured("... from word2vec", f"{name}-word2vec", architecture=name, word2vec=True)
            )
            base = str(runs.trained(experiment, f"{name}-pairs", "questions", architecture=name))
            rows.append(
                measured(
                    "... from question pairs", f"{name}-questions", architecture=name, base=base
                )
            )
    header = [
        "Model",
        "Perplexity, both replies / last",
        "Published",
        "Error %",
        "Perplexity, no stop words",
    ]
    return markdown_table(header, rows)
