import itertools
import time
import zlib

import numpy as np
import pytest

from subtext_models.interface import Step
from subtext_plugins.respond.mmi import AntiLanguageModel
from subtext_plugins.respond.search import Search, beam_search

# Columns are not token ids, as in a model with a shortlist.
TOKENS = np.array([7, 2, 5, 3])
END, WORDS = 2, (7, 5, 3)


class Toy:
    """Each prefix has its own random distribution."""

    end = END

    def __init__(self, seed):
        self.seed, self.steps = seed, 0

    def distribution(self, prefix, blind=False):
        rng = np.random.default_rng([self.seed, blind, zlib.crc32(bytes(prefix))])
        return np.log(rng.dirichlet(np.ones(len(TOKENS)))).astype(np.float32)

    def log_probs(self, tokens, blind=False):
        column = list(TOKENS).index
        return [
            self.distribution(tokens[:i], blind)[column(t)] for i, t in enumerate((*tokens, END))
        ]

    def start(self, turns, blind=False):
        return Step(self.distribution((), blind)[None], TOKENS, ([()], blind))

    def step(self, previous, parents, tokens):
        self.steps += 1
        before, blind = previous.state
        prefixes = [(*before[p], int(t)) for p, t in zip(parents, tokens, strict=True)]
        return Step(
            np.stack([self.distribution(p, blind) for p in prefixes]), TOKENS, (prefixes, blind)
        )


def everything(longest):
    return [s for n in range(1, longest + 1) for s in itertools.product(WORDS, repeat=n)]


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_is_exhaustive_search(seed):
    model = Toy(seed)
    expected = sorted(everything(4), key=lambda tokens: -sum(model.log_probs(tokens)))
    found = beam_search(model, [], Search(width=200, longest=4))
    assert [one.tokens for one in found] == expected
    assert [one.log_prob for one in found] == pytest.approx(
        [sum(model.log_probs(tokens)) for tokens in expected], abs=1e-4
    )


@pytest.mark.parametrize(("seed", "width"), list(itertools.product(range(6), (1, 2, 5))))
def test_a_narrow_beam_keeps_the_best_children_at_each_step(seed, width):
    model, live, finished = Toy(seed), [()], []
    while live:
        children = [
            (sum(model.log_probs((*p, t))[:-1] if t != END else model.log_probs(p)), p, t)
            for p in live
            for t in (*WORDS, END)
            if (p if t == END else len(p) < 5)
        ]
        best = sorted(children, reverse=True)[: width - len(finished)]
        finished += [p for _, p, t in best if t == END]
        live = [(*p, t) for _, p, t in best if t != END]
    assert {one.tokens for one in beam_search(model, [], Search(width, longest=5))} == set(finished)


def test_bias_and_constraints_shape_replies_but_not_their_scores():
    model, bias, closers = Toy(0), np.zeros(8, np.float32), np.arange(8) == 3
    bias[7], bias[5] = -np.inf, 2
    search = Search(50, longest=7, shortest=3, bias=bias, closers=closers, no_repeats=True)
    found = beam_search(model, [], search)
    assert found
    for tokens, log_prob in found:
        trigrams = list(zip(tokens, tokens[1:], tokens[2:], strict=False))
        assert 7 not in tokens and tokens[-1] == 3 and 3 <= len(tokens) <= 7
        assert len(set(trigrams)) == len(trigrams)
        assert log_prob == pytest.approx(sum(model.log_probs(tokens)), abs=1e-4)


def test_noise_varies_with_the_seed_only():
    def found(seed):
        search = Search(4, longest=6, noise=1.0)
        return tuple(beam_search(Toy(1), [], search, np.random.default_rng(seed)))

    assert found(0) == found(0)
    assert len({found(seed) for seed in range(6)}) > 1


def test_a_passed_deadline_stops_decoding():
    model = Toy(0)
    beam_search(model, [], Search(8), deadline=time.monotonic() - 1)
    assert model.steps == 0


def test_antilm_penalises_only_the_first_tokens():
    model = Toy(3)
    found = beam_search(AntiLanguageModel(model, 0.5, 2), [], Search(100, longest=3))
    assert len(found) == len(everything(3))
    for tokens, score in found:
        penalty = 0.5 * sum(model.log_probs(tokens, blind=True)[:2])
        assert score == pytest.approx(sum(model.log_probs(tokens)) - penalty, abs=1e-4)
