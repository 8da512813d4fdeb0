"""DINOv2-small as ONNX graphs.

It stays in full precision, as regions that are clustered from 8-bit tokens fit objects less well.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from segmentation.models.networks._graph_builder import IMAGENET_MEAN, IMAGENET_STD, GraphBuilder
from segmentation.models.networks._transformer import Block, Transformer

# The published architecture.
BLOCK_NAMES = [f"encoder.layer.{number}" for number in range(12)]
TRANSFORMER = Transformer(
    blocks=[
        Block(
            attention_norm=f"{block}.norm1",
            query=f"{block}.attention.attention.query",
            key=f"{block}.attention.attention.key",
            value=f"{block}.attention.attention.value",
            attention_output=f"{block}.attention.output.dense",
            mlp_norm=f"{block}.norm2",
            mlp_input=f"{block}.mlp.fc1",
            mlp_output=f"{block}.mlp.fc2",
        )
        for block in BLOCK_NAMES
    ],
    n_heads=6,
    activate=lambda graph, x: graph.apply("Gelu", x),
    epsilon=1e-6,
)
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
    _fold_layer_scales(graph)
    x = TRANSFORMER.apply(graph, x)
    return graph.serialize(graph.apply_layer_norm(x, "layernorm"))


def _fold_layer_scales(graph: GraphBuilder) -> None:
    """Multiply each block's two output layers by the scales that follow them."""
    for name, block in zip(BLOCK_NAMES, TRANSFORMER.blocks, strict=True):
        for number, layer in enumerate((block.attention_output, block.mlp_output), 1):
            scale = graph.weights[f"{name}.layer_scale{number}.lambda1"]
            weight, bias = graph.get_parameters(layer)
            graph.set_parameters(layer, weight * scale[:, None], bias * scale)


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
