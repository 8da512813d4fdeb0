"""Assembling an ONNX graph from a network's official weights."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import helper, numpy_helper

# A network's weights, by their names in its published file.
Weights = Mapping[str, np.ndarray]

# The colour statistics that DINOv2's and SAM's inputs were standardised by in training.
IMAGENET_MEAN = 0.485, 0.456, 0.406
IMAGENET_STD = 0.229, 0.224, 0.225
# In a quantized graph, this many weights share a scale.
QUANTIZATION_BLOCK = 64
# The domain of ONNX Runtime's own operators, such as the quantized product.
RUNTIME_DOMAIN = "com.microsoft"
# The level that stands for zero in 8-bit tokens: in the middle, or low if few values are negative.
MIDDLE_LEVEL = 128
LOW_LEVEL = 24


class QuantizedTokens(NamedTuple):
    """Tokens in 8 bits: (`levels` - `zero`) x `step`, times their own `peaks` if they have any."""

    levels: str
    zero: int
    step: float
    peaks: str | None = None


class GraphBuilder:
    """An ONNX graph under construction. Its methods add nodes and return their result's name.

    Nodes and constants are named by their number, so the graph's bytes, and hence its checksum in
    the cache, depend on the order of the calls.

    Parameters
    ----------
    weights : mapping of str to ndarray
        The network's weights. A `layer` is the prefix of a ".weight" and a ".bias" among them.
    quantized : bool
        Store a byte for each weight of the linear layers. The graph is smaller, but no faster.
    """

    def __init__(self, weights: Weights, *, quantized: bool = False) -> None:
        self.weights = dict(weights)
        self._quantized = quantized
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add_input(self, name: str, dtype: type[np.generic], shape: list[int | str]) -> str:
        """Declare an input. A string in its shape names an axis of any length."""
        self._inputs.append(_declare_tensor(name, dtype, shape))
        return name

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node of an ONNX operator. Each input is a result's name or a constant value."""
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def get_parameters(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """Return a layer's weight and bias."""
        return self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    def set_parameters(self, layer: str, weight: np.ndarray, bias: np.ndarray) -> None:
        """Replace a layer's weight and bias, for the nodes that are added from now on."""
        self.weights |= {f"{layer}.weight": weight, f"{layer}.bias": bias}

    def quantize_within(self, x: str, limit: float) -> QuantizedTokens:
        """Round tokens to 8 bits, clipping them at plus and minus a `limit`."""
        step = limit / (255 - MIDDLE_LEVEL)
        levels = self.apply("QuantizeLinear", x, step, np.uint8(MIDDLE_LEVEL))
        return QuantizedTokens(levels, MIDDLE_LEVEL, step)

    def quantize_each(self, x: str, lowest: float | None) -> QuantizedTokens:
        """Round each token to 8 bits of its own range. It may be known to have a `lowest` value."""
        zero = MIDDLE_LEVEL if lowest is None else LOW_LEVEL
        step = 1 / (255 - zero)
        peaks = self.apply("ReduceMax", self.apply("Abs", x) if lowest is None else x, [-1])
        peaks = self.apply("Max", peaks, abs(lowest or 1e-6) / (zero * step))
        scaled = self.apply("Mul", x, self.apply("Reciprocal", peaks))
        levels = self.apply("QuantizeLinear", scaled, step, np.uint8(zero))
        return QuantizedTokens(levels, zero, step, peaks)

    def apply_linear(self, x: str | QuantizedTokens, layer: str, scale: Any = 1.0) -> str:
        """Apply a linear layer. A `scale` of its outputs is folded into its parameters."""
        weight, bias = self.get_parameters(layer)
        if isinstance(x, QuantizedTokens):
            return self._apply_8_bit_linear(x, weight.T * scale, bias * scale)
        return self.apply("Add", self._multiply_by_matrix(x, weight.T * scale), bias * scale)

    def apply_layer_norm(self, x: str, layer: str, epsilon: float = 1e-6) -> str:
        """Apply a layer normalisation over the last axis."""
        return self.apply("LayerNormalization", x, *self.get_parameters(layer), epsilon=epsilon)

    def standardize_pixels(self, pixels: str, mean: Sequence[float], std: Sequence[float]) -> str:
        """Map uint8 (images, height, width, 3) to standardised (images, 3, height, width)."""
        x = self.apply("Cast", pixels, to=_to_onnx_type(np.float32))
        x = self.apply("Sub", x, 255 * np.array(mean))
        x = self.apply("Div", x, 255 * np.array(std))
        return self.apply("Transpose", x, perm=[0, 3, 1, 2])

    def embed_patches(
        self, pixels: str, layer: str, mean: Sequence[float], std: Sequence[float]
    ) -> str:
        """Map uint8 (images, height, width, 3) to a token for each patch, row by row."""
        weight = self.weights[f"{layer}.weight"]
        bias = self.weights.get(f"{layer}.bias", np.zeros(len(weight)))
        x = self.standardize_pixels(pixels, mean, std)
        x = self.apply("Conv", x, weight, bias, strides=weight.shape[2:])
        x = self.apply("Reshape", x, [0, len(bias), -1])
        return self.apply("Transpose", x, perm=[0, 2, 1])

    def project_queries(self, x: str | QuantizedTokens, layer: str, n_heads: int) -> str:
        """Apply attention's query layer, divided by the square root of a head's width."""
        _, bias = self.get_parameters(layer)
        return self.apply_linear(x, layer, scale=(len(bias) // n_heads) ** -0.5)

    def attend(
        self, queries: str, keys: str, values: str, n_heads: int, mask: np.ndarray | None = None
    ) -> str:
        """Apply multi-head attention, and return the heads' results side by side.

        Each input is (batch, tokens, width), and the queries are scaled already. A batch of one
        is broadcast. A `mask` is added to the logits.
        """

        def split_heads(x: str, axes: list[int]) -> str:
            return self.apply("Transpose", self.apply("Reshape", x, [0, 0, n_heads, -1]), perm=axes)

        queries = split_heads(queries, [0, 2, 1, 3])
        keys = split_heads(keys, [0, 2, 3, 1])
        logits = self.apply("MatMul", queries, keys)
        if mask is not None:
            logits = self.apply("Add", logits, mask)
        attention = self.apply("Softmax", logits)
        x = self.apply("MatMul", attention, split_heads(values, [0, 2, 1, 3]))
        x = self.apply("Transpose", x, perm=[0, 2, 1, 3])
        return self.apply("Reshape", x, [0, 0, -1])

    def serialize(self, *outputs: str) -> bytes:
        """Return the bytes of the ONNX model that has these results as its outputs."""
        declared = [_declare_tensor(name, np.float32, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "graph", self._inputs, declared, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())

    def _apply_8_bit_linear(self, x: QuantizedTokens, matrix: np.ndarray, bias: np.ndarray) -> str:
        steps = np.abs(matrix).max(axis=0, initial=1e-12) / 127
        levels = np.round(matrix / steps).astype(np.int8)
        inputs = x.levels, levels, x.step, steps, np.uint8(x.zero), np.int8(0)
        if x.peaks is None:
            return self.apply("MatMulIntegerToFloat", *inputs, bias, domain=RUNTIME_DOMAIN)
        product = self.apply("MatMulIntegerToFloat", *inputs, domain=RUNTIME_DOMAIN)
        return self.apply("Add", self.apply("Mul", product, x.peaks), bias)

    def _multiply_by_matrix(self, x: str, matrix: np.ndarray) -> str:
        if not self._quantized:
            return self.apply("MatMul", x, matrix)
        n_inputs, n_outputs = matrix.shape
        blocks = matrix.T.reshape(n_outputs, -1, QUANTIZATION_BLOCK)
        scales = np.abs(blocks).max(axis=2, initial=1e-12) / 127
        levels = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        return self.apply(
            "MatMulNBits",
            x,
            levels,
            scales,
            domain=RUNTIME_DOMAIN,
            K=n_inputs,
            N=n_outputs,
            bits=8,
            block_size=QUANTIZATION_BLOCK,
            accuracy_level=4,  # compute in 8-bit integers
        )

    def _add_constant(self, value: Any) -> str:
        """Store a value as float32 or as int64, unless it is in bytes."""
        array = np.asarray(value)
        if array.dtype not in (np.uint8, np.int8):
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _to_onnx_type(dtype: type[np.generic]) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _declare_tensor(name: str, dtype: type[np.generic], shape: list[int | str] | None) -> Any:
    return helper.make_tensor_value_info(name, _to_onnx_type(dtype), shape)
