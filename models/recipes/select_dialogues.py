"""Chooses the dialogues that the shipped models learn from, out of a corpus and the chat sets."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from corpus_tools.dialogues import read_dialogues
from corpus_tools.lexicon.stop_words import STOP_WORDS
from subtext_models.lexicon import default_lexicon
from subtext_plugins.respond.feeling import intensity
from subtext_plugins.respond.wording import openings, parrots, words

Turns = Sequence[str]

WHOLE_SENTENCES = re.compile(r"[A-Z][A-Za-z0-9 ,.!?']*[.!?]")
# A capital inside a sentence is a name, which a bot should not call its users.
NAME_OR_PAUSE = re.compile(r"[a-z,] (?!I\b)[A-Z]|\.\.|\b(Mr|Mrs|Ms|Dr)\b|[A-Z]{3}")
COARSE = re.compile(
    r"fuck|shit|bitch|bastard|\bass(hole)?s?\b|damn|whore|slut|\bdick|cunt|pussy|nigg|\bfag|retard"
    r"|\bkill|\bsex|\brape|naked|\bkiss|darling|\bhoney\b|\bbaby\b|\bsir\b",
    re.IGNORECASE,
)
COMMONPLACE = 2e-4  # the share of replies above which an opening is thinned


def is_clean(turn: str, lengths: range) -> bool:
    return (
        len(turn.split()) in lengths
        and bool(WHOLE_SENTENCES.fullmatch(turn))
        and not NAME_OR_PAUSE.search(turn)
        and not COARSE.search(turn)
    )


def mined_runs(corpus: Path, lengths: range, confidence: float) -> Iterator[Turns]:
    """Unbroken runs of clean turns whose every link the miner is sure of."""
    for path in sorted((corpus / "train").glob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            run: list[str] = []
            for turn in [*json.loads(line)["turns"], {"text": "", "confidence": 0}]:
                clean = is_clean(turn["text"], lengths)
                if not clean or turn["confidence"] < confidence:
                    if len(run) >= 2:
                        yield tuple(run)
                    run = []
                if clean:
                    run.append(turn["text"])


def appeal(turns: Turns) -> float:
    """High for exchanges with feeling, whose replies pick up a word without echoing the line."""
    if any(parrots(after, before) for before, after in pairwise(turns)):
        return 0.0
    content = [{word for word in words(turn) if len(word) > 3} - STOP_WORDS for turn in turns]
    linked = [len(before & after) == 1 for before, after in pairwise(content)]
    feeling = [intensity(default_lexicon(), turn) for turn in turns]
    return sum(linked) / len(linked) / 2 + sum(feeling) / len(feeling)


def chat_openings(path: Path, lengths: range) -> list[Turns]:
    """Each dialogue up to its first turn that is long, untidy or holds a placeholder."""
    tidy_starts = []
    for dialogue in read_dialogues(path):
        tidy = [len(t.split()) in lengths and WHOLE_SENTENCES.fullmatch(t) for t in dialogue.turns]
        count = next((index for index, ok in enumerate(tidy) if not ok), len(tidy))
        if count >= 2 and not any(map(COARSE.search, dialogue.turns[:count])):
            tidy_starts.append(dialogue.turns[: min(count, 6)])
    random.Random(0).shuffle(tidy_starts)
    return tidy_starts


def chat_pairs(path: Path, lengths: range) -> list[Turns]:
    """Every message with a clean reply, wherever in its dialogue it stands."""
    pairs = (pair for dialogue in read_dialogues(path) for pair in pairwise(dialogue.turns))
    kept = [p for p in pairs if len(p[0].split()) in lengths and is_clean(p[1], lengths)]
    random.Random(0).shuffle(kept)
    return list(kept)


def without_the_commonplace(pairs: Sequence[Turns]) -> list[Turns]:
    """Thins out replies that begin as very many do, since those fit any message.

    As with word2vec's frequent words, the share kept falls with the root of the frequency.
    """
    counts = Counter(opening for _, reply in pairs for opening in openings(reply, 3))
    rng, usual = random.Random(0), COMMONPLACE * len(pairs)
    return [
        pair
        for pair in pairs
        if rng.random() ** 2 * max(counts[o] for o in openings(pair[1], 3)) < usual
    ]


def take_words(dialogues: Iterable[Turns], budget: int) -> list[Turns]:
    taken = []
    for turns in dict.fromkeys(dialogues):
        budget -= sum(len(turn.split()) for turn in turns)
        if budget < 0:
            break
        taken.append(turns)
    return taken


def write(path: Path, dialogues: Iterable[Turns]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    records = ({"turns": [{"text": text} for text in turns]} for turns in dialogues)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
