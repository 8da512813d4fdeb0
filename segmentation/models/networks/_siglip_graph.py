"""SigLIP 2's two towers, the image encoder and the text encoder, as ONNX graphs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from segmentation.models.networks._clip_towers import BLOCKS, load_tower
from segmentation.models.networks._graph_builder import GraphBuilder
from segmentation.models.networks._transformer import Transformer

# The published architecture. The first two hold for both towers.
N_HEADS = 12
WIDTH = 768
INPUT_SIDE = 224
N_TOKENS = 64
PIXEL_MEAN = 0.5, 0.5, 0.5
PIXEL_STD = 0.5, 0.5, 0.5
TEXT_PREFIX = "text_model."
TOWER = Transformer(
    blocks=BLOCKS,
    n_heads=N_HEADS,
    activate=lambda graph, x: graph.apply("Gelu", x, approximate="tanh"),
    epsilon=1e-6,
)


def build_image_graphs(weights_file: Path) -> Iterator[bytes]:
    """Yield the image tower as far as its pooling, in full precision and 8 bits, and the rest."""
    weights = load_tower(weights_file, "vision_model.")
    for parameter in ("weight", "bias"):
        parts = np.split(weights[f"head.attention.in_proj_{parameter}"], 3)
        for letter, part in zip("qkv", parts, strict=True):
            weights[f"head.{letter}.{parameter}"] = part
    for in_8_bits in (False, True):
        yield _build_image_network(GraphBuilder(weights), in_8_bits)
    yield _build_image_head(GraphBuilder(weights))


def build_text_graph(weights_file: Path) -> bytes:
    """Map `tokens` (texts, 64, 768), which are rows of the token table, to each text's vector."""
    graph = GraphBuilder(load_tower(weights_file, TEXT_PREFIX), quantized=True)
    tokens = graph.add_input("tokens", np.float32, ["texts", N_TOKENS, WIDTH])
    x = _apply_transformer(graph, tokens, "final_layer_norm", in_8_bits=False)
    last_token = graph.apply("Gather", x, N_TOKENS - 1, axis=1)
    return graph.serialize(graph.apply_linear(last_token, "head"))


def _build_image_network(graph: GraphBuilder, in_8_bits: bool) -> bytes:
    """Map `pixels` (images, 224, 224, 3) to the pooling head's pooled value, and each patch's."""
    pixels = graph.add_input("pixels", np.uint8, ["images", INPUT_SIDE, INPUT_SIDE, 3])
    x = graph.embed_patches(pixels, "embeddings.patch_embedding", PIXEL_MEAN, PIXEL_STD)
    x = _apply_transformer(graph, x, "post_layernorm", in_8_bits)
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
    hidden = graph.apply_linear(graph.apply_layer_norm(x, "head.layernorm"), "head.mlp.fc1")
    hidden = graph.apply_linear(TOWER.activate(graph, hidden), "head.mlp.fc2")
    return graph.serialize(graph.apply("Add", x, hidden))


def _apply_transformer(graph: GraphBuilder, x: str, final_norm_layer: str, in_8_bits: bool) -> str:
    """Add the position embeddings to some tokens, and apply all of a tower's blocks."""
    x = graph.apply("Add", x, graph.weights["embeddings.position_embedding.weight"])
    x = TOWER.apply_in_8_bits(graph, x) if in_8_bits else TOWER.apply(graph, x)
    return graph.apply_layer_norm(x, final_norm_layer)
