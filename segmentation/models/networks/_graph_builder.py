"""Assembling an ONNX graph from a network's official weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

# In a compact graph, this many weights share a scale.
BLOCK = 64
RUNTIME = "com.microsoft"
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Graph:
    """Each method adds nodes, and returns the name of the last one's result.

    A `compact` graph keeps a byte for each weight of its linear layers, and is no faster.
    """

    def __init__(self, weights: Mapping[str, np.ndarray], *, compact: bool = False) -> None:
        self.weights, self._compact = weights, compact
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: type[np.generic], shape: list[int | str]) -> str:
        self._inputs.append(_port(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are nodes' names or constant values."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: str, name: str, scale: Any = 1.0) -> str:
        weight, bias = self.pair(name)
        return self.op("Add", self._product(x, weight.T * scale), bias * scale)

    def norm(self, x: str, name: str, epsilon: float = 1e-6) -> str:
        return self.op("LayerNormalization", x, *self.pair(name), epsilon=epsilon)

    def planes(self, pixels: str, mean: Any, spread: Any) -> str:
        """Map uint8 (images, height, width, 3) to standardised (images, 3, height, width)."""
        x = self.op("Sub", self.op("Cast", pixels, to=_type(np.float32)), 255 * np.array(mean))
        return self.op("Transpose", self.op("Div", x, 255 * np.array(spread)), perm=[0, 3, 1, 2])

    def patches(self, pixels: str, name: str, mean: Any, spread: Any) -> str:
        """Map uint8 (images, height, width, 3) to a token for each patch, row by row."""
        weight, bias = self.pair(name)
        x = self.op(
            "Conv", self.planes(pixels, mean, spread), weight, bias, strides=weight.shape[2:]
        )
        return self.op("Transpose", self.op("Reshape", x, [0, len(bias), -1]), perm=[0, 2, 1])

    def attention(self, x: str, query: str, key: str, value: str, heads: int) -> str:
        """Attend with the three named projections, and return the heads side by side."""
        queries = self.linear(x, query, (len(self.pair(query)[1]) // heads) ** -0.5)
        return self.attend(queries, self.linear(x, key), self.linear(x, value), heads)

    def attend(self, queries: str, keys: str, values: str, heads: int) -> str:
        """Each is (batch, tokens, width), the queries scaled. A batch of one serves for all."""

        def split(x: str, order: list[int]) -> str:
            return self.op("Transpose", self.op("Reshape", x, [0, 0, heads, -1]), perm=order)

        likeness = self.op("MatMul", split(queries, [0, 2, 1, 3]), split(keys, [0, 2, 3, 1]))
        mixed = self.op("MatMul", self.op("Softmax", likeness), split(values, [0, 2, 1, 3]))
        return self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])

    def finish(self, *outputs: str) -> bytes:
        ports = [_port(name, np.float32, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "graph", self._inputs, ports, self._constants)
        sets = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=sets, ir_version=9).SerializeToString())

    def _product(self, x: str, matrix: np.ndarray) -> str:
        if not self._compact:
            return self.op("MatMul", x, matrix)
        inputs, outputs = matrix.shape
        blocks = matrix.T.reshape(outputs, -1, BLOCK)
        steps = np.abs(blocks).max(axis=2, initial=1e-12) / 127
        levels = (np.round(blocks / steps[..., None]) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK}
        return self.op("MatMulNBits", x, levels, steps, domain=RUNTIME, accuracy_level=4, **shape)

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self._constants)}"
        array = array.astype({"f": np.float32, "u": np.uint8}.get(array.dtype.kind, np.int64))
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _type(kind: type[np.generic]) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(kind)))


def _port(name: str, kind: type[np.generic], shape: list[int | str] | None) -> Any:
    return helper.make_tensor_value_info(name, _type(kind), shape)
