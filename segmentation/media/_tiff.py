"""TIFF, the scientific kinds too."""

import io
import logging

import numpy as np
from PIL import Image, UnidentifiedImageError

from segmentation.media._colour import stretch
from segmentation.media._family import Family, Size, check_size, load_with_pillow

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _load(data: bytes, max_side: int | None, max_pixels: int) -> tuple[Image.Image, Size]:
    try:
        return load_with_pillow(["TIFF"], data, max_side, max_pixels)
    except UnidentifiedImageError:
        image = _scientific(data, max_pixels)
        return image, image.size


def _scientific(data: bytes, max_pixels: int) -> Image.Image:
    """Read the sample types that Pillow cannot, such as floating-point colour."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first
        check_size((page.imagewidth, page.imagelength), max_pixels)
        check_size((1 + page.size // 4, 1), max_pixels)  # a header may claim thousands of bands
        values = page.asarray()
        if "S" in page.axes:
            values = np.moveaxis(values, page.axes.index("S"), -1)
            values = values[..., :3] if values.shape[-1] >= 3 else values[..., 0]
    return stretch(values)


TIFF = Family(rb"II[*+]\0|MM\0[*+]", ("tif", "tiff"), _load)
