"""The networks: where their weights come from, their ONNX graphs, and the devices that run them."""

from segmentation.models._cancellable import call_off, dispensable
from segmentation.models._devices import takes_gpu
from segmentation.models._dinov2 import DINOV2, dinov2
from segmentation.models._download import ModelUnavailableError
from segmentation.models._gpu_server import ticket
from segmentation.models._model import Model
from segmentation.models._runtime import why_no_gpu
from segmentation.models._sam import SAM, Encoding, sam
from segmentation.models._siglip import SIGLIP, siglip
from segmentation.models._siglip_text import SIGLIP_TEXT, Query, query, text_tower

__all__ = [
    "DINOV2",
    "SAM",
    "SIGLIP",
    "SIGLIP_TEXT",
    "Encoding",
    "Model",
    "ModelUnavailableError",
    "Query",
    "call_off",
    "dinov2",
    "dispensable",
    "query",
    "sam",
    "siglip",
    "takes_gpu",
    "text_tower",
    "ticket",
    "why_no_gpu",
]
