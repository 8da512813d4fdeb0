"""The projection, which turns stored descriptors into the vectors that a search compares."""

from lcbir._index.projection.approximate_scaler import ApproximateScaler
from lcbir._index.projection.fusion import concatenate_descriptors
from lcbir._index.projection.projection import Projection

__all__ = ["ApproximateScaler", "Projection", "concatenate_descriptors"]
