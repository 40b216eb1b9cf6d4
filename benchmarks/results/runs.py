"""The small training runs that tables 3 to 6 compare, each trained and measured once."""

import json
import random
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.results.experiment import Experiment, write_whole
from corpus_tools.cli import app
from corpus_tools.dialogues import Dialogue, read_dialogues
from corpus_tools.evaluation.cases import sample_dialogues
from corpus_tools.evaluation.likelihood import measure_likelihood
from corpus_tools.training import run
from corpus_tools.training.options import Options
from subtext_models import catalog
from subtext_models.interface import ReplyModel

TOKENS = 1_000_000  # target tokens for every run
SAMPLE_WORDS = 1_000_000  # more than a run reads, so none sees an example twice
SIZE = {"hidden": 128, "embedding": 96, "vocabulary_size": 3000, "batch": 64, "learning_rate": 6e-3}
NO_AFFECT = {"affect_embedding": 0, "importance": "off", "delta": 0}
BUILDS = {
    "default": [],
    "consecutive": ["--segmenter", "consecutive"],
    "texttiling": ["--segmenter", "texttiling"],
    "questions": ["--segmenter", "question"],
}


def corpus(experiment: Experiment, name: str = "default") -> Path:
    folder = experiment.work / f"corpus-{name}"
    if not (folder / "report.json").exists():
        subtitles = str(experiment.data / "opus" / "en.zip")
        app(["build", subtitles, "--out", str(folder), *BUILDS[name]], standalone_mode=False)
    return folder


def sample(experiment: Experiment, name: str = "default") -> Path:
    """Equally many words from each corpus, as stretches of up to six turns from all its films."""
    path = experiment.work / f"sample-{name}.jsonl"
    if not path.exists():
        dialogues = read_dialogues(corpus(experiment, name))
        stretches = [d.turns[i : i + 6] for d in dialogues for i in range(0, len(d.turns) - 1, 5)]
        random.Random(0).shuffle(stretches)
        lines, words = [], 0
        while stretches and words < SAMPLE_WORDS:
            turns = stretches.pop()
            lines.append(json.dumps({"turns": [{"text": text} for text in turns]}) + "\n")
            words += sum(len(text.split()) for text in turns[1:])
        write_whole(path, "".join(lines))
    return path


def trained(experiment: Experiment, name: str, data: str = "default", **options: Any) -> Path:
    """Every run takes the vocabulary of the first, so that perplexities compare."""
    folder = experiment.work / "models" / name
    if not (folder / "bundle.json").exists():
        settings = (
            SIZE | NO_AFFECT | {"architecture": "seq2seq", "tokens": TOKENS, "backward": "off"}
        )
        if "base" in options:
            del settings["vocabulary_size"]
        elif name != "seq2seq":
            settings["tokenizer"] = trained(experiment, "seq2seq") / "tokenizer.json"
        run.train([sample(experiment, data)], folder, Options.resolve(**settings | options))
    return folder


def load(experiment: Experiment, name: str, **options: Any) -> ReplyModel:
    return catalog.load(str(trained(experiment, name, **options)))


def triples(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    """Each dialogue's first three turns, where they are no longer than those that were learnt."""
    firsts = [Dialogue(dialogue.turns[:3]) for dialogue in dialogues if len(dialogue.turns) >= 3]
    return [first for first in firsts if max(map(len, first.turns)) <= 160]


@cache
def test_sets(experiment: Experiment) -> dict[str, list[Dialogue]]:
    daily = experiment.data / "chat" / "dailydialog-validation.jsonl"
    paths = {"films": corpus(experiment), "daily": daily}
    return {
        name: triples(sample_dialogues(path, "test", 4000))[:600] for name, path in paths.items()
    }


def likelihoods(experiment: Experiment, name: str, **options: Any) -> dict[str, dict[str, float]]:
    def measure(model: partial[ReplyModel]) -> dict[str, dict[str, float]]:
        loaded = model()
        return {
            key: measure_likelihood(loaded, some) for key, some in test_sets(experiment).items()
        }

    return experiment.step(
        f"run-{name}", partial(measure, partial(load, experiment, name, **options))
    )
