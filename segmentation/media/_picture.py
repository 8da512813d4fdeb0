"""Decoding a file to the picture that a viewer shows, and encoding a picture."""

import io
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from PIL import Image

from segmentation.media._colour import convert_to_8_bit, convert_to_srgb
from segmentation.media._dates import read_date_taken
from segmentation.media._errors import UnreadableImageError, translate_error
from segmentation.media._hdr import (
    is_hdr,
    is_wide_gamut,
    make_gamut_map,
    make_tone_map,
    read_colour_coding,
)
from segmentation.media._orientation import swaps_axes, turn_between, turn_image
from segmentation.media.decoders import SIGNATURE_BYTES, find_decoder
from segmentation.media.decoders.base import DecodeRequest, Frame


@dataclass(frozen=True)
class Picture:
    """A decoded image and its metadata.

    Attributes
    ----------
    image : PIL.Image.Image
        The upright RGB pixels, perhaps reduced.
    size : tuple of int
        The width and height of the upright original.
    taken : datetime or None
        When the photo was taken, by its camera's clock.
    orientation : int
        The EXIF orientation that the file itself gives.
    warning : str or None
        What part of the picture is missing or degraded.
    """

    image: Image.Image
    size: tuple[int, int]
    taken: datetime | None = None
    orientation: int = 1
    warning: str | None = None


def decode(
    source: bytes | Path,
    max_side: int | None = None,
    max_pixels: int = 2**28,
    orientation: int | None = None,
) -> Picture:
    """Decode a file's first frame as a viewer shows it.

    Parameters
    ----------
    source : bytes or Path
        The file. Its first bytes decide its format, whatever its name.
    max_side : int, optional
        Reduce the image to at most this many pixels a side.
    max_pixels : int
        Refuse a file whose header gives more pixels than this.
    orientation : int, optional
        An EXIF orientation, as from a sidecar, that takes the place of the file's own.

    Returns
    -------
    picture : Picture

    Raises
    ------
    UnreadableImageError
        If the file is damaged, too large or of an unsupported kind. `NoMemoryError` is the
        subclass for a failure that may not recur.
    """
    file: IO[bytes] = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
    with file, ExitStack() as locks:
        decoder = find_decoder(file.read(SIGNATURE_BYTES))
        if decoder is None:
            raise UnreadableImageError("not an image; save it as JPEG or PNG")
        file.seek(0)
        request = DecodeRequest(max_side, max_pixels, locks)
        try:
            picture = render(decoder.load(file, request), request, orientation)
        except UnreadableImageError:
            raise
        except Exception as error:  # the libraries raise nearly every built-in type
            raise translate_error(error) from error
        return replace(picture, taken=read_date_taken(file) or picture.taken)


def encode(image: Image.Image, file_format: str, **options: Any) -> bytes:
    """Return an image as the bytes of a file. The format and the options are Pillow's."""
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def render(frame: Frame, request: DecodeRequest, orientation: int | None) -> Picture:
    """Make a decoder's frame upright, reduce it, and convert it to sRGB."""
    turn = turn_between(frame.applied_orientation, orientation or frame.orientation)
    size = frame.size[::-1] if swaps_axes(turn) else frame.size
    image = convert_to_8_bit(frame.image, request.compute_reduction(frame.image.size))
    image = turn_image(image, turn)
    target_size = request.compute_target_size(size)
    if image.size != target_size:
        image = image.resize(target_size, Image.Resampling.BICUBIC)
    image = _convert_colours(image, frame)
    return Picture(image, size, frame.taken, frame.orientation, frame.warning)


def _convert_colours(image: Image.Image, frame: Frame) -> Image.Image:
    """Convert to sRGB: by tone mapping if the frame is HDR, and else by its profile or coding."""
    for coding in (frame.colour_coding, read_colour_coding(frame.profile)):
        if coding and is_hdr(coding):
            return convert_to_srgb(image.convert("RGBA").filter(make_tone_map(coding)), None)
    if frame.colour_coding and is_wide_gamut(frame.colour_coding) and not frame.profile:
        image = image.convert("RGBA").filter(make_gamut_map(frame.colour_coding.primaries))
    return convert_to_srgb(image, frame.profile)
