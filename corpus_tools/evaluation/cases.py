"""What a model is asked: a conversation so far and, where the data has one, the true reply."""

import random
from dataclasses import dataclass
from pathlib import Path

from corpus_tools.dialogues import Dialogue, is_corpus, read_dialogues
from corpus_tools.errors import InputError
from corpus_tools.lines import read_lines

CONTEXT_TURNS = 5
MOST_READ = 100_000


@dataclass(frozen=True)
class Case:
    turns: tuple[str, ...]
    reference: str | None = None


def sample_dialogues(path: Path, split: str, limit: int) -> list[Dialogue]:
    """The same sample every time, in the data's own order."""
    dialogues = read_dialogues(path, split=split, most=MOST_READ)
    if not dialogues and is_corpus(path):
        raise InputError(
            f"the {split} split of {path} is empty, as it is with few films; "
            f"name other dialogues, or {path / 'train'}"
        )
    if not dialogues:
        raise InputError(f"{path} holds no dialogue of two turns or more")
    chosen = random.Random(0).sample(range(len(dialogues)), min(limit, len(dialogues)))
    return [dialogues[index] for index in sorted(chosen)]


def cases_from(dialogues: list[Dialogue]) -> list[Case]:
    """One reply from each dialogue, anywhere in it, so that farewells do not dominate."""
    rng = random.Random(0)
    places = [rng.choice(dialogue.replies()) for dialogue in dialogues]
    return [
        Case(dialogue.turns[max(0, place - CONTEXT_TURNS) : place], dialogue.turns[place])
        for dialogue, place in zip(dialogues, places, strict=True)
    ]


def read_prompts(path: Path) -> list[Case]:
    cases = [Case((line,)) for line in read_lines(path).values()]
    if not cases:
        raise InputError(f"{path} holds no message")
    return cases
