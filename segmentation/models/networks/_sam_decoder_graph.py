"""SAM 2.1's prompt encoder and mask decoder as one ONNX graph."""

import numpy as np

from segmentation.models.networks._graph_builder import GraphBuilder, Weights

# The published architecture.
WIDTH = 256
N_HEADS = 8
N_BLOCKS = 2
N_MASKS = 4
LAYER_NORM_EPSILON = 1e-5
# The places of the output tokens. Before them is one for an object score, which is not used.
IOU_TOKEN = 1
FIRST_MASK_TOKEN = 2
# The prefixes of the weights' names.
DECODER = "mask_decoder"
PROMPT_ENCODER = "prompt_encoder"


def build_decoder(weights: Weights) -> bytes:
    """Map the encoder's features and some prompts to each prompt's four masks and their quality.

    `points` (prompts, points, 2) and `cells` (1, rows * columns, 2) are (x, y) in fractions.
    `kinds` are 0 for background, 1 for foreground, 2 and 3 for a box's corners, and 4 for padding.
    """
    graph = GraphBuilder(weights)
    coarse, middle, fine = (
        graph.add_input(name, np.float32, [f"{name} rows", f"{name} columns", width])
        for name, width in (("coarse", WIDTH), ("middle", WIDTH // 4), ("fine", WIDTH // 8))
    )
    cells = graph.add_input("cells", np.float32, [1, "cells", 2])
    image_positions = _encode_positions(graph, cells, "shared_image_embedding")
    prompts = _embed_prompts(graph)
    image = graph.apply("Reshape", coarse, [1, -1, WIDTH])
    tokens, image = _apply_two_way_transformer(graph, prompts, image, image_positions)
    image = _upscale_image(graph, image, coarse, middle, fine)
    logits = _predict_logits(graph, tokens, image)
    iou_token = graph.apply("Gather", tokens, IOU_TOKEN, axis=1)
    quality = graph.apply("Sigmoid", _apply_head(graph, iou_token, "iou_prediction_head"))
    return graph.serialize(logits, quality)


def _encode_positions(graph: GraphBuilder, points: str, layer: str) -> str:
    """Map (x, y) in fractions to the sines and cosines of the layer's frequencies."""
    frequencies = 2 * np.pi * graph.weights[f"{layer}.positional_embedding"]
    centred = graph.apply("Sub", graph.apply("Mul", points, 2.0), 1.0)
    angles = graph.apply("MatMul", centred, frequencies)
    return graph.apply("Concat", graph.apply("Sin", angles), graph.apply("Cos", angles), axis=-1)


def _embed_prompts(graph: GraphBuilder) -> str:
    """Return, for each prompt, the output tokens and then a token for each of its points."""
    points = graph.add_input("points", np.float32, ["prompts", "points", 2])
    kinds = graph.add_input("kinds", np.int64, ["prompts", "points"])
    kind_embeddings = np.vstack(
        [graph.weights[f"{PROMPT_ENCODER}.{k}_embed.weight"] for k in ("point", "not_a_point")]
    )
    # Padding, the last kind, has no position.
    has_position = graph.apply("Gather", np.array([[1.0]] * 4 + [[0.0]]), kinds)
    x = _encode_positions(graph, points, f"{PROMPT_ENCODER}.shared_embedding")
    x = graph.apply("Mul", x, has_position)
    x = graph.apply("Add", x, graph.apply("Gather", kind_embeddings, kinds))
    names = "obj_score_token", "iou_token", "mask_tokens"
    output_tokens = np.vstack([graph.weights[f"{DECODER}.{name}.weight"] for name in names])
    shape = graph.apply("Concat", graph.apply("Shape", x, end=1), output_tokens.shape, axis=0)
    return graph.apply("Concat", graph.apply("Expand", output_tokens, shape), x, axis=1)


def _apply_two_way_transformer(
    graph: GraphBuilder, prompts: str, image: str, image_positions: str
) -> tuple[str, str]:
    """Return the tokens and the image's features, after each has attended to the other.

    Queries and keys have their positions added, and values do not. The tokens' positions are the
    embedded prompts themselves.
    """

    def normalize(x: str, layer: str) -> str:
        return graph.apply_layer_norm(x, layer, LAYER_NORM_EPSILON)

    def add_residual(x: str, update: str, norm_layer: str) -> str:
        return normalize(graph.apply("Add", x, update), norm_layer)

    transformer = f"{DECODER}.transformer"
    tokens = prompts
    for number in range(N_BLOCKS):
        block = f"{transformer}.layers.{number}"
        # The first block's self-attention has neither positions nor a residual connection.
        is_first = number == 0
        token_keys = tokens if is_first else graph.apply("Add", tokens, prompts)
        image_keys = graph.apply("Add", image, image_positions)
        update = _apply_attention(graph, token_keys, token_keys, tokens, f"{block}.self_attn")
        tokens = update if is_first else graph.apply("Add", tokens, update)
        tokens = normalize(tokens, f"{block}.layer_norm1")

        token_keys = graph.apply("Add", tokens, prompts)
        layer = f"{block}.cross_attn_token_to_image"
        update = _apply_attention(graph, token_keys, image_keys, image, layer)
        tokens = add_residual(tokens, update, f"{block}.layer_norm2")

        hidden = graph.apply("Relu", graph.apply_linear(tokens, f"{block}.mlp.proj_in"))
        update = graph.apply_linear(hidden, f"{block}.mlp.proj_out")
        tokens = add_residual(tokens, update, f"{block}.layer_norm3")

        token_keys = graph.apply("Add", tokens, prompts)
        layer = f"{block}.cross_attn_image_to_token"
        update = _apply_attention(graph, image_keys, token_keys, tokens, layer)
        image = add_residual(image, update, f"{block}.layer_norm4")

    image_keys = graph.apply("Add", image, image_positions)
    layer = f"{transformer}.final_attn_token_to_image"
    update = _apply_attention(graph, token_keys, image_keys, image, layer)
    return add_residual(tokens, update, f"{transformer}.layer_norm_final_attn"), image


def _apply_attention(graph: GraphBuilder, queries: str, keys: str, values: str, layer: str) -> str:
    queries = graph.project_queries(queries, f"{layer}.q_proj", N_HEADS)
    keys = graph.apply_linear(keys, f"{layer}.k_proj")
    values = graph.apply_linear(values, f"{layer}.v_proj")
    return graph.apply_linear(graph.attend(queries, keys, values, N_HEADS), f"{layer}.o_proj")


def _upscale_image(graph: GraphBuilder, image: str, coarse: str, middle: str, fine: str) -> str:
    """Lay out the image's tokens as `coarse` is, and double them twice, adding finer features."""
    shape = graph.apply("Concat", [-1], graph.apply("Shape", coarse), axis=0)
    x = graph.apply("Reshape", image, shape)
    x = graph.apply("Add", _double_resolution(graph, x, f"{DECODER}.upscale_conv1"), middle)
    x = graph.apply("Gelu", graph.apply_layer_norm(x, f"{DECODER}.upscale_layer_norm"))
    x = graph.apply("Add", _double_resolution(graph, x, f"{DECODER}.upscale_conv2"), fine)
    return graph.apply("Gelu", x)


def _double_resolution(graph: GraphBuilder, x: str, layer: str) -> str:
    """Apply a 2 x 2 transposed convolution to (prompts, rows, columns, width), as a product."""
    weight, bias = graph.get_parameters(layer)
    x = graph.apply("MatMul", x, weight.transpose(0, 2, 3, 1).reshape(len(weight), -1))
    x = graph.apply("Reshape", x, [0, 0, 0, 2, -1])
    x = graph.apply("Transpose", x, perm=[0, 1, 3, 2, 4])
    prompts_and_rows = graph.apply("Mul", graph.apply("Shape", x, end=2), [1, 2])
    shape = graph.apply("Concat", prompts_and_rows, [-1, len(bias)], axis=0)
    return graph.apply("Add", graph.apply("Reshape", x, shape), bias)


def _predict_logits(graph: GraphBuilder, tokens: str, image: str) -> str:
    """Return (prompts, masks, cells): each mask's token becomes a linear classifier of cells."""
    classifiers = []
    for i in range(N_MASKS):
        mask_token = graph.apply("Gather", tokens, [FIRST_MASK_TOKEN + i], axis=1)
        classifiers.append(_apply_head(graph, mask_token, f"output_hypernetworks_mlps.{i}"))
    cells = graph.apply("Reshape", image, [0, -1, WIDTH // 8])
    cells = graph.apply("Transpose", cells, perm=[0, 2, 1])
    return graph.apply("MatMul", graph.apply("Concat", *classifiers, axis=1), cells)


def _apply_head(graph: GraphBuilder, x: str, head: str) -> str:
    """Apply a perceptron of three layers."""
    for layer in ("proj_in", "layers.0"):
        x = graph.apply("Relu", graph.apply_linear(x, f"{DECODER}.{head}.{layer}"))
    return graph.apply_linear(x, f"{DECODER}.{head}.proj_out")
