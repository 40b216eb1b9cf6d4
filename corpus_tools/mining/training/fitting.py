"""Fits the turn network: first to wording on plentiful text, then to films with their layout."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corpus_tools.mining.features import COMMON, END, RARE_WORD, Featurizer, tokenize
from corpus_tools.mining.training.labels import Labelled
from corpus_tools.mining.training.network import TurnNetwork

WINDOW = 32  # sentences
BATCH = 64
WARM_UP = 50  # steps
VOCABULARY = 5_000
NAME_SHARE = 0.1  # a word that is more seldom written small is a name
CAPITALISED = ("i", "i'm", "i'll", "i've", "i'd", "mr", "mrs", "dr", "ok")  # and yet no names
WORD_DROPOUT = 0.12


def common_words(films: Iterable[Labelled]) -> list[str]:
    """Words by the number of films that use them. Names, which keep their capital, are left out."""
    films_with: Counter[str] = Counter()
    for film in films:
        films_with.update(set(tokenize([sentence.text for sentence in film.sentences])))
    lower = [word for word in films_with if word == word.lower() != END and not word[0].isdigit()]
    ranked = sorted(
        (-max(films_with[word], films_with[word.capitalize()]), word)
        for word in lower
        if films_with[word] >= NAME_SHARE * films_with[word.capitalize()]
    )
    return list(dict.fromkeys([*CAPITALISED, *(word for _, word in ranked)]))[:VOCABULARY]


class Batch(NamedTuple):
    tokens: Tensor
    wording: Tensor
    layout: Tensor
    allowed: Tensor


class Pool:
    """Films end to end, from which windows are drawn where the labels are."""

    def __init__(self, films: Sequence[Labelled], featurize: Featurizer, layout: bool) -> None:
        rows = [self._rows(film, featurize, layout) for film in films if film.known]
        self.rows = Batch(
            *(torch.from_numpy(np.concatenate(part)) for part in zip(*rows, strict=True))
        )
        self.labelled = torch.nonzero(~self.rows.allowed.all(dim=1))[:, 0]

    @staticmethod
    def _rows(film: Labelled, featurize: Featurizer, layout: bool) -> tuple[np.ndarray, ...]:
        tokens, wording, shown = featurize(film.sentences)
        shown = shown if layout else np.zeros((len(shown), 1), np.float32)
        return tokens.astype(np.int16), wording, shown, film.allowed

    def draw(self, count: int, layout_width: int) -> Batch:
        middles = self.labelled[torch.randint(len(self.labelled), (count, 1))]
        at = (middles + torch.arange(WINDOW) - WINDOW // 2) % len(self.rows.tokens)
        tokens, wording, layout, allowed = (rows[at] for rows in self.rows)
        return Batch(tokens.long(), wording, layout.expand(-1, -1, layout_width), allowed)


def fit(
    network: TurnNetwork, mix: Sequence[tuple[Pool, float]], steps: int, rate: float
) -> Iterator[float]:
    """Takes the steps one by one, and yields each one's loss. `mix` gives each pool's weight."""
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.15, fused=True)
    total = sum(weight for _, weight in mix)
    network.train()
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * min(
            (step + 1) / min(WARM_UP, steps / 10), 1 - step / steps
        )
        parts = [
            pool.draw(round(BATCH * weight / total), network.layout_width) for pool, weight in mix
        ]
        batch = Batch(*map(torch.cat, zip(*parts, strict=True)))
        loss = _loss(network, batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        yield loss.item()
    network.eval()


def _loss(network: TurnNetwork, batch: Batch) -> Tensor:
    """Minus the log of the probability that falls on the allowed links."""
    forgotten = (torch.rand(batch.tokens.shape) < WORD_DROPOUT) & (batch.tokens > COMMON)
    logits: Tensor = network(
        batch.tokens.masked_fill(forgotten, RARE_WORD), batch.wording, batch.layout
    )
    labelled = ~batch.allowed.all(dim=2)
    logits, allowed = logits[labelled], batch.allowed[labelled]
    return (logits.logsumexp(1) - logits.masked_fill(~allowed, -1e4).logsumexp(1)).mean()
