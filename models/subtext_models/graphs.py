"""Builds ONNX graphs over int8 weights, from NumPy arrays and without torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from subtext_models.arrays import Floats
from subtext_models.quantisation import quantise, round_along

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

    def add_matrix(self, name: str, matrix: Floats) -> None:
        """Store [outputs, inputs] as int8 [inputs, outputs], with a scale for each output."""
        levels, scale = quantise(matrix)
        self.add(name, levels.T)
        self.add(f"{name}.scale", scale)

    def add_table(self, name: str, table: Floats) -> None:
        levels, scale = round_along(table, 1)
        self.add(name, levels)
        self.add(f"{name}.scale", scale)


class Graph:
    def __init__(self, weights: Weights, *, integer: bool) -> None:
        self.weights, self.integer = weights, integer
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
        """Levels of x [batch, rows, inputs], and each row's peak, which they are relative to.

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
        """x [batch, rows, inputs] times a weight [inputs, outputs]."""
        if self.integer:
            return self.multiply(*self.quantise(x), weight)
        return self.op("MatMul", x, self.op("DequantizeLinear", weight, f"{weight}.scale", axis=1))

    def save(self, path: Path, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> None:
        stored = [*self.weights.tensors.values(), *self.constants]
        model = helper.make_model(
            helper.make_graph(self.nodes, path.stem, inputs, outputs, stored),
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)],
            ir_version=10,
        )
        path.write_bytes(model.SerializeToString())
