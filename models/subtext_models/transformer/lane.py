"""One thread's way through the graph: its own key-value slots, which the graph fills in place.

The first slots hold the trunk, which every token sees. Those after it hold only the branches
that the tokens at hand descend from, because attention costs as much for a masked slot.
"""

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from subtext_models.arrays import Flags, Floats, Ids
from subtext_models.transformer.settings import Shape

FIRST_CAPACITY = 256
HIDDEN = np.float32(-1e9)


class Lane:
    def __init__(self, session: InferenceSession, shape: Shape) -> None:
        self._session = session
        self._binding = session.io_binding()
        self._trunk_bias = np.zeros(0, np.float32)
        # [keys and values of every layer, kv_heads, slots, head_width]
        self._slots = np.zeros((2 * shape.layers, shape.kv_heads, 0, shape.head_width), np.float32)

    @property
    def branches(self) -> Floats:
        return self._slots[:, :, len(self._trunk_bias) :]

    def plant(self, tokens: Ids, bias: Floats, extra: Ids) -> Floats:
        """End the trunk with `tokens`, and return the next distribution.

        `bias` is [tokens, trunk]; the branches inherit its last row.
        """
        self._trunk_bias, rows = bias[-1], np.arange(len(tokens))
        return self._run(tokens, bias.shape[1] - len(tokens) + rows, bias, rows[-1:], extra)

    def copy_trunk(self, other: "Lane") -> None:
        self._trunk_bias, trunk = other._trunk_bias, len(other._trunk_bias)
        self._reserve(trunk)
        self._slots[:, :, :trunk] = other._slots[:, :, :trunk]

    def grow(
        self, ancestors: Floats, tokens: Ids, lineage: Flags, wanted: Ids, extra: Ids
    ) -> Floats:
        """Make the branches `ancestors`, then `tokens`; return the distributions after `wanted`.

        `lineage` [tokens, ancestors + tokens] marks each token's ancestors and itself.
        """
        trunk = len(self._trunk_bias)
        bias = np.empty((len(tokens), trunk + lineage.shape[1]), np.float32)
        bias[:, :trunk] = self._trunk_bias
        bias[:, trunk:] = np.where(lineage, np.float32(0), HIDDEN)
        self._reserve(bias.shape[1])
        self.branches[:, :, : ancestors.shape[2]] = ancestors
        return self._run(tokens, trunk - 1 + lineage.sum(1), bias, wanted, extra)

    def _run(self, tokens: Ids, positions: Ids, bias: Floats, wanted: Ids, extra: Ids) -> Floats:
        """The tokens take the last of the slots that `bias` [tokens, slots] spans."""
        total = bias.shape[1]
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
        log_probs: Floats = self._binding.get_outputs_as_ortvaluevector()[0].numpy()[0]
        return log_probs

    def _reserve(self, count: int) -> None:
        if count <= self._slots.shape[2]:
            return
        self._slots = widened(self._slots, count)
        self._binding.bind_output("log_probs")  # Bound first, so that it is output 0.
        for index in range(len(self._slots)):
            name = f"{('key', 'value')[index % 2]}.{index // 2}"
            view = OrtValue.ortvalue_from_numpy(self._slots[index : index + 1])
            self._binding.bind_ortvalue_input(name, view)
            self._binding.bind_ortvalue_output(f"{name}.out", view)


def widened(slots: Floats, count: int) -> Floats:
    """A copy with room to spare beyond `count` slots."""
    tensors, heads, capacity, width = slots.shape
    wider = np.zeros((tensors, heads, max(FIRST_CAPACITY, count * 3 // 2), width), np.float32)
    wider[:, :, :capacity] = slots
    return wider
