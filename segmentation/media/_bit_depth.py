"""Conversion of samples of any depth to 8 bits, by stretching the range that they use.

`no_data` is the value that stands for a missing sample, as in maps. Such samples are shown black.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

# This share of the samples, at each end of the range, may be hot or dead pixels.
OUTLIER_SHARE = 0.002
# Among fewer samples than this, none is an outlier.
MIN_SAMPLES_FOR_OUTLIERS = 100
# The range is estimated from about this many samples.
MAX_RANGE_SAMPLES = 2**20
# Programs write the largest float for "no data", often without declaring it.
MAX_VALID_MAGNITUDE = 1e30
# Others write one of these.
COMMON_NO_DATA_VALUES = (-9999, -32768)
# The alpha that means opaque where 10, 12 or 14 bits are stored in sixteen.
SHORT_OPAQUE_VALUES = (2**10 - 1, 2**12 - 1, 2**14 - 1)
# A colour image that reaches above this share of its type's range is as bright as it was meant to
# be, and is not stretched.
MIN_UNSTRETCHED_PEAK = 0.75
# The same for an image with a colour profile.
MIN_UNSTRETCHED_PEAK_WITH_PROFILE = 0.25
# Images are converted in strips of about this many pixels, which bounds the memory of the copies.
STRIP_PIXELS = 2**21
# Green and magenta, which colour-blind people tell apart too.
TWO_CHANNEL_TINTS = ((0, 1, 0), (1, 0, 1))
# For more channels: red, green, blue, cyan, magenta, yellow and white.
CHANNEL_TINTS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, 1, 1))


def convert_to_image(values: np.ndarray, *, has_profile: bool = False) -> Image.Image:
    """Return an 8-bit image of (rows, columns, bands): grey or RGB, and perhaps alpha last."""
    n_bands = values.shape[2]
    alpha = scale_alpha(values[..., -1]) if n_bands in (2, 4) else None
    colour = select_colour_bands(values)
    image = Image.fromarray(stretch_to_8_bit(colour, has_profile=has_profile, alpha=alpha))
    if alpha is not None:
        image.putalpha(Image.fromarray(alpha))
    return image


def select_colour_bands(values: np.ndarray) -> np.ndarray:
    """Return the first three bands of (rows, columns, bands), or the first if there are fewer."""
    return values[..., :3] if values.shape[2] > 2 else values[..., :1]


def scale_alpha(band: np.ndarray) -> np.ndarray:
    """Return an alpha band in 8 bits."""
    peak = float(band.max())
    return scale_to_8_bit(band, 0, peak if peak in SHORT_OPAQUE_VALUES else get_white_level(band))


def composite_channels(channels: Sequence[np.ndarray], no_data: float | None = None) -> Image.Image:
    """Return an RGB image that shows each channel over its own range, in a colour of its own."""
    tints = TWO_CHANNEL_TINTS if len(channels) == 2 else CHANNEL_TINTS
    composite = np.zeros((*channels[0].shape[:2], 3), np.uint8)
    for channel, tint in zip(channels, tints, strict=False):
        grey = stretch_to_8_bit(channel, no_data)
        np.maximum(composite, grey[..., None] * np.array(tint, np.uint8), out=composite)
    return Image.fromarray(composite)


def stretch_to_8_bit(
    values: np.ndarray,
    no_data: float | None = None,
    *,
    has_profile: bool = False,
    alpha: np.ndarray | None = None,
) -> np.ndarray:
    """Return one band as 8-bit grey, or three as RGB, over the range that the samples use.

    Outliers, missing samples and what `alpha` hides do not count towards the range. Samples that
    have 8 bits already are returned unchanged.
    """
    if values.shape[2:] == (1,):
        values = values[..., 0]
    if values.dtype == np.uint8:
        return values

    step = 1 + int((values.size / MAX_RANGE_SAMPLES) ** 0.5)
    sample = values[::step, ::step]
    if alpha is not None:
        sample = sample[alpha[::step, ::step] > 0]
    if no_data is None:
        no_data = _detect_no_data(sample[_is_valid(sample, None)].astype(float))
    white = get_white_level(values)
    low, high = _find_inlier_range(sample[_is_valid(sample, no_data)].astype(float)) or (0, white)

    if values.ndim == 3 and low >= 0:
        min_peak = MIN_UNSTRETCHED_PEAK_WITH_PROFILE if has_profile else MIN_UNSTRETCHED_PEAK
        if white * min_peak < high <= white:
            low, high = 0, white
        elif has_profile or low < high / 4:  # colours keep their hue only from true black
            low = 0
    return scale_to_8_bit(values, low, high, no_data)


def scale_to_8_bit(
    values: np.ndarray, low: float, high: float, no_data: float | None = None
) -> np.ndarray:
    """Map `low` to 0 and `high` to 255, clipping what lies outside."""
    scaled = np.empty(values.shape, np.uint8)
    strip_height = 1 + STRIP_PIXELS // values.shape[1]
    for top in range(0, len(values), strip_height):
        strip = values[top : top + strip_height]
        levels = np.where(_is_valid(strip, no_data), strip, np.float64(low)).clip(low, high) - low
        scaled[top : top + strip_height] = np.rint(levels / (high - low) * 255)
    return scaled


def get_white_level(values: np.ndarray) -> float:
    """Return the value that stands for white in the samples' type."""
    return float(np.iinfo(values.dtype).max) if values.dtype.kind in "iu" else 1.0


def _is_valid(values: np.ndarray, no_data: float | None) -> np.ndarray:
    """Return a mask of the samples that are finite and not missing."""
    with np.errstate(all="ignore"):
        is_finite = np.abs(values) < np.float64(MAX_VALID_MAGNITUDE)
        return np.asarray(is_finite if no_data is None else is_finite & (values != no_data))


def _detect_no_data(sample: np.ndarray) -> float | None:
    """Return the lowest value if it is a common code for no data, and far below all the rest."""
    lowest = float(sample.min(initial=0))
    rest = sample[sample > lowest]
    if lowest in COMMON_NO_DATA_VALUES and rest.size and rest.min() - lowest > np.ptp(rest):
        return lowest
    return None


def _find_inlier_range(sample: np.ndarray) -> tuple[float, float] | None:
    """Return the lowest and the highest value that are not outliers, or None if all are equal."""
    if sample.size >= MIN_SAMPLES_FOR_OUTLIERS:
        n_tail = max(1, int(OUTLIER_SHARE * sample.size))
        ranks = [n_tail, -1 - n_tail]
        low, high = np.partition(sample, ranks)[ranks]
        margin = (high - low) / 2
        if margin:
            sample = sample[(sample >= low - margin) & (sample <= high + margin)]
        else:
            # The image is a few spots on a flat ground, so the spots set the range.
            spot_range = _find_inlier_range(sample[sample != low])
            if spot_range:
                return min(float(low), spot_range[0]), max(float(low), spot_range[1])
    if not sample.size or not np.ptp(sample):
        return None
    return float(sample.min()), float(sample.max())
