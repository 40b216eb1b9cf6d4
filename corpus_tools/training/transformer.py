"""Feeds and exports the pretrained transformer. A batch's tokens are all that it reads.

Background dialogues teach conversation under a prefix of their own, so that the lives of the
people in them stay out of the bot's voice. Each is read at most once, spread over the epochs.
"""

import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer
from torch import nn

from corpus_tools.dialogues import Dialogue
from corpus_tools.errors import InputError
from corpus_tools.lexicon import load_lexicon
from corpus_tools.training.data import Data
from corpus_tools.training.family import Planned
from corpus_tools.training.options import Options
from corpus_tools.training.packing import Lesson, Row, collate, pack, room
from corpus_tools.training.state import SETTINGS, START
from subtext_models.arrays import Ids
from subtext_models.bundle import CARD, open_bundle, writing_bundle
from subtext_models.networks.transformer import TransformerNetwork
from subtext_models.transformer.assembly import ADAPTER, assemble
from subtext_models.transformer.base import Base
from subtext_models.transformer.prompt import TURN_TOKENS, Job, Prompter
from subtext_models.transformer.settings import TransformerSettings
from subtext_models.vocabulary import Encoded, Vocabulary

SHORTLIST_TOKENS = 10240
VALIDATION_ROWS = 16
# A token budget or a clock ends a long run early, so it need not tokenise a whole corpus first.
MOST_DIALOGUES_PER_EPOCH = 20_000
# For each dialogue in the voice. With more, a short run would hardly meet the voice.
MOST_BACKGROUND = 2


class TransformerFamily:
    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options = folder, options
        self.settings = TransformerSettings.model_validate_json((folder / SETTINGS).read_bytes())
        self.vocabulary = Vocabulary.load(folder)
        self.prompter = Prompter(self.vocabulary, self.settings.importance)
        self.shortlist = load_file(folder / START)["shortlist"]
        base = Base.fetch(self.settings.origin)
        self.network: nn.Module = TransformerNetwork(
            base, self.settings, self.vocabulary.affect, self.shortlist
        )

    @staticmethod
    def is_learnable(reply: str) -> bool:
        # By characters, to be known before any tokenizer is; `_lessons` counts exactly.
        return len(reply) <= 4 * TURN_TOKENS

    @classmethod
    def prepare(cls, folder: Path, options: Options, data: Data) -> None:
        if options.backward == "separate":
            raise InputError("a transformer is its own backward model; drop --backward")
        if earlier := options.earlier():
            base = Base.fetch(TransformerSettings(**open_bundle(earlier).settings).origin)
            vocabulary = Vocabulary.load(earlier, base.folder / "tokenizer.json")
            lexicon = load_lexicon(options.lexicon) if options.lexicon else vocabulary.lexicon
            vocabulary, start = (
                vocabulary.continued(lexicon, data.texts()),
                load_file(earlier / ADAPTER),
            )
        else:
            base, start = Base.find(options.base or ""), {}
            tokenizer = Tokenizer.from_file(str(base.folder / "tokenizer.json"))
            vocabulary = Vocabulary.count(tokenizer, load_lexicon(options.lexicon), data.texts())
        vocabulary.save(folder)
        save_file(start | {"shortlist": _shortlist(vocabulary)}, folder / START)
        manner = data.manner(vocabulary, cls.is_learnable)
        settings = TransformerSettings(
            **options.model_dump(), origin=base.origin, shape=base.shape, manner=manner
        )
        (folder / SETTINGS).write_text(settings.model_dump_json(), "utf-8")

    def initialise(self, data: Data) -> None:
        start = {name: torch.from_numpy(w) for name, w in load_file(self.folder / START).items()}
        del start["shortlist"]
        self.network.load_state_dict(start, strict=bool(start))

    def plan_epoch(self, data: Data, epoch: int) -> list[Planned]:
        rng = random.Random(f"{self.options.seed} {epoch}")
        voice = rng.sample(data.train, min(len(data.train), MOST_DIALOGUES_PER_EPOCH))
        background = data.background[epoch :: self.options.epochs]
        if len(background) > MOST_BACKGROUND * len(voice):
            background = rng.sample(background, MOST_BACKGROUND * len(voice))
        backward_share = self.options.backward_share if self.settings.backward != "off" else 0
        reversed_pairs = [
            Dialogue((dialogue.turns[index], dialogue.turns[index - 1]))
            for dialogue in (*voice, *background)
            for index in dialogue.replies()
            if rng.random() < backward_share
        ]
        rows = [
            *self._rows("voice", voice),
            *self._rows("background", background),
            *self._rows("backward", reversed_pairs),
        ]
        rng.shuffle(rows)
        return self._batches(rows)

    def plan_validation(self, data: Data) -> list[Planned]:
        return self._batches(
            self._rows("voice", data.valid[: 3 * VALIDATION_ROWS])[:VALIDATION_ROWS]
        )

    def export(self, out: Path, card: str) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            self.export_adapter(Path(scratch), card)
            assemble(open_bundle(Path(scratch)), out)

    def export_adapter(self, out: Path, card: str) -> None:
        with writing_bundle(out, "adapter", self.settings.model_dump()) as folder:
            learnt = {name: w.half().numpy() for name, w in self.network.state_dict().items()}
            save_file(learnt | {"shortlist": self.shortlist}, folder / ADAPTER)
            self.vocabulary.save(folder)
            (folder / "tokenizer.json").unlink()  # It comes with the base.
            (folder / CARD).write_text(card, encoding="utf-8")

    def _batches(self, rows: list[Row]) -> list[Planned]:
        if not rows:
            raise InputError(f"the data has too few replies of up to {TURN_TOKENS} tokens")
        size = self.options.batch
        return [
            partial(collate, self.prompter, rows[i : i + size]) for i in range(0, len(rows), size)
        ]

    def _rows(self, job: Job, dialogues: Sequence[Dialogue]) -> list[Row]:
        lessons = [lesson for dialogue in dialogues for lesson in self._lessons(job, dialogue)]
        return pack(self.prompter, job, lessons)

    def _lessons(self, job: Job, dialogue: Dialogue) -> Iterator[Lesson]:
        """A dialogue in pieces that fit a row. Each piece starts with one of the user's turns."""
        # One token over the limit shows that a turn was cut, and so is no reply to learn.
        turns = [self.prompter.encode(turn, TURN_TOKENS + 1) for turn in dialogue.turns]
        replies = range(2) if job == "backward" else dialogue.replies()
        whole = [index for index in replies if len(turns[index]) <= TURN_TOKENS]
        for first, last in self._pieces(job, turns):
            learnt = [i - first for i in whole if first <= i < last and (i > first or not first)]
            if learnt:
                yield Lesson(
                    self.prompter.passage(job, turns[first : first + learnt[-1] + 1]), learnt
                )

    def _pieces(self, job: Job, turns: Sequence[Encoded]) -> Iterator[tuple[int, int]]:
        first, used = 0, 0
        for index in range(0, len(turns), 2):
            size = len(self.prompter.passage(job, turns[index : index + 2]))
            if used + size > room(self.prompter, job):
                yield first, index
                first, used = index, 0
            used += size
        yield first, len(turns)


def _shortlist(vocabulary: Vocabulary) -> Ids:
    """The tokens of the training text, then the base's commonest words: it numbers those first."""
    is_word = np.array([p[:1] == " " and p[1:].isalpha() for p in vocabulary.pieces])
    priority = vocabulary.frequency + 1e-9 * is_word
    priority[Prompter(vocabulary, "off").end] = 1
    return np.sort(np.argsort(-priority, kind="stable")[:SHORTLIST_TOKENS])
