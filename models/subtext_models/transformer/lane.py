"""One thread's way through the graph: its own key-value slots, which the graph fills in place."""

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from subtext_models.arrays import Floats, Ids
from subtext_models.transformer.base import Shape

FIRST_CAPACITY = 256


class Lane:
    def __init__(self, session: InferenceSession, shape: Shape) -> None:
        self._session = session
        self._binding = session.io_binding()
        # [keys and values of every layer, kv_heads, slots, head_width]
        self.memory = np.zeros((2 * shape.layers, shape.kv_heads, 0, shape.head_width), np.float32)

    def run(self, tokens: Ids, positions: Ids, bias: Floats, wanted: Ids, extra: Ids) -> Floats:
        """The tokens take the last of the slots that `bias` [tokens, slots] spans."""
        total = bias.shape[1]
        self.reserve(total)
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
        log_probs: Floats = self._binding.get_outputs()[0].numpy()[0]
        return log_probs

    def reserve(self, slots: int) -> None:
        tensors, heads, capacity, width = self.memory.shape
        if slots <= capacity:
            return
        memory = np.zeros((tensors, heads, max(FIRST_CAPACITY, slots * 3 // 2), width), np.float32)
        memory[:, :, :capacity] = self.memory
        self.memory = memory
        self._binding.bind_output("log_probs")  # Bound first, so that it is output 0.
        for index in range(tensors):
            name = f"{('key', 'value')[index % 2]}.{index // 2}"
            view = OrtValue.ortvalue_from_numpy(memory[index : index + 1])
            self._binding.bind_ortvalue_input(name, view)
            self._binding.bind_ortvalue_output(f"{name}.out", view)
