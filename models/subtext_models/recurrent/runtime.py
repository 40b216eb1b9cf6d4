"""Serves a recurrent bundle through the common model interface."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from onnxruntime import InferenceSession

from subtext_models.arrays import Floats, Ids
from subtext_models.bundle import Bundle
from subtext_models.hardware import Hardware
from subtext_models.interface import LONGEST_SCORED_REPLY, Step, TurnScore
from subtext_models.recurrent.settings import RecurrentSettings
from subtext_models.recurrent.source import END, PAD, TURN_TOKENS, Direction, lay_out
from subtext_models.vocabulary import Encoded, Vocabulary

SCORED_AT_ONCE = 32


class _Reading(NamedTuple):
    state: Floats  # [layers or 2 * layers, batch, hidden]
    memory: Floats  # [batch, source, hidden]
    bias: Floats  # [batch, source]

    def take(self, rows: Ids) -> "_Reading":
        return _Reading(self.state[:, rows], self.memory[rows], self.bias[rows])


class _Graph:
    """A session that ignores inputs which its architecture has no use for."""

    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        self._names = [argument.name for argument in session.get_inputs()]

    def __call__(self, **inputs: Any) -> list[Floats]:
        return list(self._session.run(None, {name: inputs[name] for name in self._names}))


class RecurrentModel:
    end = END
    has_prior = True
    blandness = 0.4  # Chosen on validation films: any higher, and its grammar breaks.

    def __init__(self, bundle: Bundle, hardware: Hardware) -> None:
        self.settings = RecurrentSettings.model_validate(bundle.settings)
        self.vocabulary = Vocabulary.load(bundle.folder)
        self.manner = self.settings.manner
        self.has_backward = self.settings.backward != "off"

        def graphs(name: str) -> list[_Graph]:
            parts = (f"{name}.read", f"{name}.write")
            return [_Graph(hardware.open(bundle.folder, part)) for part in parts]

        forward = graphs("forward")
        backward = graphs("backward") if self.settings.backward == "separate" else forward
        self._graphs = {"forward": forward, "backward": backward}

    def start(self, turns: Sequence[str], *, blind: bool = False) -> Step:
        reading = self._read(self._context([] if blind else turns), "forward")
        return self._advance(reading, np.array([END]))

    def step(self, previous: Step, parents: Ids, tokens: Ids) -> Step:
        return self._advance(previous.state.take(parents), tokens)

    def score(
        self, turns: Sequence[str], replies: Sequence[str], *, exact: bool = False
    ) -> list[TurnScore]:
        reading = self._read(self._context(turns), "forward")
        targets = [self.vocabulary.encode(reply, LONGEST_SCORED_REPLY).ids for reply in replies]
        scores = []
        for start in range(0, len(targets), SCORED_AT_ONCE):
            some = targets[start : start + SCORED_AT_ONCE]
            scores += self._force(reading.take(np.zeros(len(some), np.int64)), some, "forward")
        return scores

    def score_backward(self, message: str, replies: Sequence[str]) -> list[TurnScore]:
        (target,) = self._context([message])
        sources = [self.vocabulary.encode(reply, TURN_TOKENS) for reply in replies]
        reading = _stack([self._read([source], "backward") for source in sources])
        return self._force(reading, [target.ids] * len(replies), "backward")

    def halves(self) -> Sequence["RecurrentModel"]:
        return ()

    def _context(self, turns: Sequence[str]) -> list[Encoded]:
        recent = turns[-self.settings.context_turns :]
        if self.manner.punctuated:
            recent = list(map(_as_subtitled, recent))
        return [self.vocabulary.encode(turn, TURN_TOKENS) for turn in recent]

    def _read(self, turns: Sequence[Encoded], direction: Direction) -> _Reading:
        context = np.zeros((1, self.settings.hidden), np.float32)
        for ids, salience in lay_out(turns, direction, self.vocabulary, self.settings):
            read = self._graphs[direction][0]
            *reading, context = read(ids=ids[None], salience=salience[None], context=context)
        return _Reading(*reading)

    def _advance(self, reading: _Reading, tokens: Ids) -> Step:
        log_probs, state = self._graphs["forward"][1](ids=tokens[:, None], **reading._asdict())
        return Step(log_probs[:, 0], np.arange(len(self.vocabulary)), reading._replace(state=state))

    def _force(
        self, reading: _Reading, targets: list[Ids], direction: Direction
    ) -> list[TurnScore]:
        ids = np.full((len(targets), max(map(len, targets)) + 1), PAD)
        for row, target in zip(ids, targets, strict=True):
            row[: len(target) + 1] = [END, *target]
        log_probs, _ = self._graphs[direction][1](ids=ids, **reading._asdict())
        scores = []
        for rows, target in zip(log_probs, targets, strict=True):
            wanted = np.append(target, END)
            chosen = rows[np.arange(len(wanted)), wanted]
            scores.append(TurnScore(wanted, chosen, rows[: len(wanted)].argmax(1) == wanted))
        return scores


def _stack(readings: list[_Reading]) -> _Reading:
    longest = max(reading.bias.shape[1] for reading in readings)
    memory = np.zeros((len(readings), longest, readings[0].memory.shape[2]), np.float32)
    bias = np.full((len(readings), longest), -np.inf, np.float32)
    for row, reading in enumerate(readings):
        length = reading.bias.shape[1]
        memory[row, :length], bias[row, :length] = reading.memory[0], reading.bias[0]
    return _Reading(np.concatenate([reading.state for reading in readings], axis=1), memory, bias)


def _as_subtitled(text: str) -> str:
    """A network that has read only subtitles does not recognise `i like it` as a sentence."""
    text = re.sub(r"\bi\b", "I", text.strip().replace("’", "'"))
    return text[:1].upper() + text[1:] + ("." if text[-1:].isalnum() else "")
