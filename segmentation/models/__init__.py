"""The networks: where their weights come from, their ONNX graphs, and the devices that run them."""

from segmentation.models._devices import providers
from segmentation.models._dinov2 import DINOV2, dinov2
from segmentation.models._download import ModelUnavailableError
from segmentation.models._model import Model

__all__ = ["DINOV2", "Model", "ModelUnavailableError", "dinov2", "providers"]
