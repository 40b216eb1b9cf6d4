"""Traces a recurrent network into ONNX graphs whose weights are stored as int8.

The weights become floats as the graph loads. The networks are small enough for that to be
quick, it runs on CUDA too, and a score never depends on what else is in the batch.
"""

import io
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from subtext_models.networks.recurrent import RecurrentNetwork
from subtext_models.quantisation import round_along

SMALLEST_QUANTISED = 4096
AXES = {
    "ids": {0: "batch", 1: "tokens"},
    "salience": {0: "batch", 1: "tokens"},
    "context": {0: "batch"},
    "state": {1: "batch"},
    "memory": {0: "batch", 1: "source"},
    "bias": {0: "batch", 1: "source"},
}


class _Method(nn.Module):
    def __init__(self, network: RecurrentNetwork, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, *inputs: Tensor) -> Any:
        return tuple(getattr(self.network, self.name)(*inputs))


def export_graphs(network: RecurrentNetwork, folder: Path, direction: str) -> None:
    ids = torch.ones(2, 3, dtype=torch.long)
    source = {
        "ids": ids,
        "salience": torch.zeros(2, 3, 3),
        "context": torch.zeros(2, network.settings.hidden),
    }
    with torch.no_grad():
        state, memory, bias, _ = network.eval().read(**source)
    target = {"ids": ids, "state": state, "memory": memory, "bias": bias}
    for name, inputs in (("read", source), ("write", target)):
        model = _trace(_Method(network, name).eval(), inputs)
        _store_as_int8(model.graph)
        onnx.save(model, folder / f"{direction}.{name}.onnx")


def _trace(method: _Method, inputs: dict[str, Tensor]) -> onnx.ModelProto:
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter keeps recurrent layers as single operators of any length.
        torch.onnx.export(
            method,
            tuple(inputs.values()),
            buffer,
            input_names=list(inputs),
            dynamic_axes={name: AXES[name] for name in inputs},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def _store_as_int8(graph: onnx.GraphProto) -> None:
    for tensor in list(graph.initializer):
        array, name = numpy_helper.to_array(tensor), tensor.name
        if array.ndim < 2 or min(array.shape[-2:]) <= 3 or array.size < SMALLEST_QUANTISED:
            continue
        shorter_axis = -1 if array.shape[-1] <= array.shape[-2] else -2
        levels, scale = round_along(array, shorter_axis)
        tensor.CopyFrom(numpy_helper.from_array(levels, f"{name}.int8"))
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
        cast = helper.make_node("Cast", [f"{name}.int8"], [f"{name}.float"], to=tensor.FLOAT)
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.float", f"{name}.scale"], [name]))
        graph.node.insert(0, cast)
