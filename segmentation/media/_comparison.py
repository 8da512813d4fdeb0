"""Telling whether two images show one picture, however each was developed, turned or trimmed."""

import numpy as np
from PIL import Image, ImageOps

from segmentation.media._orientation import TURNS, turn_image

# Images are compared at this size, at which the correction of a lens hardly moves an edge.
SIDE = 24
# Brightness that varies over more pixels than this is left out, as most skies are alike.
DETAIL_SIGMA = 3
# The least correlation of two renderings of one picture.
MIN_CORRELATION = 0.7


def show_same_picture(first: Image.Image, second: Image.Image) -> bool:
    """Tell whether two images are one shot, though their tones, colours and shapes may differ."""
    first, second = first.convert("L"), second.convert("L")
    for turn in TURNS:
        turned = turn_image(second, turn)
        # A camera may crop its JPEG about the centre, to 16:9 or to a square.
        for size in (first.size, turned.size):
            details = [_extract_detail(ImageOps.fit(image, size)) for image in (first, turned)]
            if float(details[0] @ details[1]) > MIN_CORRELATION:
                return True
    return False


def _extract_detail(image: Image.Image) -> np.ndarray:
    """Return a small copy's local contrast as a unit vector. All blank images give the same."""
    from scipy.ndimage import gaussian_filter

    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR), float)
    detail = (pixels - gaussian_filter(pixels, DETAIL_SIGMA)).ravel() + 0.1
    return np.asarray(detail / np.linalg.norm(detail))
