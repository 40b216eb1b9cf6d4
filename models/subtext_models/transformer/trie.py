"""Token sequences as one tree, so that a shared beginning is computed once."""

from collections.abc import Sequence

import numpy as np

from subtext_models.arrays import Flags, Ids

TRUNK = -1


class Trie:
    """Nodes are numbered depth first, whatever the order of the sequences.

    So the only earlier nodes that a run of consecutive ones needs are its first one's ancestors.
    """

    def __init__(self, sequences: Sequence[list[int]]) -> None:
        self.paths: list[list[int]] = [[] for _ in sequences]  # each sequence's nodes
        nodes: dict[tuple[int, int], int] = {}  # by parent and token
        depths: dict[int, int] = {}
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            node = TRUNK
            for depth, token in enumerate(sequences[index]):
                node = nodes.setdefault((node, token), len(nodes))
                depths[node] = depth
                self.paths[index].append(node)
        self.parents, self.tokens = np.array(list(nodes), np.int64).reshape(-1, 2).T
        self._depths = np.array(list(depths.values()))

    def __len__(self) -> int:
        return len(self.tokens)

    def ancestors(self, node: int) -> Ids:
        found = []
        while (node := self.parents[node]) != TRUNK:
            found.append(node)
        return np.array(found[::-1], np.int64)

    def lineage(self, nodes: Ids) -> Flags:
        """[nodes, nodes]: each one's ancestors and itself. Ascending, and with all ancestors."""
        lineage = np.eye(len(nodes), dtype=bool)
        for place, parent in enumerate(self.parents[nodes]):
            if parent != TRUNK:
                lineage[place] |= lineage[nodes.searchsorted(parent)]
        return lineage

    def middle(self) -> int:
        """Where to halve the work, given that the second half repeats its first's ancestors."""
        before = np.arange(len(self) + 1)
        return int(np.maximum(before, len(self) - before + np.append(self._depths, 0)).argmin())
