"""The neural networks, and what runs them. Callers reach them through an `Inference`.

networks    DINOv2, OWL-ViT, SAM and SigLIP: each one's weights, ONNX graphs and Python interface
runtime     what they share: downloads, the cache of graphs, CPU and GPU sessions, cancellation
vocabulary  common nouns and colours, with the vectors that SigLIP gives them
"""

from segmentation.models._image_embeddings import SAM_LONG_SIDE, ImageEmbeddings
from segmentation.models._inference import Inference, get_default_inference
from segmentation.models.networks._dinov2 import DINOV2, PatchEmbeddings
from segmentation.models.networks._owlvit import DETECTOR, Detections
from segmentation.models.networks._sam import SAM
from segmentation.models.networks._siglip import SIGLIP
from segmentation.models.networks._siglip_text import SIGLIP_TEXT, TextEmbedding, TextEncoder
from segmentation.models.runtime._cancellation import Cancellation
from segmentation.models.runtime._devices import DEVICES, uses_gpu
from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import expects_gpu, explain_missing_gpu

__all__ = [
    "DETECTOR",
    "DEVICES",
    "DINOV2",
    "SAM",
    "SAM_LONG_SIDE",
    "SIGLIP",
    "SIGLIP_TEXT",
    "Cancellation",
    "Detections",
    "ImageEmbeddings",
    "Inference",
    "ModelFiles",
    "ModelUnavailableError",
    "PatchEmbeddings",
    "TextEmbedding",
    "TextEncoder",
    "expects_gpu",
    "explain_missing_gpu",
    "get_default_inference",
    "uses_gpu",
]
