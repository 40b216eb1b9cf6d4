"""A flat key-value cache that holds a tree: one trunk of context, and branches that share it.

The graph writes into the cache in place. Which slots a token may see is only a mask, so
hypotheses share their history and nothing is copied when a beam is reordered.
"""

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.transformer.base import Shape

HIDDEN = np.float32(-1e9)
FIRST_CAPACITY = 384
# Dead slots cost attention time on every step; dropping them costs one copy of the live ones.
DEAD_SLOTS_TOLERATED = 48


class TreeCache:
    def __init__(self, session: InferenceSession, shape: Shape, prefix: Ids) -> None:
        self._session = session
        self._binding = session.io_binding()
        self._memory = np.zeros((2 * shape.layers, shape.kv_heads, 0, shape.head_width), np.float32)
        self._size, self._prefix = 0, len(prefix)
        self._trunk_bias = np.zeros(len(prefix), np.float32)
        positions, unbiased = np.arange(len(prefix)), np.zeros((len(prefix),) * 2, np.float32)
        self._run(prefix, positions, unbiased, positions[-1:], prefix[:1])

    def plant(self, tokens: Ids, bias: Floats, extra: Ids) -> Floats:
        """Make the prefix and `tokens` the trunk; return the next distribution, [1, columns].

        `bias` is [tokens, tokens]; the branches inherit its last row. Only the prefix is kept
        from call to call: rounding depends on how tokens are batched, and a seeded reply must
        not depend on the conversation before it.
        """
        self._size = self._prefix
        bias = np.pad(bias, ((0, 0), (self._prefix, 0)))
        self._trunk_bias, rows = bias[-1], np.arange(len(tokens))
        return self._run(tokens, self._prefix + rows, bias, rows[-1:], extra)

    def grow(self, tokens: Ids, lineage: Flags, wanted: Ids, extra: Ids) -> Floats:
        """Add branch tokens and return the distributions after the wanted ones.

        `lineage` [tokens, branch slots + tokens] marks each token's ancestors and itself.
        Branch slots beyond its width are forgotten.
        """
        trunk = len(self._trunk_bias)
        self._size = trunk + lineage.shape[1] - len(tokens)
        bias = np.empty((len(tokens), trunk + lineage.shape[1]), np.float32)
        bias[:, :trunk] = self._trunk_bias
        bias[:, trunk:] = np.where(lineage, np.float32(0), HIDDEN)
        return self._run(tokens, trunk - 1 + lineage.sum(1), bias, wanted, extra)

    def prune(self, lineage: Flags) -> Flags:
        """Drop the slots that no hypothesis descends from, and return the narrower lineage."""
        live = np.flatnonzero(lineage.any(0))
        if lineage.shape[1] - len(live) <= DEAD_SLOTS_TOLERATED:
            return lineage
        settled = int((live == np.arange(len(live))).sum())
        branches = self._memory[:, :, len(self._trunk_bias) :]
        branches[:, :, settled : len(live)] = branches[:, :, live[settled:]]
        return lineage[:, live]

    def _run(self, tokens: Ids, positions: Ids, bias: Floats, wanted: Ids, extra: Ids) -> Floats:
        total = self._size + len(tokens)
        self._reserve(total)
        inputs = {
            "tokens": np.ascontiguousarray(tokens),
            "positions": positions[None],
            "bias": np.ascontiguousarray(bias[None, None]),
            "last": np.array([total - 1], np.int32),
            "total": np.array(total, np.int32),
            "wanted": wanted,
            "extra": extra,
        }
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.bind_output("log_probs")
        self._session.run_with_iobinding(self._binding)
        self._size = total
        log_probs: Floats = self._binding.get_outputs()[0].numpy()[0]
        return log_probs

    def _reserve(self, slots: int) -> None:
        if slots <= self._memory.shape[2]:
            return
        tensors, heads, _, width = self._memory.shape
        memory = np.zeros((tensors, heads, max(FIRST_CAPACITY, slots * 3 // 2), width), np.float32)
        memory[:, :, : self._size] = self._memory[:, :, : self._size]
        self._memory = memory
        self._binding.bind_output("log_probs")  # Bound first, so that it is output 0.
        for index in range(tensors):
            name = f"{('key', 'value')[index % 2]}.{index // 2}"
            view = OrtValue.ortvalue_from_numpy(memory[index : index + 1])
            self._binding.bind_ortvalue_input(name, view)
            self._binding.bind_ortvalue_output(f"{name}.out", view)
