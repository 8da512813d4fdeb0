"""SigLIP 2's two towers as ONNX graphs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from segmentation.models.networks._graph_builder import Graph

LAYERS, HEADS, WIDTH, SIDE, TOKENS = 12, 12, 768, 224, 64
TABLE = "embeddings.token_embedding.weight"


def image_graphs(weights_file: Path) -> Iterator[bytes]:
    weights = _tower(weights_file, "vision_model.")
    for kind in ("weight", "bias"):
        parts = np.split(weights[f"head.attention.in_proj_{kind}"], 3)
        weights |= {f"head.{name}.{kind}": part for name, part in zip("qkv", parts, strict=True)}
    yield _image(Graph(weights))
    yield _head(Graph(weights))


def text_graph(weights_file: Path) -> bytes:
    """Map `tokens` (texts, 64, 768), which are rows of the token table, to each text's vector."""
    g = Graph(_tower(weights_file, "text_model."), compact=True)
    x = _encoder(g, g.input("tokens", np.float32, ["texts", TOKENS, WIDTH]), "final_layer_norm")
    return g.finish(g.linear(g.op("Gather", x, TOKENS - 1, axis=1), "head"))


def token_table(weights_file: Path) -> bytes:
    """Return each token's row in half precision. It is half of all the weights."""
    with safe_open(weights_file, "np") as file:
        table = file.get_slice(f"text_model.{TABLE}")
        starts = range(0, table.get_shape()[0], 1000)
        return b"".join(table[start : start + 1000].astype("<f2").tobytes() for start in starts)


def _tower(weights_file: Path, prefix: str) -> dict[str, np.ndarray]:
    with safe_open(weights_file, "np") as file:
        names = {name.removeprefix(prefix) for name in file.offset_keys() if prefix in name}
        return {name: file.get_tensor(prefix + name) for name in names - {TABLE}}


def _image(g: Graph) -> bytes:
    """Map `pixels` (images, 224, 224, 3) to the pooling head's mix of values, and each patch's."""
    pixels = g.input("pixels", np.uint8, ["images", SIDE, SIDE, 3])
    x = g.patches(pixels, "embeddings.patch_embedding", [0.5] * 3, [0.5] * 3)
    x = _encoder(g, x, "post_layernorm")
    values = g.linear(x, "head.v")
    keys, own = (g.op("Reshape", one, [0, 0, HEADS, -1]) for one in (g.linear(x, "head.k"), values))
    weight, bias = g.pair("head.q")
    probe = (weight @ g.weights["head.probe"].ravel() + bias) * (WIDTH // HEADS) ** -0.5
    likeness = g.op("ReduceSum", g.op("Mul", keys, probe.reshape(HEADS, -1)), [3])
    mixed = g.op("ReduceSum", g.op("Mul", g.op("Softmax", likeness, axis=1), own), [1])
    return g.finish(g.op("Reshape", mixed, [0, WIDTH]), values)


def _head(g: Graph) -> bytes:
    """Map any mixes of `values` (mixes, 768) to vectors that can be compared with a text's."""
    x = g.linear(g.input("values", np.float32, ["mixes", WIDTH]), "head.attention.out_proj")
    return g.finish(_mlp(g, x, "head.layernorm", "head.mlp"))


def _encoder(g: Graph, x: str, last_norm: str) -> str:
    x = g.op("Add", x, g.weights["embeddings.position_embedding.weight"])
    for layer in range(LAYERS):
        name = f"encoder.layers.{layer}"
        query, key, value, out = (f"{name}.self_attn.{part}_proj" for part in (*"qkv", "out"))
        h = g.attention(g.norm(x, f"{name}.layer_norm1"), query, key, value, HEADS)
        x = _mlp(g, g.op("Add", x, g.linear(h, out)), f"{name}.layer_norm2", f"{name}.mlp")
    return g.norm(x, last_norm)


def _mlp(g: Graph, x: str, norm: str, name: str) -> str:
    h = g.op("Gelu", g.linear(g.norm(x, norm), f"{name}.fc1"), approximate="tanh")
    return g.op("Add", x, g.linear(h, f"{name}.fc2"))
