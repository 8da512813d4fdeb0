"""The transformer that SigLIP and OWL-ViT both take from CLIP, for their image and text towers."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open

from segmentation.models.networks._graph_builder import GraphBuilder

# Every tower that lcbir uses has this many blocks.
N_BLOCKS = 12
# The name of a text tower's table of token embeddings, which is stored apart from its graph.
TOKEN_TABLE = "embeddings.token_embedding.weight"
# The table is converted this many rows at a time, so that it is never held in full precision.
TABLE_CHUNK_ROWS = 1000


@dataclass(frozen=True)
class Tower:
    """The settings in which towers differ.

    Attributes
    ----------
    n_heads : int
        The heads of its attention.
    activate : callable
        Adds the activation function of its perceptrons to a graph.
    epsilon : float
        That of its layer normalisations.
    """

    n_heads: int
    activate: Callable[[GraphBuilder, str], str]
    epsilon: float

    def apply_blocks(self, graph: GraphBuilder, x: str, mask: np.ndarray | None = None) -> str:
        """Apply the tower's blocks to some tokens. A `mask` is added to attention's logits."""
        for number in range(N_BLOCKS):
            block = f"encoder.layers.{number}"
            query, key, value = (f"{block}.self_attn.{letter}_proj" for letter in "qkv")
            hidden = graph.apply_layer_norm(x, f"{block}.layer_norm1", self.epsilon)
            hidden = graph.apply_self_attention(hidden, query, key, value, self.n_heads, mask)
            x = graph.apply("Add", x, graph.apply_linear(hidden, f"{block}.self_attn.out_proj"))
            x = self.apply_mlp(graph, x, f"{block}.layer_norm2", f"{block}.mlp")
        return x

    def apply_mlp(self, graph: GraphBuilder, x: str, norm_layer: str, mlp: str) -> str:
        """Apply a layer normalisation and a two-layer perceptron, with a residual connection."""
        hidden = graph.apply_layer_norm(x, norm_layer, self.epsilon)
        hidden = self.activate(graph, graph.apply_linear(hidden, f"{mlp}.fc1"))
        return graph.apply("Add", x, graph.apply_linear(hidden, f"{mlp}.fc2"))


def load_tower(
    weights_file: Path, prefix: str, also: Collection[str] = ()
) -> dict[str, np.ndarray]:
    """Return one tower's weights by their names less the prefix, without the token table.

    Weights whose names start with one of `also` are returned too, by their full names.
    """
    with safe_open(weights_file, "np") as file:
        return {
            name.removeprefix(prefix): file.get_tensor(name)
            for name in file.offset_keys()
            if name.startswith((prefix, *also)) and name != prefix + TOKEN_TABLE
        }


def build_token_table(weights_file: Path, prefix: str) -> bytes:
    """Return the embedding of each of a text tower's tokens, in half precision."""
    with safe_open(weights_file, "np") as file:
        table = file.get_slice(prefix + TOKEN_TABLE)
        n_rows = table.get_shape()[0]
        return b"".join(
            table[start : min(start + TABLE_CHUNK_ROWS, n_rows)].astype("<f2").tobytes()
            for start in range(0, n_rows, TABLE_CHUNK_ROWS)
        )
