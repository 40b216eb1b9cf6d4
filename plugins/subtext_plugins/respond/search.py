"""The one beam search, over any model that can start and step.

A hypothesis that ends leaves the beam and is not replaced, so a search of width N returns up to
N replies of their natural lengths, and its last steps are cheap. With `refill` it is replaced,
as in Li et al. (2016), until N have ended.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.interface import Step


class Stepper(Protocol):
    end: int

    def start(self, turns: Sequence[str]) -> Step: ...

    def step(self, previous: Step, parents: Ids, tokens: Ids) -> Step: ...


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...]  # without the end token
    log_prob: float  # the model's own, with the end token


@dataclass(frozen=True)
class Search:
    width: int = 32
    longest: int = 24
    shortest: int = 1
    bias: Floats | None = None  # [vocabulary], added to each token's log-probability
    closers: Flags | None = None  # [vocabulary]: a reply may end only after one of these
    no_repeats: bool = False  # forbids saying the same three tokens twice
    sibling_penalty: float = 0.0  # for each likelier child of the same parent; spreads the beam
    noise: float = 0.0  # scale of the Gumbel noise that makes replies vary
    refill: bool = False
    margin: float = math.inf  # drops hypotheses that trail the best of their length by this
    enough: int | None = None  # stops once this many have ended, and half as many are left


def beam_search(
    model: Stepper,
    turns: Sequence[str],
    search: Search,
    rng: np.random.Generator | None = None,
    deadline: float = math.inf,
) -> list[Hypothesis]:
    """Finished hypotheses, likeliest first. At the deadline it returns those it has."""
    step = model.start(turns)
    bias = (
        np.zeros(len(step.tokens), np.float32) if search.bias is None else search.bias[step.tokens]
    )
    column_of = np.zeros(step.tokens.max() + 1, np.int64)
    column_of[step.tokens] = np.arange(len(step.tokens))
    live, priority = [Hypothesis((), 0.0)], np.zeros(1)
    finished: list[Hypothesis] = []
    while True:
        scores = step.log_probs + bias  # [live, columns]
        _constrain(scores, live, search, column_of, model.end)
        room = search.width - (0 if search.refill else len(finished))
        parents, columns, priority = _choose(scores, priority, room, search, rng)
        tokens = step.tokens[columns]
        going: list[Hypothesis] = []
        for parent, column, token in zip(parents, columns, tokens.tolist(), strict=True):
            before = live[parent]
            (finished if token == model.end else going).append(
                Hypothesis(
                    before.tokens if token == model.end else (*before.tokens, token),
                    before.log_prob + float(step.log_probs[parent, column]),
                )
            )
        live, goes_on = going, tokens != model.end
        if not live or _has_enough(search, len(finished), len(live)) or time.monotonic() > deadline:
            return sorted(finished, key=lambda hypothesis: -hypothesis.log_prob)[: search.width]
        step, priority = model.step(step, parents[goes_on], tokens[goes_on]), priority[goes_on]


def _has_enough(search: Search, finished: int, live: int) -> bool:
    enough = search.enough or search.width
    return finished >= search.width or (finished >= enough and live <= enough // 2)


def _constrain(
    scores: Floats, live: list[Hypothesis], search: Search, column_of: Ids, end: int
) -> None:
    """Rule out, in place, what each hypothesis may not say next."""
    for row, (tokens, _) in zip(scores, live, strict=True):
        ending = row[column_of[end]]
        if len(tokens) >= search.longest:
            row[:] = -np.inf
        closed = search.closers is None or (tokens and search.closers[tokens[-1]])
        row[column_of[end]] = ending if closed and len(tokens) >= search.shortest else -np.inf
        if search.no_repeats:
            for i in range(len(tokens) - 2):
                if tokens[i : i + 2] == tokens[-2:]:
                    row[column_of[tokens[i + 2]]] = -np.inf


def _choose(
    scores: Floats,
    priority: np.ndarray,
    count: int,
    search: Search,
    rng: np.random.Generator | None,
) -> tuple[Ids, Ids, np.ndarray]:
    """The best `count` children: their parents, their columns and their new priorities."""
    parents, columns = _contenders(scores, priority, 3 * count)
    totals = priority[parents] + scores[parents, columns]
    order = np.lexsort((-totals, parents))
    parents, columns, totals = parents[order], columns[order], totals[order]
    elder_siblings = np.arange(len(parents)) - np.searchsorted(parents, parents)
    # The penalty and the noise sway this choice only; a lucky token gains nothing later.
    swayed = totals - search.sibling_penalty * elder_siblings
    if search.noise and rng is not None:
        swayed += rng.gumbel(scale=search.noise, size=len(swayed))
    best = np.argsort(-swayed, kind="stable")[:count]
    best = best[totals[best] >= totals[best].max(initial=-np.inf) - search.margin]
    return parents[best], columns[best], totals[best]


def _contenders(scores: Floats, priority: np.ndarray, count: int) -> tuple[Ids, Ids]:
    """The `count` best possible children, and each parent's own best, without a full sort."""
    hypotheses, columns = scores.shape
    # The leading parent's count-th best child bounds the count-th best of all from below.
    sample = scores[priority.argmax()] + priority.max()
    floor = np.partition(sample, -count)[-count] if columns > count else -np.inf
    floors = np.maximum(floor - priority - 1e-4, np.finfo(np.float32).min).astype(np.float32)
    flat = np.flatnonzero(scores >= floors[:, None])
    if len(flat) > count:
        totals = scores.ravel()[flat] + priority[flat // columns]
        flat = flat[np.argpartition(-totals, count)[:count]]
    firsts = np.arange(hypotheses) * columns + scores.argmax(1)
    flat = np.union1d(flat, firsts[np.isfinite(scores.ravel()[firsts])])
    return flat // columns, flat % columns
