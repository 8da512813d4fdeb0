"""The header of a JPEG XL codestream (ISO/IEC 18181-1), of which imagecodecs tells nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from segmentation.media._hdr import PRIMARIES_SRGB, TRANSFER_SRGB, ColourCoding
from segmentation.media.decoders.base import Size

# A number is stored in one of four ways, each of which is an offset and a count of bits.
NumberCoding = Sequence[tuple[int, int]]
SIDE = (1, 9), (1, 13), (1, 18), (1, 30)
ENUM = (0, 0), (1, 0), (2, 4), (18, 6)
# The widths, over the height, that a size may name by their place in this list from 1.
ASPECT_RATIOS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)
# Values of the header's enumerations.
GREY, XYB = 1, 2
CUSTOM = 2
ALPHA, SPOT_COLOUR, COLOUR_FILTER_ARRAY = 0, 2, 5


class JxlHeader(NamedTuple):
    """An image's size before it is turned, its EXIF orientation, and how its colours are coded."""

    size: Size
    orientation: int = 1
    colour_coding: ColourCoding | None = None


class _Bits:
    """Reads numbers from bytes, the lowest bit first."""

    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def read(self, count: int = 1) -> int:
        value = self._rest & ((1 << count) - 1)
        self._rest >>= count
        return value

    def read_coded(self, coding: NumberCoding) -> int:
        offset, count = coding[self.read(2)]
        return offset + self.read(count)


def parse_header(codestream: bytes) -> JxlHeader:
    """Return the header that a codestream starts with."""
    bits = _Bits(codestream[2:])
    size = _read_size(bits)
    if bits.read():  # all else is the default
        return JxlHeader(size)
    orientation = _read_extra_fields(bits) if bits.read() else 1
    _skip_bit_depth(bits)
    bits.read()  # whether 16 bits suffice to decode it
    for _ in range(bits.read_coded(((0, 0), (1, 0), (2, 4), (1, 12)))):
        _skip_extra_channel(bits)
    bits.read()  # whether it is stored as XYB
    return JxlHeader(size, orientation, _read_colour_coding(bits))


def _read_size(bits: _Bits) -> Size:
    is_small = bits.read()

    def read_side() -> int:
        return 8 * (bits.read(5) + 1) if is_small else bits.read_coded(SIDE)

    height = read_side()
    if ratio := bits.read(3):
        numerator, denominator = ASPECT_RATIOS[ratio - 1]
        return height * numerator // denominator, height
    return read_side(), height


def _read_extra_fields(bits: _Bits) -> int:
    """Return the orientation, and pass the size to display, the preview and the animation."""
    orientation = 1 + bits.read(3)
    if bits.read():
        _read_size(bits)
    if bits.read():
        in_eighths = (16, 0), (32, 0), (1, 5), (33, 9)
        side = in_eighths if bits.read() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        bits.read_coded(side)
        if not bits.read(3):
            bits.read_coded(side)
    if bits.read():
        bits.read_coded(((100, 0), (1000, 0), (1, 10), (1, 30)))
        bits.read_coded(((1, 0), (1001, 0), (1, 8), (1, 10)))
        bits.read_coded(((0, 0), (0, 3), (0, 16), (0, 32)))
        bits.read()
    return orientation


def _skip_bit_depth(bits: _Bits) -> None:
    is_float = bits.read()
    bits.read_coded(((0, 0), (0, 0), (0, 0), (1, 6)))
    if is_float:
        bits.read(4)


def _skip_extra_channel(bits: _Bits) -> None:
    if bits.read():  # a plain alpha channel
        return
    kind = bits.read_coded(ENUM)
    _skip_bit_depth(bits)
    bits.read_coded(((0, 0), (3, 0), (4, 0), (1, 3)))  # its resolution
    bits.read(8 * bits.read_coded(((0, 0), (0, 4), (16, 5), (48, 10))))  # its name
    bits.read({ALPHA: 1, SPOT_COLOUR: 64}.get(kind, 0))
    if kind == COLOUR_FILTER_ARRAY:
        bits.read_coded(((1, 0), (0, 2), (3, 4), (19, 8)))


def _read_colour_coding(bits: _Bits) -> ColourCoding | None:
    """Return the primaries and the curve, or None for sRGB and for an ICC profile."""
    if bits.read() or bits.read():
        return None
    space = bits.read_coded(ENUM)
    if space == XYB:
        return None
    if bits.read_coded(ENUM) == CUSTOM:  # the white point
        _skip_coordinates(bits, 2)
    primaries = PRIMARIES_SRGB if space == GREY else bits.read_coded(ENUM)
    if primaries == CUSTOM:
        _skip_coordinates(bits, 6)
    has_gamma = bits.read()
    return ColourCoding(primaries, TRANSFER_SRGB if has_gamma else bits.read_coded(ENUM))


def _skip_coordinates(bits: _Bits, count: int) -> None:
    for _ in range(count):
        bits.read_coded(((0, 19), (2**19, 19), (2**20, 20), (2**21, 21)))
