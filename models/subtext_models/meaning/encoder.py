"""Turns texts into unit vectors, which lie close where the texts mean alike."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from subtext_models import cache
from subtext_models.arrays import Floats, normalised
from subtext_models.bundle import Bundle
from subtext_models.hardware import Hardware

# Raise the number when assembly changes, so that the bundle and its vectors are made again.
NAME = "meaning-1"
MOST_TOKENS = 96
TOKENS_PER_PASS = 256
WORTH_A_NOTICE = 500
LISTS_KEPT = 16


def prepare(notice: cache.Notice = lambda line: None) -> Bundle:
    def make(folder: Path) -> None:
        from subtext_models.meaning.assembly import REPOSITORY, assemble

        notice(f"First use of approved replies: fetching {REPOSITORY} and preparing it.")
        assemble(folder, MOST_TOKENS)

    return cache.prepare(NAME, make)


class SentenceEncoder:
    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self._session = Hardware("cpu", threads).open(bundle.folder, "encoder")
        self._tokenizer = Tokenizer.from_file(str(bundle.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def encode(self, texts: Sequence[str]) -> Floats:
        """[texts, width]. Texts of one length go together, so that nothing is padded."""
        whole = [text.encode(errors="ignore").decode() for text in texts]
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(whole)]
        order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        means = []
        for length, alike in groupby((ids[index] for index in order), len):
            tokens = np.array(list(alike))
            for some in np.array_split(tokens, -(-tokens.size // TOKENS_PER_PASS)):
                means += self._session.run(None, {"tokens": some, "places": np.arange(length)})
        return normalised(np.concatenate(means)[np.argsort(order)])

    def encode_list(
        self, path: Path, texts: Sequence[str], notice: cache.Notice = lambda line: None
    ) -> Floats:
        """The vectors of a file's texts. They are cached, so a later start reads only new texts."""
        store = cache.place(f"{NAME}-{_digest(str(path.absolute()))}.safetensors")
        by_key = {_digest(text): text for text in texts}
        known = {}
        with suppress(OSError, SafetensorError):
            known = load_file(store)
        if new := {key: text for key, text in by_key.items() if key not in known}:
            if len(new) >= WORTH_A_NOTICE:
                notice(f"Reading {len(new):,} new lines of {path.name}.")
            known |= zip(new, self.encode(list(new.values())), strict=True)
            with suppress(OSError):  # The cache may be read-only.
                _keep(store, {key: known[key] for key in by_key})
        return np.stack([known[_digest(text)] for text in texts])


def _keep(store: Path, vectors: dict[str, Floats]) -> None:
    partial = store.with_suffix(f".{os.getpid()}")
    partial.write_bytes(save(vectors))  # `save_file` would make it owner-only.
    partial.replace(store)
    for old in sorted(store.parent.glob(f"{NAME}-*"), key=os.path.getmtime)[:-LISTS_KEPT]:
        old.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
