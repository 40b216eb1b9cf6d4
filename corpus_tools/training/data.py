"""Gathers a run's dialogues and holds some out for validation."""

import hashlib
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus_tools.dialogues import Dialogue, is_corpus, read_dialogues
from corpus_tools.errors import InputError
from corpus_tools.training.options import Options
from subtext_models.bundle import checksum
from subtext_models.manner import Manner
from subtext_models.vocabulary import Vocabulary

FEWEST_DIALOGUES = 20
HELD_OUT_SHARE = 0.04
MOST_HELD_OUT = 2000
SAMPLED_TURNS = 300_000
# A larger corpus is thinned evenly. Fine-tuning could not read these in a day on two cores.
MOST_TO_FINE_TUNE = 250_000
OPENING_WORDS = range(3, 21)


@dataclass(frozen=True)
class Data:
    train: list[Dialogue]
    valid: list[Dialogue]
    background: list[Dialogue]

    def texts(self) -> list[str]:
        """Enough turns, from all over the data, to learn a tokenizer and count its tokens."""
        turns = [turn for dialogue in (*self.train, *self.background) for turn in dialogue.turns]
        return turns[:: 1 + len(turns) // SAMPLED_TURNS]

    def replies(self) -> list[str]:
        return [dialogue.turns[place] for dialogue in self.train for place in dialogue.replies()]

    def manner(self, vocabulary: Vocabulary, is_learnable: Callable[[str], bool]) -> Manner:
        replies = list(filter(is_learnable, self.replies()))
        return Manner.of(replies[:: 1 + len(replies) // MOST_HELD_OUT], vocabulary)

    def describe(self, is_learnable: Callable[[str], bool]) -> str:
        replies = self.replies()
        left_out = len(replies) - sum(map(is_learnable, replies))
        note = f" {left_out:,} are too long and are left out." if left_out else ""
        return f"Learning {len(replies):,} replies, such as {replies[0][:60]!r}.{note}"

    def fingerprint(self, files: Sequence[Path]) -> str:
        digest = hashlib.sha256("".join(map(checksum, files)).encode())
        for dialogue in (*self.train, *self.background):
            digest.update(repr(dialogue).encode())
        return digest.hexdigest()


def gather(paths: Sequence[Path], options: Options, is_learnable: Callable[[str], bool]) -> Data:
    def read(paths: Iterable[Path], speaker: str | None, split: str = "train") -> list[Dialogue]:
        most = MOST_TO_FINE_TUNE if options.architecture == "transformer" else math.inf
        found = [one for path in paths for one in read_dialogues(path, speaker, split, most)]
        if options.opening_pairs:
            openings = [Dialogue(one.turns[:2]) for one in found]
            found = [
                one for one in openings if all(len(t.split()) in OPENING_WORDS for t in one.turns)
            ]
        usable = (one for one in found if any(is_learnable(one.turns[i]) for i in one.replies()))
        return list(dict.fromkeys(usable))

    train = read(paths, options.speaker)
    if len(train) < FEWEST_DIALOGUES:
        raise InputError(
            f"the data is too small: {len(train)} different dialogues have a reply short enough "
            f"to learn, and training needs at least {FEWEST_DIALOGUES}"
        )
    valid = read(filter(is_corpus, paths), None, "valid")
    if not valid:
        train, valid = hold_out(train)
    return Data(train, sorted(valid, key=_lot)[:MOST_HELD_OUT], read(options.background, None))


def hold_out(dialogues: list[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """Split by content, so that the order of the files does not matter."""
    count = min(MOST_HELD_OUT, max(2, round(HELD_OUT_SHARE * len(dialogues))))
    drawn = sorted(dialogues, key=_lot)
    return drawn[count:], drawn[:count]


def _lot(dialogue: Dialogue) -> int:
    return zlib.crc32(repr(dialogue.turns).encode())
