"""Feeds and exports the recurrent networks. A batch's tokens are its target tokens."""

import random
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from torch import nn

from corpus_tools.dialogues import Dialogue
from corpus_tools.errors import InputError
from corpus_tools.lexicon import load_lexicon
from corpus_tools.training.data import SAMPLED_TURNS, Data
from corpus_tools.training.family import Batch, Planned
from corpus_tools.training.options import Options
from corpus_tools.training.state import CHECKPOINT, SETTINGS, START, STATE, read_checkpoint
from subtext_models.bundle import CARD, writing_bundle
from subtext_models.networks.recurrent import BothDirections, Exchanges
from subtext_models.networks.recurrent_export import export_graphs
from subtext_models.recurrent.settings import RecurrentSettings
from subtext_models.recurrent.source import END, SPECIAL_TOKENS, TURN_TOKENS, Direction, lay_out
from subtext_models.vocabulary import Vocabulary

# A longer turn would be cut, and a reply must be learnt whole.
LONGEST_TARGET = 4 * TURN_TOKENS
# Replies shown without context teach the language model that MMI-antiLM subtracts.
BLIND_SHARE = 0.05


class Example(NamedTuple):
    direction: Direction
    context: tuple[str, ...]
    target: str

    def kind(self) -> tuple[str, int]:
        return self.direction, len(self.context)

    def size(self) -> tuple[int, int]:
        return len(self.target) // 12, sum(map(len, self.context))


