"""The networks: where their weights come from, their ONNX graphs, and the devices that run them."""

from segmentation.models._cancellable import cancel, cancellable
from segmentation.models._devices import uses_gpu
from segmentation.models._dinov2 import DINOV2, dinov2
from segmentation.models._download import ModelUnavailableError
from segmentation.models._gpu_server import ticket
from segmentation.models._model import ModelFiles
from segmentation.models._runtime import why_no_gpu
from segmentation.models._sam import SAM, Encoding, sam
from segmentation.models._siglip import SIGLIP, siglip
from segmentation.models._siglip_text import SIGLIP_TEXT, TextEmbedding, query, text_tower

__all__ = [
    "DINOV2",
    "SAM",
    "SIGLIP",
    "SIGLIP_TEXT",
    "Encoding",
    "ModelFiles",
    "ModelUnavailableError",
    "TextEmbedding",
    "cancel",
    "cancellable",
    "dinov2",
    "query",
    "sam",
    "siglip",
    "text_tower",
    "ticket",
    "uses_gpu",
    "why_no_gpu",
]
