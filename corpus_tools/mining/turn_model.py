"""The trained network that says, for each sentence, how it follows the one before."""

import json
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np
import onnxruntime

from corpus_tools.errors import InputError
from corpus_tools.mining.features import DASHED_SCREEN, INNER_DASH, OPENS, Featurizer, Floats
from corpus_tools.subtitles.records import Sentence

SHIPPED = Path(__file__).with_name("turn_model.onnx")
FORMAT_KEY, FORMAT = "subtext_turn_model", 1


class Link(IntEnum):
    SAME = 0  # the speaker goes on
    REPLY = 1  # someone else answers
    BREAK = 2  # another conversation starts


# About as often as scripts agree.
AFTER_DASH, WITHOUT_DASH = (0.0, 0.98, 0.02), (0.99, 0.01, 0.0)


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
        features = self._features(sentences)
        inputs = {name: rows[None] for name, rows in features._asdict().items()}
        links = np.asarray(self._session.run(None, inputs)[0][0])
        # Within a screen, a subtitler who uses dashes has already said who speaks.
        opens, dash, dashed_screen = features.layout[:, [OPENS, INNER_DASH, DASHED_SCREEN]].T > 0
        links[dash] = AFTER_DASH
        links[dashed_screen & ~opens & ~dash] = WITHOUT_DASH
        links[0] = np.eye(len(Link))[Link.BREAK]
        return links


def check_replaceable(path: Path) -> None:
    try:
        if path.exists():
            TurnModel(path)
    except InputError as error:
        raise InputError(f"will not overwrite {path}: not a turn model") from error
