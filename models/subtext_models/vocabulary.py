"""Text to tokens and back, with the affect of each token. Training and serving share it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from subtext_models.arrays import Floats, Ids
from subtext_models.lexicon import WORD, Lexicon

Importance = Literal["uniform", "global", "local", "off"]
# Zhong et al.'s gamma for each kind of term importance.
ATTENTION_GAIN: dict[Importance, float] = {"uniform": 0.5, "global": 1.0, "local": 5.0, "off": 0.0}
GLOBAL_SMOOTHING = 1e-3
# A turn is cut to its token limit anyway; this spares tokenising a pasted essay first.
MOST_CHARACTERS_PER_TOKEN = 16


@dataclass(frozen=True)
class Encoded:
    ids: Ids  # [tokens]
    affect: Floats  # [tokens, 3]; a subword has the offset of its whole word

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    lexicon: Lexicon
    affect: Floats  # [vocabulary, 3]; zero unless the token is a whole word
    frequency: Floats  # [vocabulary], relative, in the training text

    def __post_init__(self) -> None:
        # Someone who types a special token's name gets text, not the token.
        self.tokenizer.encode_special_tokens = True

    def __len__(self) -> int:
        return len(self.affect)

    @classmethod
    def count(cls, tokenizer: Tokenizer, lexicon: Lexicon, texts: Iterable[str]) -> Self:
        """Rate each token of a tokenizer and count it in the texts."""
        pieces = _pieces(tokenizer)
        affect = [lexicon.offset(piece[1:] if piece[:1] == " " else "") for piece in pieces]
        encodings = tokenizer.encode_batch_fast([f" {text}" for text in texts], False, False)
        ids = np.fromiter((i for encoding in encodings for i in encoding.ids), np.int64)
        frequency = np.bincount(ids, minlength=len(pieces)) / max(1, len(ids))
        return cls(tokenizer, lexicon, np.array(affect, np.float32), frequency.astype(np.float32))

    def continued(self, lexicon: Lexicon, texts: Iterable[str]) -> Self:
        """The same tokens, for a model that goes on to learn these texts too."""
        counted = self.count(self.tokenizer, lexicon, texts)
        return replace(counted, frequency=(counted.frequency + self.frequency) / 2)

    @classmethod
    def load(cls, folder: Path, tokenizer_file: Path | None = None) -> Self:
        tables = load_file(folder / "tokens.safetensors")
        tokenizer = Tokenizer.from_file(str(tokenizer_file or folder / "tokenizer.json"))
        lexicon = Lexicon.load(folder / "lexicon.tsv")
        return cls(tokenizer, lexicon, tables["affect"], tables["frequency"])

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        self.lexicon.save(folder / "lexicon.tsv")
        tables = {"affect": self.affect, "frequency": self.frequency}
        save_file(tables, folder / "tokens.safetensors")

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each token; a word's first token starts with a space."""
        return _pieces(self.tokenizer)

    def encode(self, text: str, limit: int | None = None) -> Encoded:
        """Tokenise one turn, keeping its last `limit` tokens, where people come to the point."""
        if limit is not None:
            text = text[-limit * MOST_CHARACTERS_PER_TOKEN :]
        # Chat platforms can deliver half a surrogate pair, which the tokenizer refuses.
        text = " " + text.encode(errors="ignore").decode()
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        by_character = np.zeros((len(text), 3), np.float32)
        for word in WORD.finditer(text):
            by_character[word.start() : word.end()] = self.lexicon.offset(word.group())
        kept = slice(None if limit is None else -limit, None)
        last_characters = [end - 1 for _, end in encoding.offsets[kept]]
        return Encoded(np.array(encoding.ids[kept], np.int64), by_character[last_characters])

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(list(ids)).split())

    def salience(self, turn: Encoded, importance: Importance) -> Floats:
        """sqrt(gamma) * mu * z, as [tokens, 3]: the part of the attention bias that is not learnt.

        The bias of a token is the squared norm of this times (1 + beta).
        """
        frequency = self.frequency[turn.ids]
        if importance == "local":
            surprise = -np.log(frequency + 1e-8)
            weight = surprise / max(surprise.sum(), 1e-8)
        elif importance == "global":
            weight = GLOBAL_SMOOTHING / (GLOBAL_SMOOTHING + frequency)
        else:
            weight = np.ones_like(frequency)
        salience = ATTENTION_GAIN[importance] ** 0.5 * weight[:, None] * turn.affect
        return np.asarray(salience, np.float32)


def _pieces(tokenizer: Tokenizer) -> list[str]:
    return list(tokenizer.decode_batch([[i] for i in range(tokenizer.get_vocab_size())]))
