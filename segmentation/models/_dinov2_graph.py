"""DINOv2-small as an ONNX graph, assembled from the official weights."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

LAYERS, HEADS, WIDTH, PATCH, TRAINED_GRID = 12, 6, 384, 14, 37
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _Builder:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are nodes' names or constant values, and return its name."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: str, name: str, scale: Any = 1.0) -> str:
        weight, bias = self.pair(name)
        return self.op("Add", self.op("MatMul", x, weight.T * scale), bias * scale)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.pair(name), epsilon=1e-6)

    def embed(self, pixels: str) -> str:
        x = self.op("Cast", pixels, to=TensorProto.FLOAT)
        x = self.op("Sub", x, 255 * np.array(IMAGENET_MEAN))
        x = self.op("Transpose", self.op("Div", x, 255 * np.array(IMAGENET_STD)), perm=[0, 3, 1, 2])
        projection = self.pair("embeddings.patch_embeddings.projection")
        x = self.op("Conv", x, *projection, strides=[PATCH, PATCH])
        x = self.op("Transpose", self.op("Reshape", x, [0, WIDTH, -1]), perm=[0, 2, 1])
        # The class token's slot is zero here; its value arrives with the positions.
        return self.op("Add", self.op("Pad", x, [0, 1, 0, 0, 0, 0]), "positions")

    def block(self, x: str, name: str) -> str:
        h = self.norm(x, f"{name}.norm1")

        def heads(part: str, order: list[int], scale: float = 1.0) -> str:
            projected = self.linear(h, f"{name}.attention.attention.{part}", scale)
            split = self.op("Reshape", projected, [0, 0, HEADS, WIDTH // HEADS])
            return self.op("Transpose", split, perm=order)

        query = heads("query", [0, 2, 1, 3], (WIDTH // HEADS) ** -0.5)
        attention = self.op("Softmax", self.op("MatMul", query, heads("key", [0, 2, 3, 1])))
        h = self.op("MatMul", attention, heads("value", [0, 2, 1, 3]))
        h = self.op("Reshape", self.op("Transpose", h, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
        first, second = (self.weights[f"{name}.layer_scale{i}.lambda1"] for i in (1, 2))
        x = self.op("Add", x, self.linear(h, f"{name}.attention.output.dense", first))
        h = self.op("Gelu", self.linear(self.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.op("Add", x, self.linear(h, f"{name}.mlp.fc2", second))


def network_graph(weights_file: Path) -> bytes:
    """Map `pixels` (images, height, width, 3) and `positions` to tokens, the class token first."""
    builder = _Builder(load_file(weights_file))
    x = builder.embed("pixels")
    for layer in range(LAYERS):
        x = builder.block(x, f"encoder.layer.{layer}")
    inputs = [
        helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["images", "h", "w", 3]),
        helper.make_tensor_value_info("positions", TensorProto.FLOAT, [1, "tokens", WIDTH]),
    ]
    return _model(builder, inputs, builder.norm(x, "layernorm"))


def positions_graph(weights_file: Path) -> bytes:
    """Map `grid` (rows, columns) to the position embeddings, resized as in training.

    It is a graph of its own because its result can be kept for the next image of that shape.
    """
    builder = _Builder(load_file(weights_file))
    trained = builder.weights["embeddings.position_embeddings"]
    square = trained[0, 1:].T.reshape(1, WIDTH, TRAINED_GRID, TRAINED_GRID)
    sizes = builder.op("Concat", [1, WIDTH], "grid", axis=0)
    x = builder.op("Resize", square, "", "", sizes, mode="cubic")
    x = builder.op("Transpose", builder.op("Reshape", x, [1, WIDTH, -1]), perm=[0, 2, 1])
    x = builder.op("Concat", builder.weights["embeddings.cls_token"] + trained[:, :1], x, axis=1)
    return _model(builder, [helper.make_tensor_value_info("grid", TensorProto.INT64, [2])], x)


def _model(builder: _Builder, inputs: list[Any], output: str) -> bytes:
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [None, None, WIDTH])]
    graph = helper.make_graph(builder.nodes, "dinov2-small", inputs, outputs, builder.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    return bytes(model.SerializeToString())
