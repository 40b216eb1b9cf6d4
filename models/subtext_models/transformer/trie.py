"""Packs token sequences into trees, so that a shared beginning is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from subtext_models.arrays import Flags

# Larger trees multiply matrices a little faster, but every node attends to all the others.
NODES_PER_TREE = 128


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

    def lineage(self) -> Flags:
        """[nodes, nodes]: each node's ancestors and itself."""
        lineage = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                lineage[node] |= lineage[parent]
        return lineage


def pack(sequences: Sequence[list[int]]) -> Iterator[Trie]:
    """Sorting brings alike beginnings together and makes the trees independent of the order."""
    trie = Trie()
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        if len(trie.tokens) >= NODES_PER_TREE:
            yield trie
            trie = Trie()
        trie.add(index, sequences[index])
    if trie.paths:
        yield trie
