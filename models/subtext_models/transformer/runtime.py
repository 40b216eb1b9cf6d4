"""Serves a transformer bundle through the common model interface.

Distributions cover a shortlist of frequent tokens plus every token of the texts at hand, which
saves most of the output layer and still lets a reply use the user's rare words.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np
from safetensors.numpy import load_file

from subtext_models.arrays import Floats, Ids
from subtext_models.bundle import Bundle
from subtext_models.hardware import Hardware
from subtext_models.interface import LONGEST_SCORED_REPLY, Step, TurnScore
from subtext_models.pages import use_huge_pages
from subtext_models.transformer.cache import TreeCache
from subtext_models.transformer.prompt import BIAS_CEILING, Job, Prompter
from subtext_models.transformer.settings import TransformerSettings
from subtext_models.transformer.trie import TRUNK, Trie
from subtext_models.vocabulary import Encoded, Vocabulary

CONTEXT_TOKENS = 112
NOTHING = Encoded(np.zeros(0, np.int64), np.zeros((0, 3), np.float32))


@dataclass(frozen=True)
class _Beam:
    cache: TreeCache
    paths: Ids  # [hypotheses, tokens so far], as slots of the cache


class TransformerModel:
    blandness = 0.0  # A blind pass would double the time of its search.

    def __init__(self, bundle: Bundle, hardware: Hardware) -> None:
        self.settings = TransformerSettings.model_validate(bundle.settings)
        self.vocabulary = Vocabulary.load(bundle.folder)
        self.prompter = Prompter(self.vocabulary, self.settings.importance)
        self.end, self.manner = self.prompter.end, self.settings.manner
        self.has_backward = self.has_prior = self.settings.backward != "off"
        tables = load_file(bundle.folder / "tables.safetensors")
        self._modifier, self._shortlist = tables["modifier"], tables["shortlist"]
        self._unlisted = np.ones(len(self.vocabulary), bool)
        self._unlisted[self._shortlist] = False
        self._session, self.lanes = hardware.open_in_lanes(bundle.folder, "tree")
        use_huge_pages()
        self._open_caches()

    def start(self, turns: Sequence[str], *, blind: bool = False) -> Step:
        context = self.context(turns)
        columns = self._columns([turn.ids for turn in context])
        cache, log_probs = self._plant([] if blind else context, columns)
        return Step(log_probs, columns, _Beam(cache, np.zeros((1, 0), np.int64)))

    def step(self, previous: Step, parents: Ids, tokens: Ids) -> Step:
        cache, extra = previous.state.cache, previous.tokens[len(self._shortlist) :]
        paths, log_probs = cache.extend(previous.state.paths[parents], tokens, extra)
        return Step(log_probs, previous.tokens, _Beam(cache, paths))

    def score(
        self, turns: Sequence[str], replies: Sequence[str], *, exact: bool = False
    ) -> list[TurnScore]:
        context = self.context(turns)
        targets = [self.prompter.encode(reply, LONGEST_SCORED_REPLY).ids for reply in replies]
        at_hand = [*(turn.ids for turn in context), *targets]
        columns = self._columns([np.arange(len(self.vocabulary))] if exact else at_hand)
        sequences = [[*target.tolist(), self.end] for target in targets]
        counts = [len(tokens) for tokens in sequences]
        return self._score(*self._plant(context, columns), sequences, counts, columns)

    def score_backward(self, message: str, replies: Sequence[str]) -> list[TurnScore]:
        source = self.prompter.encode(message)
        passages = [
            self.prompter.passage("backward", [self.prompter.encode(reply), source])
            for reply in replies
        ]
        # The first label is already in the trunk.
        sequences = [passage.ids[(passage.turn == 0).argmax() :].tolist() for passage in passages]
        counts, columns = [len(source) + 1] * len(replies), self._columns([source.ids])
        unread = np.zeros((1, len(columns)), np.float32)  # No scored token follows the trunk.
        return self._score(self._caches["backward"], unread, sequences, counts, columns)

    def halves(self) -> Sequence["TransformerModel"]:
        halves = [copy(self), copy(self)] if self.lanes == 2 else []
        for half in halves:
            half.lanes = 1
            half._open_caches()
        return halves

    def context(self, turns: Sequence[str]) -> list[Encoded]:
        """The newest whole exchanges that fit, ending with the user's message."""
        context = [self.prompter.encode(turn) for turn in turns[-self.settings.context_turns :]]
        while len(context) > 1 and (
            len(context) % 2 == 0 or sum(map(len, context)) > CONTEXT_TOKENS
        ):
            del context[0]
        return context

    def _open_caches(self) -> None:
        partner = ThreadPoolExecutor(1, "lane") if self.lanes > 1 else None
        jobs: tuple[Job, ...] = ("voice", "backward")
        self._caches = {
            job: TreeCache(self._session, self.settings.shape, self.prompter.prefix(job), partner)
            for job in jobs
        }
        self._plant([], self._columns([]))  # The backward job's trunk never changes.

    def _columns(self, texts: Sequence[Ids]) -> Ids:
        # Token 0 is always among the extras, so that the graph never gathers an empty list.
        tokens = np.unique(np.concatenate([[0], *texts]))
        return np.concatenate([self._shortlist, tokens[self._unlisted[tokens]]])

    def _plant(self, context: list[Encoded], columns: Ids) -> tuple[TreeCache, Floats]:
        """Lay the context out up to the reply's label; without context, for the backward job."""
        job: Job = "voice" if context else "backward"
        cache, passage = self._caches[job], self.prompter.passage(job, [*context, NOTHING])
        modifier = self._modifier[np.roll(passage.ids, 1)]
        emphasis = np.square(passage.salience * (1 + modifier)).sum(1)
        bias = passage.listening() * BIAS_CEILING * np.tanh(emphasis / BIAS_CEILING)
        extra = columns[len(self._shortlist) :]
        return cache, cache.plant(passage.ids[:-1], bias[:-1, :-1].astype(np.float32), extra)

    def _score(
        self,
        cache: TreeCache,
        first: Floats,
        sequences: list[list[int]],
        counts: list[int],
        columns: Ids,
    ) -> list[TurnScore]:
        """Score the last `counts[i]` tokens of each sequence as a branch of the cache's trunk.

        `first` is the distribution after the trunk.
        """
        column_of = np.zeros(len(self.vocabulary), np.int64)
        column_of[columns] = np.arange(len(columns))
        trie = Trie([sequence[:-1] for sequence in sequences])
        # A token is predicted by the node before it.
        nodes = _last(([TRUNK, *path] for path in trie.paths), counts)
        ids = _last(sequences, counts)
        wanted = column_of[ids]
        log_probs, likeliest = cache.read(trie, nodes, wanted, columns[len(self._shortlist) :])
        opens = nodes == TRUNK
        log_probs[opens] = first[0, wanted[opens]]
        likeliest[opens] = first.argmax() == wanted[opens]
        spans = (slice(*ends) for ends in pairwise(accumulate(counts, initial=0)))
        return [TurnScore(ids[span], log_probs[span], likeliest[span]) for span in spans]


def _last(sequences: Iterable[list[int]], counts: list[int]) -> Ids:
    """The last few of each sequence, end to end."""
    ends = (sequence[-count:] for sequence, count in zip(sequences, counts, strict=True))
    return np.fromiter(chain.from_iterable(ends), np.int64)
