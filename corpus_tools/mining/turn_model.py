"""The trained network that says, for each sentence, how it follows the one before."""

import json
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np
import onnxruntime

from corpus_tools.errors import InputError
from corpus_tools.mining.features import Featurizer, Floats
from corpus_tools.subtitles.records import Sentence

SHIPPED = Path(__file__).with_name("turn_model.onnx")
FORMAT_KEY, FORMAT = "subtext_turn_model", 1


class Link(IntEnum):
    SAME = 0  # the speaker goes on
    REPLY = 1  # someone else answers
    BREAK = 2  # another conversation starts


class TurnModel:
    """One ONNX file, with the vocabulary in its metadata."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Films run side by side in processes, and one thread keeps results repeatable.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        graph = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception:  # ONNX Runtime's errors share no other base class
            raise InputError(f"{path} is not a turn model") from None
        metadata = self._session.get_modelmeta().custom_metadata_map
        if FORMAT_KEY not in metadata:
            raise InputError(f"{path} is not a turn model")
        if int(metadata[FORMAT_KEY]) > FORMAT:
            raise InputError(f"{path} was trained by a newer release: upgrade subtext-bot")
        self._features = Featurizer(json.loads(metadata["words"]))

    def links(self, sentences: Sequence[Sentence]) -> Floats:
        """(sentences, Link) probabilities. The first sentence follows nothing."""
        inputs = {name: rows[None] for name, rows in self._features(sentences)._asdict().items()}
        links = np.asarray(self._session.run(None, inputs)[0][0])
        links[0] = np.eye(len(Link))[Link.BREAK]
        return links