class RecurrentFamily:
    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options = folder, options
        self.settings = RecurrentSettings.model_validate_json((folder / SETTINGS).read_bytes())
        self.vocabulary = Vocabulary.load(folder)
        self.directions = BothDirections(self.settings, self.vocabulary, options.dropout)
        self.network: nn.Module = self.directions

    @staticmethod
    def is_learnable(reply: str) -> bool:
        return len(reply) <= LONGEST_TARGET

    @classmethod
    def prepare(cls, folder: Path, options: Options, data: Data) -> None:
        texts, earlier = data.texts(), options.earlier()
        if not options.base:
            tokenizer = (
                _read_tokenizer(options.tokenizer) if options.tokenizer else _learn(texts, options)
            )
            vocabulary = Vocabulary.count(tokenizer, load_lexicon(options.lexicon), texts)
        elif earlier and (earlier / STATE / CHECKPOINT).exists():
            vocabulary = Vocabulary.load(earlier / STATE)
            lexicon = load_lexicon(options.lexicon) if options.lexicon else vocabulary.lexicon
            vocabulary = vocabulary.continued(lexicon, texts)
            weights = read_checkpoint(earlier / STATE)["network"]
            save_file({name: weight.numpy() for name, weight in weights.items()}, folder / START)
        else:
            raise InputError("--base of a recurrent network must be a folder that `train` wrote")
        vocabulary.save(folder)
        manner = data.manner(vocabulary, cls.is_learnable)
        settings = RecurrentSettings(**options.model_dump(), manner=manner)
        (folder / SETTINGS).write_text(settings.model_dump_json())

    def initialise(self, data: Data) -> None:
        if self.options.base:
            start = {
                name: torch.from_numpy(w) for name, w in load_file(self.folder / START).items()
            }
            try:
                self.network.load_state_dict(start)
            except RuntimeError as error:
                raise InputError(
                    "--backward or --affect-embedding gives the network another shape than its base"
                ) from error
        elif self.options.word2vec:
            self._start_from_word2vec(data)

    def plan_epoch(self, data: Data, epoch: int) -> list[Planned]:
        rng = random.Random(f"{self.options.seed} {epoch}")
        examples = self._forward_examples(data.train)
        backward_share = self.options.backward_share if self.settings.backward != "off" else 0
        for _, context, target in list(examples):
            if rng.random() < BLIND_SHARE:
                examples.append(Example("forward", (), target))
            if rng.random() < backward_share and self.is_learnable(context[-1]):
                examples.append(Example("backward", (target,), context[-1]))
        rng.shuffle(examples)
        plan = self._batches(examples)
        rng.shuffle(plan)
        return plan

    def plan_validation(self, data: Data) -> list[Planned]:
        return self._batches(self._forward_examples(data.valid)[:1500])

    def export(self, out: Path, card: str) -> None:
        with writing_bundle(out, "recurrent", self.settings.model_dump()) as folder:
            self.vocabulary.save(folder)
            (folder / CARD).write_text(card, encoding="utf-8")
            for name, network in zip(
                ("forward", "backward"), self.directions.networks, strict=False
            ):
                export_graphs(network, folder, name)

    def collate(self, examples: Sequence[Example], device: torch.device) -> Batch:
        """The examples must be of one kind."""
        encode, direction = self.vocabulary.encode, examples[0].direction
        contexts = [[encode(turn, TURN_TOKENS) for turn in one.context] for one in examples]
        laid_out = [lay_out(turns, direction, self.vocabulary, self.settings) for turns in contexts]
        sources = [
            (_pad([one.ids for one in row], device), _pad([one.salience for one in row], device))
            for row in zip(*laid_out, strict=True)
        ]
        targets = [encode(one.target) for one in examples]
        ids = _pad([np.append(target.ids, END) for target in targets], device)
        affect = _pad([target.affect for target in targets], device, ids.shape[1])
        tokens = sum(len(target) + 1 for target in targets)
        return Batch(Exchanges(direction, sources, ids, affect), tokens)

    def _forward_examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        reach = self.settings.context_turns
        return [
            Example("forward", one.turns[max(0, index - reach) : index], one.turns[index])
            for one in dialogues
            for index in one.replies()
            if self.is_learnable(one.turns[index])
        ]

    def _batches(self, examples: list[Example]) -> list[Planned]:
        """Examples of one kind and similar size go together, so that little is padding."""
        plan: list[Planned] = []
        size = self.options.batch
        for _, alike in groupby(sorted(examples, key=Example.kind), Example.kind):
            rows = sorted(alike, key=Example.size)
            plan += [partial(self.collate, rows[i : i + size]) for i in range(0, len(rows), size)]
        return plan

    def _start_from_word2vec(self, data: Data) -> None:
        from gensim.models import Word2Vec

        texts = [f" {' '.join(one.turns)}" for one in data.train]
        encodings = self.vocabulary.tokenizer.encode_batch_fast(texts[:SAMPLED_TURNS])
        sentences = [encoding.ids for encoding in encodings]
        size, seed = self.settings.embedding, self.options.seed
        vectors = Word2Vec(sentences, vector_size=size, min_count=2, epochs=3, workers=1, seed=seed)
        learnt = torch.from_numpy(vectors.wv.vectors - vectors.wv.vectors.mean(0))
        for network in self.directions.networks:
            table = network.embedding.data
            scaled = nn.functional.normalize(learnt).to(table) * table.norm(dim=1).mean()
            table[vectors.wv.index_to_key] = scaled


def _read_tokenizer(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise InputError(f"{path} is not a tokenizer: {error}") from error
    if tokenizer.token_to_id(SPECIAL_TOKENS[END]) != END:
        raise InputError(f"{path} is not the tokenizer of one of Subtext's recurrent models")
    return tokenizer


def _learn(texts: Sequence[str], options: Options) -> Tokenizer:
    """Byte-level pieces, so that no word is unknown and text decodes as it was written."""
    tokenizer = Tokenizer(models.BPE())
    if options.lowercase:
        tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=options.vocabulary_size,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator((f" {text}" for text in texts), trainer)
    return tokenizer


def _pad(rows: Sequence[NDArray[Any]], device: torch.device, length: int = 0) -> torch.Tensor:
    """Stack rows, padded with zeros; zero is also the padding token."""
    shape = (len(rows), max(length, *map(len, rows)), *rows[0].shape[1:])
    padded = np.zeros(shape, rows[0].dtype)
    for into, row in zip(padded, rows, strict=True):
        into[: len(row)] = row
    return torch.from_numpy(padded).to(device)
