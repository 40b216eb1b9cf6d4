"""The whole recipe of the turn model: gather labels, fit, export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from corpus_tools.build.extraction import Track, extract_film
from corpus_tools.build.progress import tracked
from corpus_tools.build.settings import Reading
from corpus_tools.build.sources import find_sources
from corpus_tools.build.uploads import group_uploads
from corpus_tools.errors import InputError
from corpus_tools.mining.evaluation import scripted_titles
from corpus_tools.mining.features import Featurizer
from corpus_tools.mining.scripts import read_scripts
from corpus_tools.mining.training import labels
from corpus_tools.mining.training.fitting import Pool, common_words, fit
from corpus_tools.mining.training.labels import Labelled, ScriptFinder
from corpus_tools.mining.training.network import TurnNetwork, export
from corpus_tools.segmentation import cornell

FEWEST_LABELS = 50


@dataclass
class Evidence:
    """Labelled boundaries by where they come from. Only the first two have a layout."""

    scripts: list[Labelled]
    aligned: list[Labelled] = field(default_factory=list)
    dashes: list[Labelled] = field(default_factory=list)
    screenplays: list[Labelled] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        return {name: sum(film.known for film in films) for name, films in vars(self).items()}


def gather(
    scripted: Path,
    subtitles: Sequence[Path],
    cornell_folder: Path | None,
    leave_out: Sequence[Path],
) -> Evidence:
    """Films are told apart by their words, so a left-out one stays out under any name."""
    left_out = [script for folder in leave_out for script in read_scripts(folder).values()]
    titles = [t for t in scripted_titles(scripted) if t.script not in left_out]
    unwanted = ScriptFinder([[line.text for line in script] for script in left_out])
    evidence = Evidence([labels.from_script(t.sentences, t.script) for t in titles])
    films = cornell.read_cornell(cornell_folder) if cornell_folder else []
    films = [film for film in films if unwanted.find([line.text for line in film.lines]) is None]
    finder = ScriptFinder([[line.text for line in film.lines] for film in films])
    for file in _tracks(subtitles):
        texts = [sentence.text for sentence in file.sentences]
        if unwanted.find(texts) is None:
            evidence.dashes.append(labels.from_dashes(file.sentences))
            if (found := finder.find(texts)) is not None:
                evidence.aligned.append(labels.from_cornell(file.sentences, films[found]))
    evidence.screenplays = [labels.cornell_text(film) for film in films]
    return evidence


def _tracks(inputs: Sequence[Path]) -> Iterator[Track]:
    films = group_uploads(find_sources(inputs)[0], keep_duplicates=False)
    for film in tracked("Labelling", films, len(films)):
        yield from extract_film(film, Reading()).tracks


def train(evidence: Evidence, out: Path, steps: int, seed: int) -> None:
    if (found := evidence.counts()["scripts"]) < FEWEST_LABELS:
        raise InputError(f"too little data: the scripts label only {found} sentence boundaries")
    torch.manual_seed(seed)
    words = common_words(evidence.dashes or evidence.scripts)
    featurize = Featurizer(words)
    example = featurize(next(film for film in evidence.scripts if film.known).sentences)
    network = TurnNetwork(len(words), example.wording.shape[1], example.layout.shape[1])

    def mix(layout: bool, *weighted: tuple[list[Labelled], float]) -> list[tuple[Pool, float]]:
        return [
            (Pool(films, featurize, layout), weight)
            for films, weight in weighted
            if any(film.known for film in films)
        ]

    timed = mix(True, (evidence.scripts, 1), (evidence.aligned, 1))
    text = mix(False, (evidence.dashes, 1.3), (evidence.screenplays, 0.7)) or timed
    # Timed labels are few, and would soon be learnt by heart through the word vectors.
    for name, pools, share, rate, reads in (
        ("Wording", text, 0.7, 6e-3, True),
        ("Layout", timed, 0.2, 6e-3, False),
        ("Both", text + timed, 0.1, 1e-3, True),
    ):
        network.learn_wording(reads)
        count = max(1, round(share * steps))
        for _ in tracked(name, fit(network, pools, count, rate), count):
            pass
    export(network, words, example, out)
