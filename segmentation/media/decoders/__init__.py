"""One decoder for each type of image file.

To read another type, write a module that defines a `Decoder`, and add it to `DECODERS`. Then raise
lcbir's `READER_VERSION`, so that rescans try the files that they skipped.
"""

from segmentation.media.decoders.base import Decoder
from segmentation.media.decoders.heif import HEIF
from segmentation.media.decoders.jpeg import JPEG
from segmentation.media.decoders.jxl import JXL
from segmentation.media.decoders.raw import RAW
from segmentation.media.decoders.tiff import TIFF
from segmentation.media.decoders.web import WEB

# The first whose signature matches reads a file. RAW precedes TIFF, since some RAW files begin as a
# TIFF does.
DECODERS = (JPEG, WEB, HEIF, JXL, RAW, TIFF)

EXTENSIONS = frozenset(extension for decoder in DECODERS for extension in decoder.extensions)
RAW_EXTENSIONS = frozenset(RAW.extensions)
# Every signature lies within this many bytes of a file's start.
SIGNATURE_BYTES = 32


def find_decoder(head: bytes) -> Decoder | None:
    """Return the decoder for a file that starts with `head`, if there is one."""
    return next((decoder for decoder in DECODERS if decoder.matches(head)), None)


def looks_like_image(head: bytes) -> bool:
    """Tell from a file's first bytes whether it is an image, without running any decoder."""
    return find_decoder(head) is not None
