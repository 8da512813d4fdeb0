"""OWL-ViT's detector and its text encoder, as ONNX graphs."""

from pathlib import Path

import numpy as np

from segmentation.models.networks._clip_towers import BLOCKS, load_tower
from segmentation.models.networks._graph_builder import GraphBuilder
from segmentation.models.networks._transformer import Transformer

# The published architecture.
INPUT_SIDE = 768
GRID_SIDE = 24
N_TOKENS = 16
TEXT_WIDTH = 512
PIXEL_MEAN = 0.48145466, 0.4578275, 0.40821073
PIXEL_STD = 0.26862954, 0.26130258, 0.27577711
EPSILON = 1e-5
# Keeps the logits of the default boxes finite at the image's edge.
BOX_EPSILON = 1e-4
IMAGE_PREFIX = "owlvit.vision_model."
TEXT_PREFIX = "owlvit.text_model."
TEXT_PROJECTION = "owlvit.text_projection.weight"


def _apply_quick_gelu(graph: GraphBuilder, x: str) -> str:
    return graph.apply("Mul", x, graph.apply("Sigmoid", graph.apply("Mul", x, 1.702)))


IMAGE_TOWER = Transformer(BLOCKS, n_heads=12, activate=_apply_quick_gelu, epsilon=EPSILON)
TEXT_TOWER = Transformer(BLOCKS, n_heads=8, activate=_apply_quick_gelu, epsilon=EPSILON)


def build_detector_graph(weights_file: Path) -> bytes:
    """Map `pixels` (images, 768, 768, 3) to each patch's box, vector, shift and scale.

    A box is its centre's x and y, its width and its height, in fractions of the image. It stays
    in full precision, as 8 bits lose a few of the objects that words would find.
    """
    weights = load_tower(weights_file, IMAGE_PREFIX, ["box_head.", "class_head.", "layer_norm."])
    graph = GraphBuilder(weights)
    pixels = graph.add_input("pixels", np.uint8, ["images", INPUT_SIDE, INPUT_SIDE, 3])
    x = _encode_patches(graph, pixels)

    boxes = graph.apply("Gelu", graph.apply_linear(x, "box_head.dense0"))
    boxes = graph.apply("Gelu", graph.apply_linear(boxes, "box_head.dense1"))
    boxes = graph.apply_linear(boxes, "box_head.dense2")
    boxes = graph.apply("Add", boxes, _make_box_bias())
    scales = graph.apply("Elu", graph.apply_linear(x, "class_head.logit_scale"))
    return graph.serialize(
        graph.apply("Sigmoid", boxes),
        graph.apply_linear(x, "class_head.dense0"),
        graph.apply_linear(x, "class_head.logit_shift"),
        graph.apply("Add", scales, 1.0),
    )


def build_text_graph(weights_file: Path) -> bytes:
    """Map `tokens` (texts, 16, 512), which are rows of the token table, to a vector for each.

    A token attends only to those before it. So a text's vector is that of its closing token,
    whatever padding follows.
    """
    graph = GraphBuilder(load_tower(weights_file, TEXT_PREFIX, [TEXT_PROJECTION]), quantized=True)
    tokens = graph.add_input("tokens", np.float32, ["texts", N_TOKENS, TEXT_WIDTH])
    x = graph.apply("Add", tokens, graph.weights["embeddings.position_embedding.weight"])
    causal_mask = np.triu(np.full((N_TOKENS, N_TOKENS), -np.inf), 1)
    x = TEXT_TOWER.apply(graph, x, causal_mask)
    x = graph.apply_layer_norm(x, "final_layer_norm", EPSILON)
    return graph.serialize(graph.apply("MatMul", x, graph.weights[TEXT_PROJECTION].T))


def _encode_patches(graph: GraphBuilder, pixels: str) -> str:
    """Return each patch's features, multiplied by those of the class token."""
    weights = graph.weights
    x = graph.embed_patches(pixels, "embeddings.patch_embedding", PIXEL_MEAN, PIXEL_STD)
    # The class token's slot is zero here; its value arrives with the positions.
    x = graph.apply("Pad", x, [0, 1, 0, 0, 0, 0])
    positions = weights["embeddings.position_embedding.weight"].copy()
    positions[0] += weights["embeddings.class_embedding"]
    x = graph.apply_layer_norm(graph.apply("Add", x, positions), "pre_layernorm", EPSILON)
    x = IMAGE_TOWER.apply(graph, x)
    x = graph.apply_layer_norm(x, "post_layernorm", EPSILON)
    class_token = graph.apply("Slice", x, [0], [1], [1])
    patches = graph.apply("Slice", x, [1], [1 + GRID_SIDE**2], [1])
    return graph.apply_layer_norm(graph.apply("Mul", patches, class_token), "layer_norm", EPSILON)


def _make_box_bias() -> np.ndarray:
    """Return the logits of each patch's default box: a patch's size, about its far corner."""
    rows, columns = (np.indices((GRID_SIDE, GRID_SIDE)).reshape(2, -1) + 1) / GRID_SIDE
    sides = np.full(GRID_SIDE**2, 1 / GRID_SIDE)
    boxes = np.column_stack([columns, rows, sides, sides])
    return np.asarray(np.log(boxes + BOX_EPSILON) - np.log1p(BOX_EPSILON - boxes))
