"""Extends ratings to WordNet synonyms, after Zhong et al. (2019)."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from corpus_tools.errors import InputError
from corpus_tools.lexicon.stop_words import may_inherit
from subtext_models.lexicon import Entry

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")


def read_synsets(folder: Path) -> Iterator[set[str]]:
    """The words of each sense in a WordNet database, without proper names."""
    for part in PARTS_OF_SPEECH:
        path = folder / f"data.{part}"
        if not path.is_file():
            raise InputError(f"{path} is missing: install wordnet-base, or pass --wordnet FOLDER")
        for line in path.read_text(encoding="latin-1").splitlines():
            if line[:1].isdigit():
                # offset, file, type, word count in hex, then (word, sense id) for each word
                _, _, _, count, *fields = line.split()
                words = (word.partition("(")[0] for word in fields[: 2 * int(count, 16) : 2])
                yield {word for word in words if word.islower()}


def with_synonyms(entries: list[Entry], synsets: Iterator[set[str]]) -> list[Entry]:
    """The rated entries, and each unrated synonym at the mean of the rated words around it."""
    rated = {entry.word: entry for entry in entries if entry.origin == "rated"}
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for synset in synsets:
        for word in synset & rated.keys():
            groups[word] |= synset
    inherited: defaultdict[str, set[str]] = defaultdict(set)
    for group in groups.values():
        sources = {word for word in group if word in rated}
        for synonym in filter(may_inherit, group - sources):
            inherited[synonym] |= sources
    synonyms = [_mean(word, [rated[s] for s in sources]) for word, sources in inherited.items()]
    return [*rated.values(), *synonyms]


def _mean(word: str, sources: list[Entry]) -> Entry:
    columns = zip(*(source.vad for source in sources), strict=True)
    valence, arousal, dominance = (round(fmean(column), 2) for column in columns)
    return Entry(word, (valence, arousal, dominance), "synonym")
