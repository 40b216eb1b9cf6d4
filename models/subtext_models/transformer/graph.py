"""Writes the one ONNX graph that serves prefill, beam steps and rescoring.

Inputs, for `new` tokens that join a flat cache and bring it to `total` slots:

    tokens [new], positions [1, new], bias [1, 1, new, total] (the ancestor mask plus affect),
    last [1] = total - 1, total [], wanted [rows] (whose distributions to return),
    extra [n] (tokens to score after the shortlist), and key.L, value.L [1, kv_heads, slots, 64].

Both graphs of a bundle read the same int8 weights. The CPU one multiplies integers; the CUDA
one turns the weights into floats, because the integer operators have no CUDA kernels.
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto, helper

from subtext_models.graphs import CONTRIB, Graph, Weights
from subtext_models.transformer.settings import Shape


class _Tree(Graph):
    def __init__(self, shape: Shape, weights: Weights, *, integer: bool) -> None:
        super().__init__(weights, integer=integer)
        self.shape = shape

    def add_and_norm(self, residual: str, update: str, gain: str) -> tuple[str, str]:
        # Apart, these two are faster than ONNX Runtime's fused operator.
        total, epsilon = self.op("Add", residual, update), self.shape.epsilon
        return total, self.op("SimplifiedLayerNormalization", total, gain, epsilon=epsilon, axis=-1)

    def attend(self, x: str, layer: int) -> str:
        qkv = self.project(x, f"{layer}.qkv")
        mixed = self.op(
            "GroupQueryAttention",
            *(qkv, "", "", f"key.{layer}", f"value.{layer}", "last", "total"),
            *("cosines", "sines", "positions", "bias"),
            outputs=[f"mixed.{layer}", f"key.{layer}.out", f"value.{layer}.out"],
            num_heads=self.shape.heads,
            kv_num_heads=self.shape.kv_heads,
            do_rotary=1,
            domain=CONTRIB,
        )
        return self.project(mixed, f"{layer}.out")

    def feed_forward(self, x: str, layer: int) -> str:
        gate, up, down = (f"{layer}.{name}" for name in ("gate", "up", "down"))
        if not self.integer:
            return self.project(self.gated(self.project(x, gate), self.project(x, up)), down)
        # `up` is linear in its rows' peaks, so they are applied after `down`, to fewer numbers.
        levels, peak = self.quantise(x)
        unscaled = self.multiply(levels, self.constant(1, np.float32), up)
        hidden, hidden_peak = self.quantise(self.gated(self.multiply(levels, peak, gate), unscaled))
        return self.multiply(hidden, self.op("Mul", hidden_peak, peak), down)

    def gated(self, gate: str, up: str) -> str:
        return self.op("Mul", self.op("QuickGelu", gate, alpha=1.0, domain=CONTRIB), up)

    def predict(self, x: str) -> None:
        common = self.project(x, "head")
        extra = self.op("Transpose", self.look_up("output", "extra"))
        logits = self.op("Concat", common, self.op("MatMul", x, extra), axis=2)
        self.op("LogSoftmax", logits, axis=2, outputs=["log_probs"])

    def run_layers(self) -> None:
        update = self.op("Unsqueeze", self.look_up("input", "tokens"), self.constant([0]))
        residual = self.op("Sub", update, update)
        for layer in range(self.shape.layers):
            residual, x = self.add_and_norm(residual, update, f"{layer}.qkv.gain")
            update = self.attend(x, layer)
            if layer == self.shape.layers - 1:  # The cache is complete; drop the unwanted rows.
                residual = self.op("Gather", residual, "wanted", axis=1)
                update = self.op("Gather", update, "wanted", axis=1)
            residual, x = self.add_and_norm(residual, update, f"{layer}.gate_up.gain")
            update = self.feed_forward(x, layer)
        self.predict(self.add_and_norm(residual, update, "head.gain")[1])


def write_graph(path: Path, shape: Shape, weights: Weights, *, integer: bool) -> None:
    graph = _Tree(shape, weights, integer=integer)
    graph.run_layers()
    declare = helper.make_tensor_value_info
    cache = [f"{kind}.{layer}" for layer in range(shape.layers) for kind in ("key", "value")]
    slots: list[int | str] = [1, shape.kv_heads, "slots", shape.head_width]
    inputs = [
        declare("tokens", TensorProto.INT64, ["new"]),
        declare("positions", TensorProto.INT64, [1, "new"]),
        declare("bias", TensorProto.FLOAT, [1, 1, "new", "seen"]),
        declare("last", TensorProto.INT32, [1]),
        declare("total", TensorProto.INT32, []),
        declare("wanted", TensorProto.INT64, ["rows"]),
        declare("extra", TensorProto.INT64, ["extras"]),
        *(declare(name, TensorProto.FLOAT, slots) for name in cache),
    ]
    outputs = [
        declare("log_probs", TensorProto.FLOAT, [1, "rows", "columns"]),
        *(declare(f"{name}.out", TensorProto.FLOAT, slots) for name in cache),
    ]
    graph.save(path, inputs, outputs)
