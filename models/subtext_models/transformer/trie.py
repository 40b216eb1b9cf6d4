"""Packs token sequences into trees, so that a shared beginning is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from subtext_models.arrays import Flags

# Each pass reads all the weights however few its nodes, but every node attends to all the others.
NODES_PER_TREE = 96


@dataclass
class Trie:
    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)  # sequence index -> its nodes
    _children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, index: int, sequence: Sequence[int]) -> None:
        path = [-1]
        for token in sequence:
            node = self._children.setdefault((path[-1], token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.parents.append(path[-1])
            path.append(node)
        self.paths[index] = path[1:]

    def begin_another(self) -> None:
        """Later sequences share no node with earlier ones, so another lane can take them."""
        self._children.clear()

    def lineage(self) -> Flags:
        """[nodes, nodes]: each node's ancestors and itself."""
        lineage = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                lineage[node] |= lineage[parent]
        return lineage


def pack(sequences: Sequence[list[int]], lanes: int) -> Iterator[Trie]:
    """Tries that each hold a tree for every lane, all of about one size.

    Sorting brings alike beginnings together and makes the trees independent of the order.
    """
    order = sorted(range(len(sequences)), key=sequences.__getitem__)
    neighbours = pairwise([[], *(sequences[index] for index in order)])
    added = np.array([len(one) - _shared(before, one) for before, one in neighbours])
    nodes = added.sum() + 1
    trees = lanes * np.ceil(nodes / (lanes * NODES_PER_TREE))
    tree_of = (added.cumsum() - added / 2) * trees // nodes
    for number in np.unique(tree_of // lanes):
        trie = Trie()
        for lane in range(lanes):
            for place in np.flatnonzero(tree_of == number * lanes + lane):
                trie.add(order[place], sequences[order[place]])
            trie.begin_another()
        yield trie


def _shared(first: list[int], second: list[int]) -> int:
    """How many tokens two sequences begin with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))
