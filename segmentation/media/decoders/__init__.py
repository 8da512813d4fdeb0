"""The table of file formats."""

from segmentation.media.decoders.base import Decoder
from segmentation.media.decoders.heif import HEIF
from segmentation.media.decoders.jpeg import JPEG
from segmentation.media.decoders.jxl import JXL
from segmentation.media.decoders.raw import RAW
from segmentation.media.decoders.tiff import TIFF
from segmentation.media.decoders.web import WEB

DECODERS = (JPEG, WEB, HEIF, JXL, RAW, TIFF)
EXTENSIONS = frozenset(extension for family in DECODERS for extension in family.extensions)
RAW_EXTENSIONS = frozenset(RAW.extensions)


def family_of(head: bytes) -> Decoder | None:
    return next((family for family in DECODERS if family.claims(head)), None)


def looks_like_image(head: bytes) -> bool:
    """Tell from a file's first 32 bytes, without running any decoder."""
    return family_of(head) is not None
