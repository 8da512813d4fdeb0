"""SAM 2.1's image encoder (Hiera-tiny and its neck) as an ONNX graph.

A side that is a multiple of 224 pixels divides into whole windows at every stage, so the graph
needs no padding. Between blocks, tokens are (rows, columns, width).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from segmentation.models.networks._graph_builder import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    GraphBuilder,
    Weights,
)


class HieraStage(NamedTuple):
    """The blocks that work at one resolution. They attend within squares of `window` tokens."""

    n_blocks: int
    width: int
    n_heads: int
    window: int


class HieraBlock(NamedTuple):
    """One block. Its `window` is None if it attends over the whole image."""

    name: str
    stage: HieraStage
    window: int | None
    downsamples: bool


# The published architecture.
STAGES = (
    HieraStage(n_blocks=1, width=96, n_heads=1, window=8),
    HieraStage(n_blocks=2, width=192, n_heads=2, window=4),
    HieraStage(n_blocks=7, width=384, n_heads=4, window=14),
    HieraStage(n_blocks=2, width=768, n_heads=8, window=7),
)
GLOBAL_ATTENTION_BLOCKS = 5, 7, 9
# The prefixes of the weights' names. The neck has a layer for each stage, the last stage's first.
BACKBONE = "vision_encoder.backbone"
NECK = "vision_encoder.neck.convs"


def build_encoder(weights: Weights) -> bytes:
    """Map `pixels` and `positions` to features at a 16th, an 8th and a 4th of the size."""
    graph = GraphBuilder(_rearrange_weights(weights))
    x = _embed_patches(graph)
    stage_outputs = {}
    for block in _list_blocks():
        x = _apply_block(graph, x, block)
        stage_outputs[block.stage] = x
    fine, middle, coarse, coarsest = (
        graph.apply_linear(stage_outputs[stage], f"{NECK}.{3 - i}")
        for i, stage in enumerate(STAGES)
    )
    upsampled = graph.apply("Resize", coarsest, "", [2.0, 2.0, 1.0], mode="nearest")
    coarse = graph.apply("Add", coarse, upsampled)
    # There is never a memory of earlier frames, nor a mask among the prompts.
    offset = weights["no_memory_embedding"] + weights["prompt_encoder.no_mask_embed.weight"]
    return graph.serialize(graph.apply("Add", coarse, offset), middle, fine)


def build_positions(weights: Weights) -> bytes:
    """Map `grid` (rows, columns) to the position embeddings.

    It is a graph of its own because its result can be cached for the next image of that shape.
    """
    graph = GraphBuilder(weights)
    window = weights[f"{BACKBONE}.pos_embed_window"]
    shape = graph.apply("Concat", window.shape[:2], graph.add_input("grid", np.int64, [2]), axis=0)
    resized = graph.apply("Resize", weights[f"{BACKBONE}.pos_embed"], "", "", shape, mode="cubic")
    tiled = graph.apply("Tile", window, graph.apply("Div", shape, window.shape))
    x = graph.apply("Squeeze", graph.apply("Add", resized, tiled), [0])
    return graph.serialize(graph.apply("Transpose", x, perm=[1, 2, 0]))


def _list_blocks() -> Iterator[HieraBlock]:
    """Yield the blocks in order. A later stage's first one downsamples, in the earlier windows."""
    number = 0
    for i, stage in enumerate(STAGES):
        for place in range(stage.n_blocks):
            downsamples = i > 0 and place == 0
            window: int | None = stage.window
            if downsamples:
                window = STAGES[i - 1].window
            elif number in GLOBAL_ATTENTION_BLOCKS:
                window = None
            yield HieraBlock(f"{BACKBONE}.blocks.{number}", stage, window, downsamples)
            number += 1


