"""Fixtures for the tests of the networks and their runtime."""

import numpy as np
import pytest

from segmentation.models import Inference
from segmentation.models.networks._graph_builder import GraphBuilder


class FullPrecision(Inference):
    """Runs on the processor the graphs that a GPU would."""

    def _open_session(self, graph, graph_in_8_bits=None):
        return super()._open_session(graph)


@pytest.fixture
def full_precision():
    return FullPrecision("cpu")


@pytest.fixture
def doubling(tmp_path):
    """The file of a tiny graph, which doubles a batch of rows `x`."""
    graph = GraphBuilder({})
    doubled = graph.apply("Mul", graph.add_input("x", np.float32, ["images", "width"]), 2.0)
    path = tmp_path / "doubling.onnx"
    path.write_bytes(graph.serialize(doubled))
    return path
