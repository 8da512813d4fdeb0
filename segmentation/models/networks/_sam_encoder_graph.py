"""SAM 2.1's image encoder (Hiera-tiny and its neck) as an ONNX graph.

A side that is a multiple of 224 pixels divides into whole windows at every stage, so the graph
needs no padding. Between blocks, tokens are (rows, columns, width).
"""

from collections.abc import Mapping

import numpy as np

from segmentation.models.networks._graph_builder import IMAGENET, Graph

# Each stage's blocks, width, heads and window.
STAGES = (1, 96, 1, 8), (2, 192, 2, 4), (7, 384, 4, 14), (2, 768, 8, 7)
GLOBAL_BLOCKS = 5, 7, 9
BACKBONE, NECK = "vision_encoder.backbone", "vision_encoder.neck.convs"


def encoder(weights: Mapping[str, np.ndarray]) -> bytes:
    """Map `pixels` and `positions` to features at a 16th, an 8th and a 4th of the size."""
    g = Graph(_prepared(weights))
    x, ends, number = _embedded(g), [], 0
    for stage, (blocks, width, heads, window) in enumerate(STAGES):
        for block in range(blocks):
            name, halves = f"{BACKBONE}.blocks.{number}", stage > 0 and block == 0
            side = STAGES[stage - 1][3] if halves else window * (number not in GLOBAL_BLOCKS)
            x, number = _block(g, x, name, width, heads, side, halves), number + 1
        ends.append(x)
    fine, middle, coarse, top = (g.linear(x, f"{NECK}.{3 - i}") for i, x in enumerate(ends))
    top = g.op("Resize", top, "", [2.0, 2.0, 1.0], mode="nearest")
    unprompted = weights["no_memory_embedding"] + weights["prompt_encoder.no_mask_embed.weight"]
    return g.finish(g.op("Add", g.op("Add", coarse, top), unprompted), middle, fine)


def positions(weights: Mapping[str, np.ndarray]) -> bytes:
    """Map `grid` (rows, columns) to the position embeddings, which are worth keeping."""
    g, window = Graph(weights), weights[f"{BACKBONE}.pos_embed_window"]
    shape = g.op("Concat", window.shape[:2], g.input("grid", np.int64, [2]), axis=0)
    across = g.op("Resize", weights[f"{BACKBONE}.pos_embed"], "", "", shape, mode="cubic")
    x = g.op("Add", across, g.op("Tile", window, g.op("Div", shape, window.shape)))
    return g.finish(g.op("Transpose", g.op("Squeeze", x, [0]), perm=[1, 2, 0]))


def _prepared(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Split the fused projections, and join the neck's finer layers with the decoder's next."""
    own = dict(weights)
    for name, array in weights.items():
        if ".qkv." in name:
            own |= {
                name.replace("qkv", k): v for k, v in zip("qkv", np.split(array, 3), strict=True)
            }
        elif array.shape[2:] == (1, 1):
            own[name] = array[:, :, 0, 0]
    for level in (0, 1):
        first, second = f"{NECK}.{3 - level}", f"mask_decoder.conv_s{level}"
        after = own[f"{second}.weight"]
        own[f"{first}.bias"] = after @ own[f"{first}.bias"] + own[f"{second}.bias"]
        own[f"{first}.weight"] = after @ own[f"{first}.weight"]
    return own


def _embedded(g: Graph) -> str:
    planes = g.planes(g.input("pixels", np.uint8, [1, "h", "w", 3]), *IMAGENET)
    patches = g.pair(f"{BACKBONE}.patch_embed.projection")
    x = g.op("Conv", planes, *patches, strides=[4, 4], pads=[3] * 4)
    x = g.op("Transpose", g.op("Squeeze", x, [0]), perm=[1, 2, 0])
    return g.op("Add", x, g.input("positions", np.float32, ["rows", "columns", STAGES[0][1]]))


def _block(g: Graph, x: str, name: str, width: int, heads: int, side: int, halves: bool) -> str:
    """Attend within windows of that side, or with 0 everywhere. A stage begins by halving."""
    h = g.norm(x, f"{name}.layer_norm1")
    queries = g.linear(h, f"{name}.attn.q", (width // heads) ** -0.5)
    keys, values = (_windows(g, g.linear(h, f"{name}.attn.{k}"), side, width) for k in "kv")
    if halves:
        x, queries = (_halved(g, one) for one in (g.linear(h, f"{name}.proj"), queries))
        side //= 2
    h = g.attend(_windows(g, queries, side, width), keys, values, heads)
    x = g.op("Add", x, g.linear(_joined(g, h, side, width, like=x), f"{name}.attn.proj"))
    h = g.op("Gelu", g.linear(g.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.proj_in"))
    return g.op("Add", x, g.linear(h, f"{name}.mlp.proj_out"))


def _windows(g: Graph, x: str, side: int, width: int) -> str:
    """Map tokens to (windows, tokens in one, width), by way of strips that are one window wide."""
    if not side:
        return g.op("Reshape", x, [1, -1, width])
    strips = g.op("Transpose", g.op("Reshape", x, [0, -1, side * width]), perm=[1, 0, 2])
    return g.op("Reshape", strips, [-1, side * side, width])


def _joined(g: Graph, windows: str, side: int, width: int, like: str) -> str:
    if side:
        shape = g.op("Concat", [-1], g.op("Shape", like, end=1), [side * width], axis=0)
        windows = g.op("Transpose", g.op("Reshape", windows, shape), perm=[1, 0, 2])
    return g.op("Reshape", windows, g.op("Shape", like))


def _halved(g: Graph, x: str) -> str:
    """Keep the largest of each two by two tokens."""
    for axis in (0, 1):
        x = g.op("Max", *(g.op("Slice", x, [start], [2**31], [axis], [2]) for start in (0, 1)))
    return x
