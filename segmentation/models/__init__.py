"""The networks: where their weights come from, their ONNX graphs, and the devices that run them."""

from segmentation.models._cancellable import Cancellation
from segmentation.models._devices import DEVICES, uses_gpu
from segmentation.models._dinov2 import DINOV2
from segmentation.models._download import ModelUnavailableError
from segmentation.models._image_embeddings import SAM_LONG_SIDE, ImageEmbeddings
from segmentation.models._inference import Inference, default_inference
from segmentation.models._model import ModelFiles
from segmentation.models._runtime import why_no_gpu
from segmentation.models._sam import SAM
from segmentation.models._siglip import SIGLIP
from segmentation.models._siglip_text import SIGLIP_TEXT, TextEmbedding

__all__ = [
    "DEVICES",
    "DINOV2",
    "SAM",
    "SAM_LONG_SIDE",
    "SIGLIP",
    "SIGLIP_TEXT",
    "Cancellation",
    "ImageEmbeddings",
    "Inference",
    "ModelFiles",
    "ModelUnavailableError",
    "TextEmbedding",
    "default_inference",
    "uses_gpu",
    "why_no_gpu",
]
