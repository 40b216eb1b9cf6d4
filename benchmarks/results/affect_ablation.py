"""Table 4: Zhong et al.'s mechanisms alone and together, and affect words as delta rises."""

from functools import partial
from typing import Any

from benchmarks.results import runs
from benchmarks.results.experiment import Experiment, markdown_table
from corpus_tools.evaluation.cases import sample_dialogues
from corpus_tools.evaluation.wording import affect_words
from subtext_plugins.respond.feeling import intensity
from subtext_plugins.respond.responder import FINALISTS, Responder
from subtext_plugins.respond.settings import Decoding

ALL = {"affect_embedding": 0.1, "importance": "local", "delta": 0.15}
# The label, the options, and the published perplexities and counts.
ROWS: dict[str, tuple[str, dict[str, Any], str, str]] = {
    "seq2seq": ("No affect", {}, "", ""),
    "seq2seq-seed": ("... second seed", {"seed": 1}, "", ""),
    "embedding": (
        "Affective embedding",
        {"affect_embedding": 0.1},
        "42.5 / 124.3",
        "25 / 104 / 190",
    ),
    "uniform": ("Uniform attention", {"importance": "uniform"}, "40.4 / 116.4", ""),
    "global": ("Global attention", {"importance": "global"}, "40.7 / 120.3", ""),
    "local": ("Local attention", {"importance": "local"}, "40.4 / 117.0", ""),
    "loss": ("Weighted loss, delta .15", {"delta": 0.15}, "40.2 / 115.7", ""),
    "all": ("All three", ALL, "39.8 / 113.7", ""),
    "all-seed": ("... second seed", ALL | {"seed": 1}, "", ""),
    "delta-0.5": ("Weighted loss, delta .5", {"delta": 0.5}, "", "36 / 138 / 219"),
    "delta-1": ("Weighted loss, delta 1", {"delta": 1}, "", "50 / 154 / 234"),
    "delta-2": ("Weighted loss, delta 2", {"delta": 2}, "", "69 / 177 / 256"),
}
# As in the paper, MMI draws out rarer words and the most affective candidate is said.
DECODING = Decoding(decoding="antilm", plain=True, beam_width=20, length_reward=1.0)
REPLIES = 1000


def counts(experiment: Experiment, name: str) -> str:
    responder = Responder(runs.load(experiment, name))
    lexicon, replies = responder.model.vocabulary.lexicon, []
    for dialogue in sample_dialogues(runs.corpus(experiment), "test", REPLIES):
        best = [one.text for one in responder.respond(dialogue.turns[:1], DECODING)[:FINALISTS]]
        replies.append(max(best, key=partial(intensity, lexicon), default=""))
    return " / ".join(map(str, affect_words(replies, lexicon).values()))


def run(experiment: Experiment) -> str:
    rows = []
    for name, (label, options, perplexities, words) in ROWS.items():
        measures = runs.likelihoods(experiment, name, **options)
        ours = " / ".join(f"{one['perplexity']:.1f}" for one in measures.values())
        found = experiment.step(f"words-{name}", partial(counts, experiment, name))
        rows.append([label, ours, perplexities, found, words])
    header = [
        "Model",
        "Perplexity, films / DailyDialog",
        "Zhong",
        "Affect words over 3 / 2 / 1",
        "Zhong",
    ]
    return markdown_table(header, rows)
