"""JPEG, and MPO, which is several JPEGs in one file."""

import io

from PIL import Image

from segmentation.media._family import Family, Size, load_with_pillow

END = b"\xff\xd9"


def _load(data: bytes, max_side: int | None, max_pixels: int) -> tuple[Image.Image, Size]:
    try:
        return load_with_pillow(["JPEG"], data, max_side, max_pixels)
    except OSError:
        if not _lacks_only_end_marker(data):
            raise
        return load_with_pillow(["JPEG"], data + END, max_side, max_pixels)


def _lacks_only_end_marker(data: bytes) -> bool:
    """A JPEG's picture is all there if nothing that might follow its last byte can change it."""
    Image.open(io.BytesIO(data), formats=["JPEG"])  # no ending may complete a cut-off header
    endings = (END, bytes(range(1, 255)) + END)
    first, second = (Image.open(io.BytesIO(data + ending)).tobytes() for ending in endings)
    return first == second


JPEG = Family(rb"\xff\xd8\xff", ("jpg", "jpeg", "jpe", "jfif", "mpo"), _load)
