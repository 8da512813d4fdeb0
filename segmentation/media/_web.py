"""PNG, WebP, GIF and BMP, which Pillow reads as they are."""

from functools import partial

from segmentation.media._family import Family, load_with_pillow

WEB = Family(
    rb"\x89PNG|RIFF....WEBP|GIF8[79]a|BM.{12}.\0\0\0",
    ("png", "webp", "gif", "bmp"),
    partial(load_with_pillow, ("PNG", "WEBP", "GIF", "BMP")),
)
