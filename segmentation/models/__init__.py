"""The networks: where their weights come from, their ONNX graphs, and the devices that run them."""

from segmentation.models._image_embeddings import SAM_LONG_SIDE, ImageEmbeddings
from segmentation.models._inference import Inference, default_inference
from segmentation.models.networks._dinov2 import DINOV2
from segmentation.models.networks._sam import SAM
from segmentation.models.networks._siglip import SIGLIP
from segmentation.models.networks._siglip_text import SIGLIP_TEXT, TextEmbedding
from segmentation.models.runtime._cancellation import Cancellation
from segmentation.models.runtime._devices import DEVICES, uses_gpu
from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import why_no_gpu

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
