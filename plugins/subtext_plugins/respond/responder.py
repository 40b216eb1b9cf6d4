"""From a conversation to ranked replies: search, then MMI, then affect."""

import math
import time
import zlib
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from subtext_models.arrays import Floats
from subtext_models.errors import ModelError
from subtext_models.interface import ReplyModel
from subtext_plugins.respond import moods, wording
from subtext_plugins.respond.feeling import intensity, is_letdown
from subtext_plugins.respond.mmi import AntiLanguageModel, backward_scores
from subtext_plugins.respond.search import Search, Stepper, beam_search
from subtext_plugins.respond.settings import Decoding, RespondSettings, mood_target

FINALISTS = 10
FEWEST_RESCORED, MOST_RESCORED = 4, 16  # between these, half of the beam
RECENT_REPLIES = 6
QUOTABLE_CHARACTERS = 600
STALENESS_PENALTY = 5.0
# The backward pass costs a token of the message for every candidate, so it reads only the end.
BACKWARD_WORDS = 16
USES_BACKWARD = ("affect", "bidi", "fu")


@dataclass
class Candidate:
    text: str
    tokens: int
    forward: float  # log p(reply | conversation); under antilm, less its penalty
    backward: float | None = None  # log p(message | reply)
    affect: float | None = None
    score: float = 0.0
    rejected: str | None = None

    def details(self) -> dict[str, str | float]:
        scores = {name: getattr(self, name) for name in ("score", "forward", "backward", "affect")}
        known = {name: round(value, 3) for name, value in scores.items() if value is not None}
        return {
            "text": self.text,
            **known,
            **({"rejected": self.rejected} if self.rejected else {}),
        }


