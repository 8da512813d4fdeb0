"""SAM 2.1's prompt encoder and mask decoder as one ONNX graph."""

from collections.abc import Mapping

import numpy as np

from segmentation.models.networks._graph_builder import Graph

WIDTH, HEADS, LAYERS, MASKS, EPSILON = 256, 8, 2, 4, 1e-5
DECODER, PROMPTS = "mask_decoder", "prompt_encoder"


def decoder(weights: Mapping[str, np.ndarray]) -> bytes:
    """Map the encoder's features and some prompts to each prompt's four masks and their quality.

    `points` (prompts, points, 2) and `cells` (1, rows * columns, 2) are (x, y) in fractions.
    `kinds` are 0 for outside, 1 for inside, 2 and 3 for a box's corners, and 4 for padding.
    """
    g = Graph(weights)
    coarse, middle, fine = (
        g.input(name, np.float32, [f"{name} rows", f"{name} columns", width])
        for name, width in (("coarse", WIDTH), ("middle", WIDTH // 4), ("fine", WIDTH // 8))
    )
    cells = _waves(g, g.input("cells", np.float32, [1, "cells", 2]), "shared_image_embedding")
    tokens, image = _two_way(g, _tokens(g), g.op("Reshape", coarse, [1, -1, WIDTH]), cells)
    image = g.op("Reshape", image, g.op("Concat", [-1], g.op("Shape", coarse), axis=0))
    image = g.op("Add", _doubled(g, image, f"{DECODER}.upscale_conv1"), middle)
    image = g.op("Gelu", g.norm(image, f"{DECODER}.upscale_layer_norm"))
    image = g.op("Gelu", g.op("Add", _doubled(g, image, f"{DECODER}.upscale_conv2"), fine))
    readers = [
        _head(g, g.op("Gather", tokens, [2 + i], axis=1), f"output_hypernetworks_mlps.{i}")
        for i in range(MASKS)
    ]
    flat = g.op("Transpose", g.op("Reshape", image, [0, -1, WIDTH // 8]), perm=[0, 2, 1])
    masks = g.op("MatMul", g.op("Concat", *readers, axis=1), flat)
    quality = _head(g, g.op("Gather", tokens, 1, axis=1), "iou_prediction_head")
    return g.finish(masks, g.op("Sigmoid", quality))


def _waves(g: Graph, points: str, name: str) -> str:
    frequencies = 2 * np.pi * g.weights[f"{name}.positional_embedding"]
    angles = g.op("MatMul", g.op("Sub", g.op("Mul", points, 2.0), 1.0), frequencies)
    return g.op("Concat", g.op("Sin", angles), g.op("Cos", angles), axis=-1)


def _tokens(g: Graph) -> str:
    """Return, for each prompt, the tokens that become the answers and then those of its points."""
    points = g.input("points", np.float32, ["prompts", "points", 2])
    kinds = g.input("kinds", np.int64, ["prompts", "points"])
    table = np.vstack([g.weights[f"{PROMPTS}.{k}_embed.weight"] for k in ("point", "not_a_point")])
    placed = g.op("Gather", np.array([[1.0]] * 4 + [[0.0]]), kinds)
    x = g.op("Mul", _waves(g, points, f"{PROMPTS}.shared_embedding"), placed)
    x = g.op("Add", x, g.op("Gather", table, kinds))
    names = "obj_score_token", "iou_token", "mask_tokens"
    answers = np.vstack([g.weights[f"{DECODER}.{name}.weight"] for name in names])
    shape = g.op("Concat", g.op("Shape", x, end=1), answers.shape, axis=0)
    return g.op("Concat", g.op("Expand", answers, shape), x, axis=1)


def _two_way(g: Graph, prompts: str, image: str, cells: str) -> tuple[str, str]:
    def added(x: str, change: str, norm: str) -> str:
        return g.norm(g.op("Add", x, change), norm, EPSILON)

    tokens = prompts
    for layer in range(LAYERS):
        name = f"{DECODER}.transformer.layers.{layer}"
        asking, seen = g.op("Add", tokens, prompts) if layer else tokens, g.op("Add", image, cells)
        h = _attention(g, asking, asking, tokens, f"{name}.self_attn")
        tokens = g.norm(g.op("Add", tokens, h) if layer else h, f"{name}.layer_norm1", EPSILON)
        asking = g.op("Add", tokens, prompts)
        h = _attention(g, asking, seen, image, f"{name}.cross_attn_token_to_image")
        tokens = added(tokens, h, f"{name}.layer_norm2")
        h = g.linear(g.op("Relu", g.linear(tokens, f"{name}.mlp.proj_in")), f"{name}.mlp.proj_out")
        tokens = added(tokens, h, f"{name}.layer_norm3")
        asking = g.op("Add", tokens, prompts)
        h = _attention(g, seen, asking, tokens, f"{name}.cross_attn_image_to_token")
        image = added(image, h, f"{name}.layer_norm4")
    name, seen = f"{DECODER}.transformer", g.op("Add", image, cells)
    h = _attention(g, asking, seen, image, f"{name}.final_attn_token_to_image")
    return added(tokens, h, f"{name}.layer_norm_final_attn"), image


def _attention(g: Graph, asking: str, keyed: str, valued: str, name: str) -> str:
    queries = g.linear(
        asking, f"{name}.q_proj", (len(g.pair(f"{name}.q_proj")[1]) // HEADS) ** -0.5
    )
    keys, values = g.linear(keyed, f"{name}.k_proj"), g.linear(valued, f"{name}.v_proj")
    return g.linear(g.attend(queries, keys, values, HEADS), f"{name}.o_proj")


def _doubled(g: Graph, x: str, name: str) -> str:
    """A transposed convolution of (prompts, rows, columns, width), as the product that it is."""
    weight, bias = g.pair(name)
    x = g.op("MatMul", x, weight.transpose(0, 2, 3, 1).reshape(len(weight), -1))
    x = g.op("Transpose", g.op("Reshape", x, [0, 0, 0, 2, -1]), perm=[0, 1, 3, 2, 4])
    rows = g.op("Mul", g.op("Shape", x, end=2), [1, 2])
    return g.op("Add", g.op("Reshape", x, g.op("Concat", rows, [-1, len(bias)], axis=0)), bias)


def _head(g: Graph, x: str, name: str) -> str:
    for layer in ("proj_in", "layers.0"):
        x = g.op("Relu", g.linear(x, f"{DECODER}.{name}.{layer}"))
    return g.linear(x, f"{DECODER}.{name}.proj_out")
