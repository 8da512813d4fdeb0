"""Mapping high dynamic range (PQ or HLG, by ITU-R BT.2100 and BT.2408) and wide gamut to sRGB."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import ImageFilter

# Codes of ITU-T H.273.
TRANSFER_SRGB = 13
TRANSFER_PQ = 16
TRANSFER_HLG = 18
PRIMARIES_SRGB = 1
PRIMARIES_BT2020 = 9
# With the white of cinema and of displays. JPEG XL gives the first for both.
PRIMARIES_P3 = 11, 12

# The luminance of white paper in BT.2408, in cd/m². It is shown as sRGB's white.
REFERENCE_WHITE = 203
# Light above this share of the reference white is compressed into the range that is left.
KNEE = 0.8
# The points on each axis of the look-up table, which is the most that Pillow allows.
TABLE_SIZE = 65

# Matrices between linear RGB spaces.
BT2020_TO_SRGB = (
    (1.6605, -0.5876, -0.0728),
    (-0.1246, 1.1329, -0.0083),
    (-0.0182, -0.1006, 1.1187),
)
P3_TO_SRGB = (
    (1.2249, -0.2249, 0.0),
    (-0.0421, 1.0421, 0.0),
    (-0.0196, -0.0786, 1.0983),
)
BT2020_LUMINANCE_WEIGHTS = (0.2627, 0.6780, 0.0593)

# The constants of the two transfer curves, under the names that BT.2100 gives them.
PQ_M1 = 0.1593017578125
PQ_M2 = 78.84375
PQ_C1 = 0.8359375
PQ_C2 = 18.8515625
PQ_C3 = 18.6875
HLG_A = 0.17883277
HLG_B = 0.28466892
HLG_C = 0.55991073


class ColourCoding(NamedTuple):
    """An image's colour primaries and transfer curve, as ITU-T H.273 numbers them."""

    primaries: int
    transfer: int


def read_colour_coding(profile: bytes | None) -> ColourCoding | None:
    """Return the coding in an ICC profile's `cicp` tag, if it has one."""
    if not isinstance(profile, bytes):
        return None
    match = re.search(rb"cicp\0{4}(..)", profile, re.DOTALL)
    return ColourCoding(*match[1]) if match else None


def is_hdr(coding: ColourCoding) -> bool:
    """Tell whether the transfer curve is one of high dynamic range."""
    return coding.transfer in (TRANSFER_PQ, TRANSFER_HLG)


def is_wide_gamut(coding: ColourCoding) -> bool:
    """Tell whether the primaries are those of P3 or of BT.2020."""
    return coding.primaries in (*PRIMARIES_P3, PRIMARIES_BT2020)


@cache
def make_tone_map(coding: ColourCoding) -> ImageFilter.Color3DLUT:
    """Return the look-up table that converts an HDR signal to sRGB."""
    decode_signal = _decode_pq if coding.transfer == TRANSFER_PQ else _decode_hlg
    light = decode_signal(_list_table_colours()) / REFERENCE_WHITE
    light = (light @ _get_matrix_to_srgb(coding.primaries).T).clip(0)
    brightest = light.max(axis=1, keepdims=True).clip(KNEE)
    light *= (KNEE + (1 - KNEE) * np.tanh((brightest - KNEE) / (1 - KNEE))) / brightest
    return ImageFilter.Color3DLUT(TABLE_SIZE, _encode_srgb(light).astype("f4"))


@cache
def make_gamut_map(primaries: int) -> ImageFilter.Color3DLUT:
    """Return the look-up table that converts wide-gamut colours, on sRGB's curve, to sRGB."""
    light = _decode_srgb(_list_table_colours()) @ _get_matrix_to_srgb(primaries).T
    return ImageFilter.Color3DLUT(TABLE_SIZE, _encode_srgb(light.clip(0, 1)).astype("f4"))


def _list_table_colours() -> np.ndarray:
    """Return every colour of a look-up table, with red changing fastest."""
    return np.asarray(np.indices([TABLE_SIZE] * 3).reshape(3, -1)[::-1].T / (TABLE_SIZE - 1))


def _get_matrix_to_srgb(primaries: int) -> np.ndarray:
    if primaries == PRIMARIES_SRGB:
        return np.eye(3)
    return np.array(P3_TO_SRGB if primaries in PRIMARIES_P3 else BT2020_TO_SRGB)


def _decode_pq(signal: np.ndarray) -> np.ndarray:
    """Return the light of a PQ signal, in cd/m²."""
    root = signal ** (1 / PQ_M2)
    ratio = (root - PQ_C1).clip(0) / (PQ_C2 - PQ_C3 * root)
    return np.asarray(10_000 * ratio ** (1 / PQ_M1))


def _decode_hlg(signal: np.ndarray) -> np.ndarray:
    """Return the light of an HLG signal, in cd/m², on a display whose peak is 1,000 cd/m²."""
    highlights = (np.exp((signal - HLG_C) / HLG_A) + HLG_B) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, highlights)
    # Such a display has a system gamma of 1.2.
    return np.asarray(1000 * scene * (scene @ BT2020_LUMINANCE_WEIGHTS)[:, None] ** 0.2)


def _decode_srgb(signal: np.ndarray) -> np.ndarray:
    """Return the linear light, from 0 to 1, of a signal on sRGB's curve."""
    return np.asarray(np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4))


def _encode_srgb(light: np.ndarray) -> np.ndarray:
    """Apply sRGB's transfer curve to linear light from 0 to 1."""
    curved = 1.055 * light ** (1 / 2.4) - 0.055
    return np.asarray(np.where(light < 0.0031308, 12.92 * light, curved))
