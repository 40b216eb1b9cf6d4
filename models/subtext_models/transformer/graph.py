"""Writes the one ONNX graph that serves prefill, beam steps and rescoring.

Inputs, for `new` tokens that join a flat cache and bring it to `total` slots:

    tokens [new], positions [1, new], bias [1, 1, new, total] (the ancestor mask plus affect),
    last [1] = total - 1, total [], wanted [rows] (whose distributions to return),
    extra [n] (tokens to score after the shortlist), and key.L, value.L [1, kv_heads, slots, 64].

Both graphs of a bundle read the same int8 weights. The CPU one multiplies integers; the CUDA
one turns the weights into floats, because the integer operators have no CUDA kernels.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from subtext_models.transformer.base import Shape

CONTRIB = "com.microsoft"
PAGE = 4096


class Weights:
    """Arrays appended to one file, where ONNX Runtime can map them without copying."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.tensors: dict[str, TensorProto] = {}

    def add(self, name: str, array: NDArray[Any]) -> None:
        self.file.write(bytes(-self.file.tell() % PAGE))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": Path(self.file.name).name, "offset": self.file.tell()}
        for key, value in (place | {"length": array.nbytes}).items():
            tensor.external_data.add(key=key, value=str(value))
        self.file.write(array.tobytes())
        self.tensors[name] = tensor


class _Graph:
    def __init__(self, shape: Shape, integer: bool) -> None:
        self.shape, self.integer = shape, integer
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, outputs: Sequence[str] = (), **attributes: Any) -> str:
        outputs = outputs or [f"{kind}.{len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def constant(self, value: Any, kind: type = np.int64) -> str:
        name = f"constant.{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, kind), name))
        return name

    def look_up(self, table: str, ids: str) -> str:
        rows = self.op("Cast", self.op("Gather", table, ids), to=TensorProto.FLOAT)
        return self.op("Mul", rows, self.op("Gather", f"{table}.scale", ids))

    def quantise(self, x: str) -> tuple[str, str]:
        """Levels of x [1, rows, inputs], and each row's peak, which they are relative to.

        With one scale for the whole tensor, outliers ruin the model.
        """
        peak = self.op("ReduceMax", self.op("Abs", x), self.constant([2]))
        step, zero = self.constant(1 / 127, np.float32), self.constant(128, np.uint8)
        return self.op("QuantizeLinear", self.op("Div", x, peak), step, zero), peak

    def multiply(self, levels: str, peak: str, weight: str) -> str:
        scale = self.op("Mul", f"{weight}.scale", self.constant(1 / 127, np.float32))
        zero = self.constant(128, np.uint8)
        return self.op("MatMulIntegerToFloat", levels, weight, peak, scale, zero, domain=CONTRIB)

    def project(self, x: str, weight: str) -> str:
        """x [1, rows, inputs] times a weight [inputs, outputs]."""
        if self.integer:
            return self.multiply(*self.quantise(x), weight)
        return self.op("MatMul", x, self.op("DequantizeLinear", weight, f"{weight}.scale", axis=1))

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
    graph = _Graph(shape, integer)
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
    stored = [*weights.tensors.values(), *graph.constants]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "tree", inputs, outputs, stored),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)],
        ir_version=10,
    )
    path.write_bytes(model.SerializeToString())
