"""DINOv2-small as ONNX graphs.

The weights stay in float32. Eight bits run faster but rank worse, and their descriptors could not
be mixed with stored ones. Fused operators gain nothing.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from segmentation.models.networks._graph_builder import IMAGENET_MEAN, IMAGENET_STD, GraphBuilder

# The published architecture.
N_BLOCKS = 12
N_HEADS = 6
WIDTH = 384
# The position embeddings were trained on a square grid with this many patches along a side.
TRAINED_GRID = 37


def build_graphs(weights_file: Path) -> Iterator[bytes]:
    """Yield the network's graph, and then that of its position embeddings."""
    weights = load_file(weights_file)
    yield _build_network(GraphBuilder(weights))
    yield _build_positions(GraphBuilder(weights))


def _build_network(graph: GraphBuilder) -> bytes:
    """Map `pixels` (images, height, width, 3) and `positions` to tokens, the class token first."""
    pixels = graph.add_input("pixels", np.uint8, ["images", "h", "w", 3])
    positions = graph.add_input("positions", np.float32, [1, "tokens", WIDTH])
    layer = "embeddings.patch_embeddings.projection"
    x = graph.embed_patches(pixels, layer, IMAGENET_MEAN, IMAGENET_STD)
    # The class token's slot is zero here; its value arrives with the positions.
    x = graph.apply("Pad", x, [0, 1, 0, 0, 0, 0])
    x = graph.apply("Add", x, positions)
    for number in range(N_BLOCKS):
        x = _apply_block(graph, x, f"encoder.layer.{number}")
    return graph.serialize(graph.apply_layer_norm(x, "layernorm"))


def _apply_block(graph: GraphBuilder, x: str, block: str) -> str:
    """Apply a transformer block. Its two layer scales are folded into the layers before them."""
    query, key, value = (
        f"{block}.attention.attention.{part}" for part in ("query", "key", "value")
    )
    hidden = graph.apply_layer_norm(x, f"{block}.norm1")
    hidden = graph.apply_self_attention(hidden, query, key, value, N_HEADS)
    scale = graph.weights[f"{block}.layer_scale1.lambda1"]
    x = graph.apply("Add", x, graph.apply_linear(hidden, f"{block}.attention.output.dense", scale))

    hidden = graph.apply_layer_norm(x, f"{block}.norm2")
    hidden = graph.apply("Gelu", graph.apply_linear(hidden, f"{block}.mlp.fc1"))
    scale = graph.weights[f"{block}.layer_scale2.lambda1"]
    return graph.apply("Add", x, graph.apply_linear(hidden, f"{block}.mlp.fc2", scale))


def _build_positions(graph: GraphBuilder) -> bytes:
    """Map `grid` (rows, columns) to the position embeddings, resized as in training.

    It is a graph of its own because its result can be cached for the next image of that shape.
    """
    trained = graph.weights["embeddings.position_embeddings"]
    class_token = graph.weights["embeddings.cls_token"] + trained[:, :1]
    trained_grid = trained[0, 1:].T.reshape(1, WIDTH, TRAINED_GRID, TRAINED_GRID)
    shape = graph.apply("Concat", [1, WIDTH], graph.add_input("grid", np.int64, [2]), axis=0)
    x = graph.apply("Resize", trained_grid, "", "", shape, mode="cubic")
    x = graph.apply("Reshape", x, [1, WIDTH, -1])
    x = graph.apply("Transpose", x, perm=[0, 2, 1])
    return graph.serialize(graph.apply("Concat", class_token, x, axis=1))
