"""SigLIP 2's two towers, the image encoder and the text encoder, as ONNX graphs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from segmentation.models.networks._clip_towers import Tower, load_tower
from segmentation.models.networks._graph_builder import GraphBuilder

# The published architecture. The first two hold for both towers.
N_HEADS = 12
WIDTH = 768
INPUT_SIDE = 224
N_TOKENS = 64
PIXEL_MEAN = 0.5, 0.5, 0.5
PIXEL_STD = 0.5, 0.5, 0.5
TEXT_PREFIX = "text_model."
TOWER = Tower(
    n_heads=N_HEADS,
    activate=lambda graph, x: graph.apply("Gelu", x, approximate="tanh"),
    epsilon=1e-6,
)


def build_image_graphs(weights_file: Path) -> Iterator[bytes]:
    """Yield the graph of the image tower as far as its pooling, and then that of the rest."""
    weights = load_tower(weights_file, "vision_model.")
    for parameter in ("weight", "bias"):
        parts = np.split(weights[f"head.attention.in_proj_{parameter}"], 3)
        for letter, part in zip("qkv", parts, strict=True):
            weights[f"head.{letter}.{parameter}"] = part
    yield _build_image_network(GraphBuilder(weights))
    yield _build_image_head(GraphBuilder(weights))


def build_text_graph(weights_file: Path) -> bytes:
    """Map `tokens` (texts, 64, 768), which are rows of the token table, to each text's vector."""
    graph = GraphBuilder(load_tower(weights_file, TEXT_PREFIX), quantized=True)
    tokens = graph.add_input("tokens", np.float32, ["texts", N_TOKENS, WIDTH])
    x = _apply_transformer(graph, tokens, "final_layer_norm")
    last_token = graph.apply("Gather", x, N_TOKENS - 1, axis=1)
    return graph.serialize(graph.apply_linear(last_token, "head"))


def _build_image_network(graph: GraphBuilder) -> bytes:
    """Map `pixels` (images, 224, 224, 3) to the pooling head's pooled value, and each patch's."""
    pixels = graph.add_input("pixels", np.uint8, ["images", INPUT_SIDE, INPUT_SIDE, 3])
    x = graph.embed_patches(pixels, "embeddings.patch_embedding", PIXEL_MEAN, PIXEL_STD)
    x = _apply_transformer(graph, x, "post_layernorm")
    values = graph.apply_linear(x, "head.v")
    keys = graph.apply_linear(x, "head.k")
    keys_by_head = graph.apply("Reshape", keys, [0, 0, N_HEADS, -1])
    values_by_head = graph.apply("Reshape", values, [0, 0, N_HEADS, -1])
    # The head has one learned query, the probe, so that is projected here and not in the graph.
    weight, bias = graph.get_parameters("head.q")
    query = (weight @ graph.weights["head.probe"].ravel() + bias) * (WIDTH // N_HEADS) ** -0.5
    products = graph.apply("Mul", keys_by_head, query.reshape(N_HEADS, -1))
    attention = graph.apply("Softmax", graph.apply("ReduceSum", products, [3]), axis=1)
    pooled = graph.apply("ReduceSum", graph.apply("Mul", attention, values_by_head), [1])
    return graph.serialize(graph.apply("Reshape", pooled, [0, WIDTH]), values)


def _build_image_head(graph: GraphBuilder) -> bytes:
    """Map `values` (mixes, 768), each pooled in any way, to vectors comparable with a text's."""
    pooled = graph.add_input("values", np.float32, ["mixes", WIDTH])
    x = graph.apply_linear(pooled, "head.attention.out_proj")
    return graph.serialize(TOWER.apply_mlp(graph, x, "head.layernorm", "head.mlp"))


def _apply_transformer(graph: GraphBuilder, x: str, final_norm_layer: str) -> str:
    """Add the position embeddings to some tokens, and apply all of a tower's blocks."""
    x = graph.apply("Add", x, graph.weights["embeddings.position_embedding.weight"])
    return graph.apply_layer_norm(TOWER.apply_blocks(graph, x), final_norm_layer)
