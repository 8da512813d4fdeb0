"""Fixtures for the tests of the networks and their runtime."""

import numpy as np
import pytest

from segmentation.models.networks._graph_builder import GraphBuilder


@pytest.fixture
def doubling(tmp_path):
    """The file of a tiny graph, which doubles a batch of rows `x`."""
    graph = GraphBuilder({})
    doubled = graph.apply("Mul", graph.add_input("x", np.float32, ["images", "width"]), 2.0)
    path = tmp_path / "doubling.onnx"
    path.write_bytes(graph.serialize(doubled))
    return path
