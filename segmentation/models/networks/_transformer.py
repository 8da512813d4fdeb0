"""The blocks of a transformer, in full precision or with their linear layers in 8 bits.

A few of a token's channels are far larger than the others, and would take up all of 8 bits' range.
So in 8 bits the tokens are first rotated, which spreads each channel over all of them, and the
weights are rotated to match (Ashkboos and others, QuaRot, arXiv 2404.00456). No photo is needed to
calibrate that, and an image's result does not depend on its batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from segmentation.models.networks._graph_builder import GraphBuilder, QuantizedTokens

# The first block's rounding errors grow more than all the others' together.
N_FULL_PRECISION_BLOCKS = 1
# A rotated and normalised token's channels are nearly Gaussian. Clipping them at this many standard
# deviations loses about as much as rounding does.
NORMALIZED_LIMIT = 4.2
# GELU goes no lower than this.
LOWEST_ACTIVATION = -0.17


class Block(NamedTuple):
    """The names of a block's layers: those of its attention, and those of its perceptron."""

    attention_norm: str
    query: str
    key: str
    value: str
    attention_output: str
    mlp_norm: str
    mlp_input: str
    mlp_output: str


@dataclass(frozen=True)
class Transformer:
    """A stack of blocks.

    Attributes
    ----------
    blocks : sequence of Block
    n_heads : int
        The heads of its attention.
    activate : callable
        Adds the activation function of its perceptrons to a graph.
    epsilon : float
        That of its layer normalisations.
    """

    blocks: Sequence[Block]
    n_heads: int
    activate: Callable[[GraphBuilder, str], str]
    epsilon: float

    def apply(self, graph: GraphBuilder, x: str, mask: np.ndarray | None = None) -> str:
        """Apply the blocks to some tokens. A `mask` is added to attention's logits."""
        for block in self.blocks:
            x = self._apply_block(graph, x, block, mask, in_8_bits=False)
        return x

    def apply_in_8_bits(self, graph: GraphBuilder, x: str) -> str:
        """Apply the blocks to some tokens in half the time. It rewrites the graph's weights."""
        for block in self.blocks[:N_FULL_PRECISION_BLOCKS]:
            x = self._apply_block(graph, x, block, None, in_8_bits=False)
        rotation = make_rotation(len(graph.get_parameters(self.blocks[0].attention_norm)[0]))
        x = graph.apply("MatMul", x, rotation)
        for block in self.blocks[N_FULL_PRECISION_BLOCKS:]:
            _rotate_weights(graph, block, rotation)
            x = self._apply_block(graph, x, block, None, in_8_bits=True)
        return graph.apply("MatMul", x, rotation.T)

    def _apply_block(
        self, graph: GraphBuilder, x: str, block: Block, mask: np.ndarray | None, *, in_8_bits: bool
    ) -> str:
        def normalize(x: str, layer: str) -> str | QuantizedTokens:
            x = graph.apply_layer_norm(x, layer, self.epsilon)
            return graph.quantize_within(x, NORMALIZED_LIMIT) if in_8_bits else x

        def add_output(x: str, hidden: str, layer: str, lowest: float | None) -> str:
            tokens = graph.quantize_each(hidden, lowest) if in_8_bits else hidden
            return graph.apply("Add", x, graph.apply_linear(tokens, layer))

        tokens = normalize(x, block.attention_norm)
        queries = graph.project_queries(tokens, block.query, self.n_heads)
        keys, values = (graph.apply_linear(tokens, layer) for layer in (block.key, block.value))
        hidden = graph.attend(queries, keys, values, self.n_heads, mask)
        x = add_output(x, hidden, block.attention_output, None)
        hidden = graph.apply_linear(normalize(x, block.mlp_norm), block.mlp_input)
        return add_output(x, self.activate(graph, hidden), block.mlp_output, LOWEST_ACTIVATION)


def make_rotation(width: int) -> np.ndarray:
    """Return an orthogonal matrix that mixes all channels, and that a layer normalisation ignores.

    It flips some of a token's frequencies, but not the constant one, so it keeps the token's mean.

    >>> rotation = make_rotation(64)
    >>> np.allclose(rotation @ rotation.T, np.eye(64), atol=1e-5), np.allclose(rotation.sum(0), 1)
    (True, True)
    """
    frequencies = dct(np.eye(width), norm="ortho", axis=0)
    signs = np.random.RandomState(0).choice([-1, 1], width)  # NumPy never changes this generator
    signs[0] = 1
    return np.asarray((frequencies.T * signs) @ frequencies, np.float32)


def _rotate_weights(graph: GraphBuilder, block: Block, rotation: np.ndarray) -> None:
    """Have a block take and give rotated tokens. Its normalisations' gains move into the layers."""
    readers = {
        block.attention_norm: (block.query, block.key, block.value),
        block.mlp_norm: (block.mlp_input,),
    }
    for norm, layers in readers.items():
        gain, shift = graph.get_parameters(norm)
        graph.set_parameters(norm, np.ones_like(gain), np.zeros_like(shift))
        for layer in layers:
            weight, bias = graph.get_parameters(layer)
            graph.set_parameters(layer, (weight * gain) @ rotation, bias + weight @ shift)
    for layer in (block.attention_output, block.mlp_output):
        weight, bias = graph.get_parameters(layer)
        graph.set_parameters(layer, rotation.T @ weight, bias @ rotation)
