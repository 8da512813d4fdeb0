"""From samples of any depth to 8 bits."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

# This share at each end may be hot or dead pixels. Below `FEW` samples nothing is an outlier.
TAIL, FEW, SAMPLED = 0.002, 100, 2**20
# Programs write the largest float for "no data", or one of these, often without saying so.
ABSURD, USUAL_GAPS = 1e30, (-9999, -32768)
# What is opaque where fewer bits are kept in sixteen.
SHORT_RANGES = 2**10 - 1, 2**12 - 1, 2**14 - 1
BAND_PIXELS = 2**21
# Two channels are green and magenta, which the colour-blind tell apart too.
PAIR = [(0, 1, 0), (1, 0, 1)]
TINTS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, 1, 1)]


def picture_of(values: np.ndarray, *, profiled: bool = False) -> Image.Image:
    """Take (rows, columns, bands) of grey or RGB, with alpha if the bands are two or four."""
    bands = values.shape[2]
    alpha = opacity(values[..., -1]) if bands in (2, 4) else None
    colour = values[..., : 3 if bands > 2 else 1]
    image = Image.fromarray(toned(colour, profiled=profiled, alpha=alpha))
    if alpha is not None:
        image.putalpha(Image.fromarray(alpha))
    return image


def opacity(band: np.ndarray) -> np.ndarray:
    most = float(band.max())
    return scaled(band, 0, most if most in SHORT_RANGES else full_range(band))


def composite(channels: Sequence[np.ndarray], gap: float | None = None) -> Image.Image:
    """Show each channel over its own range, in a colour of its own."""
    shown = np.zeros((*channels[0].shape[:2], 3), np.uint8)
    for values, tint in zip(channels, PAIR if len(channels) == 2 else TINTS, strict=False):
        np.maximum(shown, toned(values, gap)[..., None] * np.array(tint, np.uint8), out=shown)
    return Image.fromarray(shown)


def toned(
    values: np.ndarray,
    gap: float | None = None,
    *,
    profiled: bool = False,
    alpha: np.ndarray | None = None,
) -> np.ndarray:
    """Return one band as 8-bit grey, or three as RGB. `gap` stands for no data, shown black.

    What `alpha` hides has no say in the range.
    """
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if values.dtype == np.uint8:
        return values
    step = 1 + int((values.size / SAMPLED) ** 0.5)
    sample = values[::step, ::step]
    sample = sample if alpha is None else sample[alpha[::step, ::step] > 0]
    gap = _unsaid_gap(sample[_valid(sample, None)].astype(float)) if gap is None else gap
    low, high = _range(sample[_valid(sample, gap)].astype(float)) or (0, full_range(values))
    if values.ndim == 3 and low >= 0:
        full = full_range(values)
        if full * (0.25 if profiled else 0.75) < high <= full:  # as bright as it was meant to be
            low, high = 0, full
        elif profiled or low < high / 4:  # colours keep their hue only from true black
            low = 0
    return scaled(values, low, high, gap)


def scaled(values: np.ndarray, low: float, high: float, gap: float | None = None) -> np.ndarray:
    shown, rows = np.empty(values.shape, np.uint8), 1 + BAND_PIXELS // values.shape[1]
    for top in range(0, len(values), rows):
        band = values[top : top + rows]
        levels = np.where(_valid(band, gap), band, np.float64(low)).clip(low, high) - low
        shown[top : top + rows] = np.rint(levels / (high - low) * 255)
    return shown


def full_range(values: np.ndarray) -> float:
    return float(np.iinfo(values.dtype).max) if values.dtype.kind in "iu" else 1.0


def _valid(values: np.ndarray, gap: float | None) -> np.ndarray:
    with np.errstate(all="ignore"):
        valid = np.abs(values) < np.float64(ABSURD)
        return np.asarray(valid if gap is None else valid & (values != gap))


def _unsaid_gap(sample: np.ndarray) -> float | None:
    """One of the usual values is no data if it lies far below all the rest."""
    least = float(sample.min(initial=0))
    rest = sample[sample > least]
    apart = least in USUAL_GAPS and rest.size and rest.min() - least > np.ptp(rest)
    return least if apart else None


def _range(sample: np.ndarray) -> tuple[float, float] | None:
    """Return the least and the greatest value that is no outlier, or None if all are equal."""
    if sample.size >= FEW:
        tail = max(1, int(TAIL * sample.size))
        low, high = np.partition(sample, [tail, -1 - tail])[[tail, -1 - tail]]
        if fence := (high - low) / 2:
            sample = sample[(sample >= low - fence) & (sample <= high + fence)]
        elif spots := _range(sample[sample != low]):  # a few of them on a flat ground
            return min(float(low), spots[0]), max(float(low), spots[1])
    return (float(sample.min()), float(sample.max())) if sample.size and np.ptp(sample) else None