class Responder:
    def __init__(self, model: ReplyModel) -> None:
        self.model = model
        speakable = wording.speakable_tokens(model.vocabulary, model.end)
        self._bias = np.where(speakable, 0, -np.inf).astype(np.float32)
        self._closers = (
            wording.closing_tokens(model.vocabulary) if model.manner.punctuated else None
        )

    @cached_property
    def _token_affect(self) -> Floats:
        return moods.token_affect(self.model.vocabulary)

    @cached_property
    def _antilm_weights(self) -> Floats:
        # Fragments gain nothing, or the surest way to be unusual would be to misspell.
        return wording.whole_tokens(self.model.vocabulary) * np.float32(self.model.blandness)

    def halves(self) -> list["Responder"]:
        """One for each of the model's halves, without working out its token tables again."""
        responders = []
        for half in self.model.halves():
            responders.append(copy(self))
            responders[-1].model = half
        return responders

    def check(self, decoding: Decoding) -> None:
        if self.model.has_backward:
            return
        if decoding.decoding in ("bidi", "fu") or (
            decoding.decoding == "antilm" and not self.model.has_prior
        ):
            raise ModelError(f"{decoding.decoding} needs a model trained with a backward direction")
        if isinstance(decoding, RespondSettings) and decoding.approved:
            raise ModelError("approved replies need a model trained with a backward direction")

    def respond(
        self, turns: Sequence[str], decoding: Decoding, deadline: float = math.inf
    ) -> list[Candidate]:
        """Every finished hypothesis, best first; the rejected ones come last."""
        return self.rank(turns, self.candidates(turns, decoding, deadline), decoding)

    def candidates(
        self, turns: Sequence[str], decoding: Decoding, deadline: float = math.inf
    ) -> list[Candidate]:
        """Search, then score backwards if the method asks for it and there is time."""
        stepper: Stepper = self.model
        if decoding.decoding == "antilm":
            stepper = AntiLanguageModel(self.model, decoding.mmi_weight, decoding.antilm_tokens)
        elif decoding.decoding == "affect" and self.model.blandness:
            stepper = AntiLanguageModel(self.model, self._antilm_weights, self.model.manner.longest)
        # Seeding by the conversation too keeps a reply independent of other chats' traffic.
        salt = zlib.crc32("\n".join(turns).encode(errors="ignore"))
        rng = np.random.default_rng(None if decoding.seed is None else [decoding.seed, salt])
        found = beam_search(stepper, turns, self._search(turns[-1], decoding), rng, deadline)
        decode = self.model.vocabulary.decode
        candidates = [Candidate(decode(one.tokens), len(one.tokens), one.log_prob) for one in found]
        _reject(candidates, turns, self.model, decoding.plain)
        if decoding.decoding in USES_BACKWARD and time.monotonic() < deadline:
            self._rescore(turns[-1], candidates, decoding)
        return candidates

    def _rescore(self, message: str, candidates: list[Candidate], decoding: Decoding) -> None:
        """Add p(message | reply) to the candidates that stand a chance."""
        hopeful = [candidate for candidate in candidates if not candidate.rejected]
        if not decoding.plain:
            hopeful.sort(key=lambda one: -one.forward - 2 * decoding.length_reward * one.tokens)
            hopeful = hopeful[: np.clip(decoding.beam_width // 2, FEWEST_RESCORED, MOST_RESCORED)]
            message = " ".join(message.split()[-BACKWARD_WORDS:])
        if hopeful and self.model.has_backward:
            texts = [candidate.text for candidate in hopeful]
            scores = backward_scores(self.model, message, texts, discount_echo=not decoding.plain)
            for candidate, score in zip(hopeful, scores.tolist(), strict=True):
                candidate.backward = score

    def rank(
        self, turns: Sequence[str], candidates: list[Candidate], decoding: Decoding
    ) -> list[Candidate]:
        """Order scored candidates. It runs no network, so tuning can repeat it cheaply."""
        ranked = [replace(candidate) for candidate in candidates]
        known = [one.backward for one in ranked if one.backward is not None]
        worst_backward, recent = min(known, default=None), _quotable(turns)
        for one in ranked:
            one.score = _relevance(one, worst_backward, decoding)
            if not decoding.plain:
                one.score -= STALENESS_PENALTY * wording.staleness(one.text, recent)
        ranked.sort(key=lambda one: (one.rejected is not None, -one.score))
        finalists = [one for one in ranked[:FINALISTS] if not one.rejected]
        if finalists and decoding.decoding in ("affect", "fu"):
            ranked[: len(finalists)] = self._by_affect(finalists, turns[-1], decoding)
        return ranked

    def _by_affect(
        self, finalists: list[Candidate], message: str, decoding: Decoding
    ) -> list[Candidate]:
        lexicon, texts = self.model.vocabulary.lexicon, [one.text for one in finalists]
        if decoding.decoding == "fu" or decoding.mood == "intense":
            for one in finalists:
                one.affect = intensity(lexicon, one.text)
            return sorted(finalists, key=lambda one: -(one.affect or 0))
        if target := mood_target(decoding.mood):
            fits = moods.fit_to_target(lexicon, texts, target)
        else:
            scores = np.array([one.forward + one.tokens for one in finalists], np.float32)
            fits = moods.fit_to_message(lexicon, texts, scores, message)
        for one, fit in zip(finalists, fits.tolist(), strict=True):
            one.affect, one.score = fit, one.score + decoding.affect_weight * fit
        return sorted(finalists, key=lambda one: -one.score)

    def _search(self, message: str, decoding: Decoding) -> Search:
        width = 1 if decoding.decoding == "greedy" else decoding.beam_width
        bias, longest = self._bias, self.model.manner.longest
        vocabulary, is_auto = self.model.vocabulary, decoding.mood == "auto"
        if target := mood_target(decoding.mood):
            bias = bias + moods.steering(self._token_affect, target)
        elif is_auto and decoding.decoding == "affect" and is_letdown(vocabulary.lexicon, message):
            bias = bias + moods.restraint(self._token_affect)
        if decoding.plain:
            return Search(width, longest, bias=bias, refill=True)
        if width == 1:
            return Search(
                width, longest=2 * longest, bias=bias, closers=self._closers, no_repeats=True
            )
        return Search(
            width,
            longest=longest,
            shortest=4,
            bias=bias,
            closers=self._closers,
            no_repeats=True,
            sibling_penalty=0.4,
            noise=0.5,
            margin=9.0,
            enough=width * 3 // 4,
        )


def _relevance(candidate: Candidate, worst_backward: float | None, decoding: Decoding) -> float:
    backward = worst_backward if candidate.backward is None else candidate.backward
    if decoding.decoding in ("beam", "greedy"):
        return candidate.forward
    # Without a backward pass its term is equal for all, so length keeps its usual weight.
    weight = decoding.mmi_weight if decoding.decoding in USES_BACKWARD else 0
    if backward is None and weight == 1:
        return candidate.forward
    mixed = (1 - weight) * candidate.forward + weight * (backward or 0.0)
    return mixed + decoding.length_reward * candidate.tokens


def _quotable(turns: Sequence[str]) -> list[str]:
    """The end of the message, then of each recent reply: what a new reply should not copy."""
    return [turn[-QUOTABLE_CHARACTERS:] for turn in (turns[-1], *turns[-2::-2][:RECENT_REPLIES])]


def _reject(
    candidates: list[Candidate], turns: Sequence[str], model: ReplyModel, plain: bool
) -> None:
    seen: set[tuple[str, ...]] = set()
    message, *recent = _quotable(turns)
    for candidate in candidates:
        said = wording.words(candidate.text)
        if plain:
            candidate.rejected = None if candidate.text else "empty"
        elif not wording.is_complete(candidate.text):
            candidate.rejected = "unfinished"
        # Pushed away from the usual, a small network starts to coin words.
        elif model.blandness and wording.coins_words(candidate.text, message, model.vocabulary):
            candidate.rejected = "not a word"
        elif wording.PROMISE.search(candidate.text):
            candidate.rejected = "promises to act"
        elif wording.RETORT.search(candidate.text):
            candidate.rejected = "rude"
        elif said in seen:
            candidate.rejected = "duplicate"
        elif wording.parrots(candidate.text, message):
            candidate.rejected = "parrots the message"
        elif wording.repeats(candidate.text, recent):
            candidate.rejected = "said recently"
        else:
            seen.add(said)
