"""HEIC and AVIF, which share a container."""

from contextlib import suppress
from dataclasses import replace
from typing import IO

import pillow_heif

from segmentation.media.decoders.base import Decoder, Frame, Request
from segmentation.media.decoders.pillow import load_with_pillow

pillow_heif.register_heif_opener()


def _load(file: IO[bytes], request: Request) -> Frame:
    frame = load_with_pillow(("AVIF", "HEIF"), file, request)
    with suppress(Exception):  # few files say how they are coded, and Pillow does not ask
        file.seek(0)
        said = pillow_heif.open_heif(file).info["nclx_profile"]
        return replace(frame, coding=(said["color_primaries"], said["transfer_characteristics"]))
    return frame


HEIF = Decoder(
    rb"....ftyp(avi[fs]|hei[cxms]|hev[cxms]|m[is]f1)", ("avif", "heic", "heif", "hif"), _load
)
