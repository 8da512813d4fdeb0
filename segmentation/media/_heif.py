"""HEIC and AVIF, which share a container."""

from functools import partial

import pillow_heif

from segmentation.media._family import Family, load_with_pillow

pillow_heif.register_heif_opener()

HEIF = Family(
    rb"....ftyp(avi[fs]|hei[cxms]|hev[cxms]|m[is]f1)",
    ("avif", "heic", "heif"),
    partial(load_with_pillow, ("AVIF", "HEIF")),
)
