"""A flat key-value cache that holds a tree: one trunk of context, and branches that share it.

Which slots a token may see is only a mask, so hypotheses share their history and nothing is
copied when a beam is reordered. Given a partner thread, it computes new branches that do not
depend on each other in two lanes at once.
"""

from concurrent.futures import Executor, wait

import numpy as np
from onnxruntime import InferenceSession

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.transformer.base import Shape
from subtext_models.transformer.lane import Lane

HIDDEN = np.float32(-1e9)
# Dead slots cost attention time on every step; dropping them costs one copy of the live ones.
DEAD_SLOTS_TOLERATED = 48


class TreeCache:
    def __init__(
        self, session: InferenceSession, shape: Shape, prefix: Ids, partner: Executor | None
    ) -> None:
        self._lane, self._second = Lane(session, shape), Lane(session, shape)
        self._partner, self._prefix = partner, len(prefix)
        self._mirrored = 0  # how many leading slots are the same in both lanes
        self._trunk_bias = np.zeros(len(prefix), np.float32)
        positions, unbiased = np.arange(len(prefix)), np.zeros((len(prefix),) * 2, np.float32)
        self._lane.run(prefix, positions, unbiased, positions[-1:], prefix[:1])

    def plant(self, tokens: Ids, bias: Floats, extra: Ids) -> Floats:
        """Make the prefix and `tokens` the trunk; return the next distribution, [1, columns].

        `bias` is [tokens, tokens]; the branches inherit its last row. Only the prefix is kept
        from call to call: rounding depends on how tokens are batched, and a seeded reply must
        not depend on the conversation before it.
        """
        bias = np.pad(bias, ((0, 0), (self._prefix, 0)))
        self._trunk_bias, rows = bias[-1], np.arange(len(tokens))
        self._mirrored = min(self._mirrored, self._prefix)
        return self._lane.run(tokens, self._prefix + rows, bias, rows[-1:], extra)

    def grow(self, tokens: Ids, lineage: Flags, wanted: Ids, extra: Ids) -> Floats:
        """Add branch tokens and return the distributions after the wanted ones, which ascend.

        `lineage` [tokens, branch slots + tokens] marks each token's ancestors and itself.
        Branch slots beyond its width are forgotten.
        """
        trunk = len(self._trunk_bias)
        bias = np.empty((len(tokens), trunk + lineage.shape[1]), np.float32)
        bias[:, :trunk] = self._trunk_bias
        bias[:, trunk:] = np.where(lineage, np.float32(0), HIDDEN)
        positions, kept = trunk - 1 + lineage.sum(1), bias.shape[1] - len(tokens)
        self._mirrored = min(self._mirrored, kept)
        cut = _even_cut(lineage[:, kept - trunk :], wanted)
        if not (cut and self._partner):
            return self._lane.run(tokens, positions, bias, wanted, extra)

        def run(lane: Lane, rows: slice) -> Floats:
            own = np.hstack([bias[rows, :kept], bias[rows, kept:][:, rows]])
            chosen = wanted[(rows.start <= wanted) & (wanted < rows.stop)] - rows.start
            return lane.run(tokens[rows], positions[rows], own, chosen, extra)

        self._mirror(kept, bias.shape[1])
        later = self._partner.submit(run, self._second, slice(cut, len(tokens)))
        try:
            earlier = run(self._lane, slice(0, cut))
        finally:
            wait([later])
        made = self._second.memory[:, :, kept : bias.shape[1] - cut]
        self._lane.memory[:, :, kept + cut : bias.shape[1]] = made
        return np.concatenate([earlier, later.result()])

    def prune(self, lineage: Flags) -> Flags:
        """Drop the slots that no hypothesis descends from, and return the narrower lineage."""
        live = np.flatnonzero(lineage.any(0))
        if lineage.shape[1] - len(live) <= DEAD_SLOTS_TOLERATED:
            return lineage
        trunk, settled = len(self._trunk_bias), int((live == np.arange(len(live))).sum())
        branches = self._lane.memory[:, :, trunk:]
        branches[:, :, settled : len(live)] = branches[:, :, live[settled:]]
        self._mirrored = min(self._mirrored, trunk + settled)
        return lineage[:, live]

    def _mirror(self, kept: int, total: int) -> None:
        self._lane.reserve(total)
        self._second.reserve(total)
        stale = slice(self._mirrored, kept)
        self._second.memory[:, :, stale] = self._lane.memory[:, :, stale]
        self._mirrored = kept


def _even_cut(ancestry: Flags, wanted: Ids) -> int:
    """The most central row from which on none descends from a row before it, or 0.

    Each side must have a wanted row, since the graph cannot return none.
    """
    if len(wanted) < 2:
        return 0
    rows = np.arange(len(ancestry))
    oldest_needed = np.minimum.accumulate(ancestry.argmax(1)[::-1])[::-1]
    cuts = rows[(oldest_needed == rows) & (wanted[0] < rows) & (rows <= wanted[-1])]
    return int(min(cuts, key=lambda cut: abs(2 * cut - len(rows)), default=0))
