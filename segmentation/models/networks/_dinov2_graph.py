"""DINOv2-small as ONNX graphs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from segmentation.models.networks._graph_builder import IMAGENET, Graph

LAYERS, HEADS, WIDTH, TRAINED_GRID = 12, 6, 384, 37


def build(weights_file: Path) -> Iterator[bytes]:
    weights = load_file(weights_file)
    yield _network(Graph(weights))
    yield _positions(Graph(weights))


def _network(g: Graph) -> bytes:
    """Map `pixels` (images, height, width, 3) and `positions` to tokens, the class token first."""
    pixels = g.input("pixels", np.uint8, ["images", "h", "w", 3])
    x = g.patches(pixels, "embeddings.patch_embeddings.projection", *IMAGENET)
    # The class token's slot is zero here; its value arrives with the positions.
    x = g.op("Pad", x, [0, 1, 0, 0, 0, 0])
    x = g.op("Add", x, g.input("positions", np.float32, [1, "tokens", WIDTH]))
    for layer in range(LAYERS):
        x = _block(g, x, f"encoder.layer.{layer}")
    return g.finish(g.norm(x, "layernorm"))


def _block(g: Graph, x: str, name: str) -> str:
    query, key, value = (f"{name}.attention.attention.{part}" for part in ("query", "key", "value"))
    first, second = (g.weights[f"{name}.layer_scale{i}.lambda1"] for i in (1, 2))
    h = g.attention(g.norm(x, f"{name}.norm1"), query, key, value, HEADS)
    x = g.op("Add", x, g.linear(h, f"{name}.attention.output.dense", first))
    h = g.op("Gelu", g.linear(g.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
    return g.op("Add", x, g.linear(h, f"{name}.mlp.fc2", second))


def _positions(g: Graph) -> bytes:
    """Map `grid` (rows, columns) to the position embeddings, resized as in training.

    It is a graph of its own because its result can be kept for the next image of that shape.
    """
    trained = g.weights["embeddings.position_embeddings"]
    square = trained[0, 1:].T.reshape(1, WIDTH, TRAINED_GRID, TRAINED_GRID)
    sizes = g.op("Concat", [1, WIDTH], g.input("grid", np.int64, [2]), axis=0)
    x = g.op("Resize", square, "", "", sizes, mode="cubic")
    x = g.op("Transpose", g.op("Reshape", x, [1, WIDTH, -1]), perm=[0, 2, 1])
    return g.finish(g.op("Concat", g.weights["embeddings.cls_token"] + trained[:, :1], x, axis=1))
