"""Gathers a run's dialogues and holds some out for validation."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus_tools.dialogues import Dialogue, is_corpus, read_dialogues
from corpus_tools.errors import InputError
from corpus_tools.training.options import Options

FEWEST_DIALOGUES = 20
HELD_OUT_SHARE = 0.04
MOST_HELD_OUT = 2000
OPENING_WORDS = range(3, 21)


@dataclass(frozen=True)
class Data:
    train: list[Dialogue]
    valid: list[Dialogue]
    background: list[Dialogue]

    def texts(self) -> Iterator[str]:
        return (turn for dialogue in [*self.train, *self.background] for turn in dialogue.turns)

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for dialogue in (*self.train, *self.background):
            digest.update(repr(dialogue).encode())
        return digest.hexdigest()


def gather(paths: Sequence[Path], options: Options) -> Data:
    train = _read(paths, options, "train")
    if len(train) < FEWEST_DIALOGUES:
        raise InputError(
            f"the data is too small: {len(train)} different dialogues of two turns or more, "
            f"and training needs at least {FEWEST_DIALOGUES}"
        )
    valid = _read(list(filter(is_corpus, paths)), options, "valid")
    if not valid:
        train, valid = hold_out(train)
    background = _read(options.background, options, "train")
    return Data(train, sorted(valid, key=_lot)[:MOST_HELD_OUT], background)


def hold_out(dialogues: list[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """Split by content, so that the order of the files does not matter."""
    count = min(MOST_HELD_OUT, max(2, round(HELD_OUT_SHARE * len(dialogues))))
    drawn = sorted(dialogues, key=_lot)
    return drawn[count:], drawn[:count]


def _lot(dialogue: Dialogue) -> int:
    return zlib.crc32(repr(dialogue.turns).encode())


def _read(paths: Sequence[Path], options: Options, split: str) -> list[Dialogue]:
    found = [one for path in paths for one in read_dialogues(path, options.speaker, split)]
    if options.opening_pairs:
        found = [
            Dialogue(one.turns[:2])
            for one in found
            if all(len(turn.split()) in OPENING_WORDS for turn in one.turns[:2])
        ]
    return list(dict.fromkeys(found))
