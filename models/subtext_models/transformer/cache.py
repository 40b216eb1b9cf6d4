"""A key-value cache that holds a tree: one trunk of context, and branches that share it.

Given a partner thread, it computes half of the new branches in each of two lanes at once.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, wait
from typing import TypeVar

import numpy as np
from onnxruntime import InferenceSession

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.transformer.lane import Lane, widened
from subtext_models.transformer.settings import Shape
from subtext_models.transformer.trie import Trie

# Each pass reads all the weights however few its nodes, but every node attends to all the others.
NODES_PER_PASS = 80
# With the trunk, this stays under the rotary table's length, which also bounds the slots.
MOST_BEAM_SLOTS = 320
T = TypeVar("T")


class TreeCache:
    def __init__(
        self, session: InferenceSession, shape: Shape, prefix: Ids, partner: Executor | None
    ) -> None:
        self._lanes = [Lane(session, shape) for _ in range(2 if partner else 1)]
        self._partner, self._prefix = partner, len(prefix)
        self._lanes[0].plant(prefix, np.zeros((len(prefix),) * 2, np.float32), prefix[:1])
        self._beam = self._lanes[0].branches[:, :, :0]  # the slots of a search's hypotheses

    def plant(self, tokens: Ids, bias: Floats, extra: Ids) -> Floats:
        """Make the prefix and `tokens` the trunk; return the next distribution, [1, columns].

        `bias` is [tokens, tokens]. Only the prefix is kept from call to call: rounding depends on
        how tokens are batched, and a seeded reply must not depend on the conversation before it.
        """
        first, *others = self._lanes
        log_probs = first.plant(tokens, np.pad(bias, ((0, 0), (self._prefix, 0))), extra)
        for lane in others:
            lane.copy_trunk(first)
        return log_probs

    def extend(self, paths: Ids, tokens: Ids, extra: Ids) -> tuple[Ids, Floats]:
        """Add a token to each of `paths` [hypotheses, slots], and forget every other branch.

        Returns the longer paths and the distributions after them.
        """
        free = np.setdiff1d(np.arange(paths.size + len(tokens)), paths)[: len(tokens)]
        if free[-1] >= self._beam.shape[2]:
            self._beam = widened(self._beam, free[-1])
        paths = np.column_stack([paths, free])

        def run(lane: Lane, rows: Ids) -> Floats:
            old = np.unique(paths[rows, :-1])
            if len(old) + len(rows) > MOST_BEAM_SLOTS and len(rows) > 1:
                return np.concatenate([run(lane, half) for half in np.array_split(rows, 2)])
            lineage = (paths[rows, :, None] == np.append(old, free[rows])).any(1)
            wanted = np.arange(len(rows))
            log_probs = lane.grow(self._beam[:, :, old], tokens[rows], lineage, wanted, extra)
            self._beam[:, :, free[rows]] = lane.branches[:, :, len(old) : len(old) + len(rows)]
            return log_probs

        # With relatives in one lane, each lane needs about half of the ancestors.
        order = np.lexsort(paths.T[::-1])
        log_probs = self._share(run, np.array_split(order, len(self._lanes)))
        return paths, np.concatenate(log_probs)[order.argsort()]

    def read(self, trie: Trie, nodes: Ids, columns: Ids, extra: Ids) -> tuple[Floats, Flags]:
        """Each column's log-probability after its node, and whether it is the likeliest there."""
        log_probs, likeliest = np.zeros(len(nodes), np.float32), np.zeros(len(nodes), bool)

        def walk(lane: Lane, share: Ids) -> None:
            route, held = np.append(trie.ancestors(share[0]), share), share[:0]
            for new in np.array_split(route, -(-len(route) // NODES_PER_PASS)):
                old = trie.ancestors(new[0])
                ancestors = lane.branches[:, :, held.searchsorted(old)]
                held = np.append(old, new)
                asked = np.flatnonzero((nodes >= max(new[0], share[0])) & (nodes <= new[-1]))
                places = new.searchsorted(nodes[asked])
                wanted = np.union1d(places, [len(new) - 1])  # The graph cannot return no rows.
                lineage = trie.lineage(held)[len(old) :]
                after = lane.grow(ancestors, trie.tokens[new], lineage, wanted, extra)
                rows = wanted.searchsorted(places)
                log_probs[asked] = after[rows, columns[asked]]
                likeliest[asked] = after.argmax(1)[rows] == columns[asked]

        self._share(walk, np.split(np.arange(len(trie)), [trie.middle()] if self._partner else []))
        return log_probs, likeliest

    def _share(self, work: Callable[[Lane, Ids], T], shares: Sequence[Ids]) -> list[T]:
        jobs = [job for job in zip(self._lanes, shares, strict=True) if len(job[1])]
        if len(jobs) < 2 or not self._partner:
            return [work(*job) for job in jobs]
        later = self._partner.submit(work, *jobs[1])
        try:
            return [work(*jobs[0]), later.result()]
        finally:
            wait([later])