def _rearrange_weights(weights: Weights) -> dict[str, np.ndarray]:
    """Return the weights as the graph uses them.

    Fused query, key and value layers are split, and 1 x 1 convolutions become linear layers. The
    neck's two finest layers are merged with the decoder's layers that follow them.
    """
    arranged = dict(weights)
    for name, array in weights.items():
        if ".qkv." in name:
            for letter, part in zip("qkv", np.split(array, 3), strict=True):
                arranged[name.replace("qkv", letter)] = part
        elif array.shape[2:] == (1, 1):
            arranged[name] = array[:, :, 0, 0]
    for level in (0, 1):
        neck = f"{NECK}.{3 - level}"
        next_weight = arranged[f"mask_decoder.conv_s{level}.weight"]
        next_bias = arranged[f"mask_decoder.conv_s{level}.bias"]
        arranged[f"{neck}.bias"] = next_weight @ arranged[f"{neck}.bias"] + next_bias
        arranged[f"{neck}.weight"] = next_weight @ arranged[f"{neck}.weight"]
    return arranged


def _embed_patches(graph: GraphBuilder) -> str:
    """Declare the inputs, and return the first stage's tokens."""
    pixels = graph.add_input("pixels", np.uint8, [1, "h", "w", 3])
    positions = graph.add_input("positions", np.float32, ["rows", "columns", STAGES[0].width])
    weight, bias = graph.get_parameters(f"{BACKBONE}.patch_embed.projection")
    x = graph.standardize_pixels(pixels, IMAGENET_MEAN, IMAGENET_STD)
    x = graph.apply("Conv", x, weight, bias, strides=[4, 4], pads=[3] * 4)
    x = graph.apply("Transpose", graph.apply("Squeeze", x, [0]), perm=[1, 2, 0])
    return graph.apply("Add", x, positions)


def _apply_block(graph: GraphBuilder, x: str, block: HieraBlock) -> str:
    """Apply a transformer block. One that downsamples pools its queries and its residual."""
    name, stage, window, downsamples = block
    hidden = graph.apply_layer_norm(x, f"{name}.layer_norm1")
    queries = graph.project_queries(hidden, f"{name}.attn.q", stage.n_heads)
    keys = graph.apply_linear(hidden, f"{name}.attn.k")
    keys = _split_windows(graph, keys, window, stage.width)
    values = graph.apply_linear(hidden, f"{name}.attn.v")
    values = _split_windows(graph, values, window, stage.width)
    if downsamples:
        assert window is not None
        x = _apply_max_pooling(graph, graph.apply_linear(hidden, f"{name}.proj"))
        queries = _apply_max_pooling(graph, queries)
        window //= 2
    queries = _split_windows(graph, queries, window, stage.width)
    hidden = graph.attend(queries, keys, values, stage.n_heads)
    hidden = _merge_windows(graph, hidden, window, stage.width, like=x)
    x = graph.apply("Add", x, graph.apply_linear(hidden, f"{name}.attn.proj"))

    hidden = graph.apply_layer_norm(x, f"{name}.layer_norm2")
    hidden = graph.apply("Gelu", graph.apply_linear(hidden, f"{name}.mlp.proj_in"))
    return graph.apply("Add", x, graph.apply_linear(hidden, f"{name}.mlp.proj_out"))


def _split_windows(graph: GraphBuilder, x: str, window: int | None, width: int) -> str:
    """Map tokens to (windows, tokens in each, width), by way of strips that are one window wide."""
    if window is None:
        return graph.apply("Reshape", x, [1, -1, width])
    strips = graph.apply("Reshape", x, [0, -1, window * width])
    strips = graph.apply("Transpose", strips, perm=[1, 0, 2])
    return graph.apply("Reshape", strips, [-1, window * window, width])


def _merge_windows(graph: GraphBuilder, x: str, window: int | None, width: int, like: str) -> str:
    """Undo `_split_windows`, giving the shape of the tokens `like`."""
    if window is not None:
        n_rows = graph.apply("Shape", like, end=1)
        shape = graph.apply("Concat", [-1], n_rows, [window * width], axis=0)
        x = graph.apply("Transpose", graph.apply("Reshape", x, shape), perm=[1, 0, 2])
    return graph.apply("Reshape", x, graph.apply("Shape", like))


def _apply_max_pooling(graph: GraphBuilder, x: str) -> str:
    """Return the maximum of each 2 x 2 tokens."""
    for axis in (0, 1):
        even, odd = (graph.apply("Slice", x, [start], [2**31], [axis], [2]) for start in (0, 1))
        x = graph.apply("Max", even, odd)
    return x
