"""The transformer that SigLIP and OWL-ViT both take from CLIP, for their image and text towers."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from safetensors import safe_open

from segmentation.models.networks._transformer import Block

# Every tower that lcbir uses has these twelve blocks.
BLOCKS = [
    Block(
        attention_norm=f"{block}.layer_norm1",
        query=f"{block}.self_attn.q_proj",
        key=f"{block}.self_attn.k_proj",
        value=f"{block}.self_attn.v_proj",
        attention_output=f"{block}.self_attn.out_proj",
        mlp_norm=f"{block}.layer_norm2",
        mlp_input=f"{block}.mlp.fc1",
        mlp_output=f"{block}.mlp.fc2",
    )
    for block in (f"encoder.layers.{number}" for number in range(12))
]
# The name of a text tower's table of token embeddings, which is stored apart from its graph.
TOKEN_TABLE = "embeddings.token_embedding.weight"
# The table is converted this many rows at a time, so that it is never held in full precision.
TABLE_CHUNK_ROWS = 1000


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
