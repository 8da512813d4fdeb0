"""HEIC and AVIF, which share the HEIF container."""

from contextlib import suppress
from dataclasses import replace
from typing import IO

import pillow_heif

from segmentation.media._hdr import ColourCoding
from segmentation.media.decoders.base import Decoder, DecodeRequest, Frame
from segmentation.media.decoders.pillow import load_with_pillow

pillow_heif.register_heif_opener()


def load_heif(file: IO[bytes], request: DecodeRequest) -> Frame:
    """Load a HEIC or AVIF file, with the colour coding that tells whether it is HDR."""
    frame = load_with_pillow(("AVIF", "HEIF"), file, request)
    return replace(frame, colour_coding=_read_container_coding(file))


def _read_container_coding(file: IO[bytes]) -> ColourCoding | None:
    """Return the container's colour coding. Few files have one, and Pillow does not read it."""
    with suppress(Exception):
        file.seek(0)
        nclx = pillow_heif.open_heif(file).info["nclx_profile"]
        return ColourCoding(nclx["color_primaries"], nclx["transfer_characteristics"])
    return None


HEIF = Decoder(
    signature=rb"....ftyp(avi[fs]|hei[cxms]|hev[cxms]|m[is]f1)",
    extensions=("avif", "heic", "heif", "hif"),
    load=load_heif,
)
