"""Sentence vectors from all-MiniLM-L6-v2 (Apache-2.0, 23 MB), to shortlist approved replies."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from subtext_models import hub
from subtext_models.arrays import Floats
from subtext_models.hardware import Hardware

REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
CHECKSUMS = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
MOST_TOKENS = 96


def fetch() -> Path:
    folder = hub.download(REPOSITORY, REVISION, CHECKSUMS)
    hub.verify(folder, CHECKSUMS)
    return folder


class SentenceEncoder:
    def __init__(self, threads: int | None = None) -> None:
        folder = fetch()
        self._session = Hardware("cpu", threads).open(folder / "onnx", "model_quantized")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def encode(self, text: str) -> Floats:
        """A unit vector. One text at a time, since this graph quantises a whole batch together."""
        ids = np.array([self._tokenizer.encode(text.encode(errors="ignore").decode()).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        vector = self._session.run(None, inputs)[0][0].mean(0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)
