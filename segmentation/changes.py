"""Telling which frames of one view show something that the usual frame does not.

There are two tests. One looks at small copies in colour, where wind and noise are averaged away.
The other looks at large copies in grey, for things down to a hundredth of the width. They
are made on all the frames of a burst at once, or on a clip's frames as they come.
"""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter, uniform_filter

from segmentation.media import fit_size
from segmentation.vectors import normalize

# Frames are compared at this many pixels a side, and then in grey at this longer side.
SIDE = 48
DETAIL_SIDE = 200
# Two frames are of one view if the cosine between their small copies is above this.
VIEW_COSINE = 0.9

# A spot stands out if it differs by this many grey levels, over and above the allowance for noise.
MIN_GREY_LEVELS = 14
# That allowance is this many times the difference that noise, wind and camera shake make.
NOISE_FACTOR = 4
# With fewer frames than this, nothing tells what moves in all of them from what moves in one.
MIN_FRAMES_FOR_WIND = 5

# The same two for a small thing, whose contrast a thumbnail has partly blurred away.
MIN_SMALL_GREY_LEVELS = 12
SMALL_NOISE_FACTOR = 4
# In a burst too short to show where the wind blows, the allowance must cover its gusts too.
SHORT_BURST_NOISE_FACTOR = 5.5
# Leaves that sway are followed within a window of this many pixels a side.
MOTION_WINDOW = 9
# Shadows and noise are measured over this many, to which a small thing adds little.
NOISE_WINDOW = 15
# A flat area is as noisy as an edge of this many grey levels.
FLAT_CONTRAST = 10
# The usual frame, and where the wind blows, are estimated from at most this many frames.
SAMPLED_FRAMES = 15

# In a clip, wind is what has kept changing between the samples of the last so many seconds.
WIND_SECONDS = 8
# It must have done so in more than a third of them. A clock's seconds change in half.
WIND_QUANTILE = 0.67
# Traffic keeps changing too. So wind does not excuse this many pixels of the small copies that
# differ by this many grey levels.
TRAFFIC_PIXELS = 12
TRAFFIC_GREY_LEVELS = 45
# Cameras print their clock within this share of the height, at the top or at the bottom.
CLOCK_MARGIN = 0.12

# A picture repeats another if no spot differs by this much, once its light is matched.
MAX_REPEAT_GREY_LEVELS = 12
# In a dark or hazy picture that is a lot, so the limit is also this share of its contrast.
MAX_REPEAT_CONTRAST_SHARE = 0.2
# The light itself may differ by about this share.
MAX_REPEAT_LOG_GAIN = 0.2


def normalize_frames(frames: np.ndarray) -> np.ndarray:
    """Return a unit row for each frame. A little of the mean stays, so blank ones compare too."""
    centred = frames - 0.9 * frames.mean(axis=(1, 2), keepdims=True) + 2
    return normalize(centred.reshape(len(frames), -1))


def find_large_changes(frames: np.ndarray) -> np.ndarray:
    """Tell which frames differ from the usual one in some spot, whatever their exposure and aim.

    `frames` has the shape (n_frames, height, width, 3).
    """
    centred = frames - frames.mean(axis=(1, 2), keepdims=True)
    usual = np.median(centred, axis=0) if len(frames) > 2 else centred[0]
    residuals, shake = _compute_large_residuals(centred, usual)

    # Wind leaves residuals at the same places in most frames.
    can_tell_wind = len(frames) >= MIN_FRAMES_FOR_WIND
    wind = maximum_filter(np.median(residuals, axis=0), 3) if can_tell_wind else 0
    return _have_large_spots(residuals, np.maximum(shake, wind))


def find_small_changes(frames: np.ndarray) -> np.ndarray:
    """Tell which frames have a spot that differs from the usual one far more than its surroundings.

    `frames` has the shape (n_frames, height, width).
    """
    sampled = frames[:: -(-len(frames) // SAMPLED_FRAMES)].astype(np.float32)
    sampled -= sampled.mean(axis=(1, 2), keepdims=True)
    usual = np.median(sampled, axis=0) if len(frames) > 2 else sampled[0]
    contrast = _measure_contrast(usual)
    wind, factor = 0, SHORT_BURST_NOISE_FACTOR
    if len(frames) >= MIN_FRAMES_FOR_WIND:
        factor = SMALL_NOISE_FACTOR
        sampled_residuals = [_compute_residual(frame, usual) for frame in sampled]
        wind = maximum_filter(np.median(sampled_residuals, axis=0), 3)
    residuals = (_compute_residual(frame.astype(np.float32), usual) for frame in frames)
    return np.array([_has_small_spot(residual, contrast, wind, factor) for residual in residuals])


def find_repeats(images: Sequence[Image.Image]) -> list[int]:
    """Return for each image the first of its run of images that show exactly the same.

    This excuses noise and a little light, but no motion at all.
    """
    positions: list[int] = []
    original = np.empty(0)
    for position, image in enumerate(images):
        pixels = np.asarray(image.reduce(max(1, max(image.size) // DETAIL_SIDE)), np.float32)
        pixels = uniform_filter(pixels, (2, 2, 1))
        if _is_repeat(pixels, original):
            positions.append(positions[-1])
        else:
            positions.append(position)
            original = pixels
    return positions


class ChangeDetector:
    """Compares the latest sample of a clip with the last one that was kept."""

    def __init__(self) -> None:
        self._recent: deque[_Sample] = deque()

    def observe(self, image: Image.Image, time: float) -> None:
        """Take the next sample."""
        recent = self._recent
        while recent and not time - WIND_SECONDS <= recent[0].time < time:
            recent.popleft()
        recent.append(_Sample(image, time))

    def keep(self) -> None:
        """Compare from now on with the latest sample."""
        self._kept = self._recent[-1]

    def is_after_cut(self) -> bool:
        """Tell whether the latest sample breaks off a view that had been steady."""
        *earlier, latest = self._recent
        if not earlier or latest.shares_view(earlier[-1]):
            return False
        return len(earlier) < 2 or earlier[-1].shares_view(earlier[-2])

    def has_changed(self) -> bool:
        """Tell whether the latest sample shows something that the kept one does not."""
        *earlier, latest = self._recent
        kept = self._kept
        if not latest.shares_view(kept):
            return True
        if np.abs(latest.grey - kept.grey).max() < MIN_SMALL_GREY_LEVELS and (
            np.abs(latest.colour - kept.colour).max() < MIN_GREY_LEVELS
        ):
            return False
        large, shake = latest.compute_large_residual(kept)
        small, contrast = _compute_residual(latest.grey, kept.grey), _measure_contrast(kept.grey)

        def has_spot(large_wind: np.ndarray | float, small_wind: np.ndarray | float) -> bool:
            return bool(_have_large_spots(large, np.maximum(shake, large_wind))[0]) or (
                _has_small_spot(small, contrast, small_wind, SHORT_BURST_NOISE_FACTOR)
            )

        if not has_spot(0, 0):  # wind can only excuse, and takes long to measure
            return False
        motions = [
            sample.measure_motion(previous)
            for previous, sample in pairwise(earlier)
            if sample.shares_view(previous) and sample.shares_view(latest)
        ]
        if len(motions) < MIN_FRAMES_FOR_WIND - 1:
            return True
        margin = round(CLOCK_MARGIN * SIDE)
        is_strong = large > TRAFFIC_GREY_LEVELS + NOISE_FACTOR * shake
        if is_strong[0, margin:-margin].sum() >= TRAFFIC_PIXELS:
            return True
        return has_spot(*map(_estimate_wind, zip(*motions, strict=True)))


class _Sample:
    """A frame of a clip, as the two tests look at it."""

    def __init__(self, image: Image.Image, time: float) -> None:
        self.time = time
        width, height = fit_size(image.size, min(DETAIL_SIDE, max(image.size)))
        detail = image.resize((max(width, SIDE), max(height, SIDE)), Image.Resampling.BILINEAR)
        colour = np.asarray(detail.resize((SIDE, SIDE), Image.Resampling.BILINEAR), np.float32)
        grey = np.asarray(detail.convert("L"), np.float32)
        self.direction = normalize_frames(colour[None])[0]
        self.colour = colour - colour.mean(axis=(0, 1))
        self.grey = grey - grey.mean()
        self._motion: tuple[np.ndarray, np.ndarray] | None = None

    def shares_view(self, other: "_Sample") -> bool:
        """Tell whether another sample is of the same view."""
        is_alike = float(self.direction @ other.direction) > VIEW_COSINE
        return is_alike and self.grey.shape == other.grey.shape

    def compute_large_residual(self, other: "_Sample") -> tuple[np.ndarray, np.ndarray]:
        """Return how its small copy differs from another's, and how much of that shake excuses."""
        return _compute_large_residuals(self.colour[None], other.colour)

    def measure_motion(self, previous: "_Sample") -> tuple[np.ndarray, np.ndarray]:
        """Return the residuals of both tests against the sample before it."""
        if self._motion is None:
            large, _ = self.compute_large_residual(previous)
            self._motion = large[0], _compute_residual(self.grey, previous.grey)
        return self._motion


def _estimate_wind(motions: Sequence[np.ndarray]) -> np.ndarray:
    """Return the residual that is usual at each place. A ticking clock excuses its whole line."""
    usual = np.sort(motions, axis=0)[int(WIND_QUANTILE * len(motions))]
    wind = maximum_filter(usual, 3)
    margin = round(CLOCK_MARGIN * len(wind))
    rows = np.r_[:margin, -margin:0]
    wind[rows] = wind[rows].max(axis=1, keepdims=True)
    return np.asarray(wind)


def _compute_large_residuals(
    frames: np.ndarray, usual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how centred frames differ from the usual one, and how much of that shake excuses."""
    # The residual is what no small change of the camera explains, in each pixel's worst channel.
    basis = _build_camera_basis(usual)
    rows = frames.reshape(len(frames), -1)
    weights = rows @ basis.T @ np.linalg.pinv((basis @ basis.T).astype(float), hermitian=True)
    explained = weights.astype(basis.dtype) @ basis
    residuals = np.abs(rows - explained).reshape(frames.shape).max(axis=-1)

    # Camera shake leaves residuals in proportion to the contrast at an edge.
    contrast = (maximum_filter(usual, (3, 3, 1)) - minimum_filter(usual, (3, 3, 1))).max(axis=-1)
    is_edge = contrast >= np.median(contrast)
    shake_ratios = np.median(residuals[:, is_edge] / (contrast[is_edge] + MIN_GREY_LEVELS), axis=1)
    return residuals, shake_ratios[:, None, None] * contrast


def _have_large_spots(residuals: np.ndarray, noise: np.ndarray) -> np.ndarray:
    stands_out = residuals > MIN_GREY_LEVELS + NOISE_FACTOR * noise
    return np.asarray(stands_out[:, 1:-1, 1:-1].any(axis=(1, 2)))


def _measure_contrast(grey: np.ndarray) -> np.ndarray:
    return np.asarray(maximum_filter(grey, 5) - minimum_filter(grey, 5) + FLAT_CONTRAST)


def _has_small_spot(
    residual: np.ndarray, contrast: np.ndarray, wind: np.ndarray | float, factor: float
) -> bool:
    # What is left of wind and noise grows with the contrast, at a rate that varies by place.
    local_rate = uniform_filter(residual, NOISE_WINDOW) / uniform_filter(contrast, NOISE_WINDOW)
    allowance = factor * np.maximum(maximum_filter(local_rate, MOTION_WINDOW) * contrast, wind)
    return bool((residual - allowance)[2:-2, 2:-2].max() > MIN_SMALL_GREY_LEVELS)


def _compute_residual(frame: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Return the difference that neither the light nor a slight local motion explains.

    The motion is that of Lucas and Kanade: the least-squares shift of each window.
    """
    frame = frame - frame.mean()
    frame *= (np.vdot(usual, usual) + 1) / (abs(np.vdot(frame, usual)) + 1)
    difference = frame - usual
    difference -= uniform_filter(difference, NOISE_WINDOW)
    down, across = np.gradient((frame + usual) / 2)

    def average(values: np.ndarray) -> np.ndarray:
        return np.asarray(uniform_filter(values, MOTION_WINDOW))

    # The ones keep a flat window still.
    xx, xy, yy = average(across * across) + 1, average(across * down), average(down * down) + 1
    x_change, y_change = average(across * difference), average(down * difference)
    moved = across * (yy * x_change - xy * y_change) + down * (xx * y_change - xy * x_change)
    return np.asarray(np.abs(difference - moved / (xx * yy - xy * xy)))


def _build_camera_basis(frame: np.ndarray) -> np.ndarray:
    """Return rows whose weighted sums brighten, blur, shift, turn or zoom the frame a little."""
    gradients = np.gradient(frame, axis=(0, 1))
    gradient_y, gradient_x = gradients
    curvature_yy, curvature_yx = np.gradient(gradient_y, axis=(0, 1))
    curvature_xx = np.gradient(gradient_x, axis=1)
    coordinates = np.indices(frame.shape, np.float32)[:2] / len(frame)
    warps = [coordinate * gradient for coordinate in coordinates for gradient in gradients]
    basis = [frame, *gradients, curvature_yy, curvature_yx, curvature_xx, *warps]
    return np.reshape(basis, (-1, frame.size))


def _is_repeat(pixels: np.ndarray, original: np.ndarray) -> bool:
    if pixels.shape != original.shape:
        return False
    gain = (original.mean() + 1) / (pixels.mean() + 1)
    # The quartiles are not swayed by a bright clock or lamp in a dark picture.
    darker, lighter = np.percentile(original[::4, ::4].mean(axis=2), (25, 75))
    limit = min(MAX_REPEAT_GREY_LEVELS, MAX_REPEAT_CONTRAST_SHARE * (lighter - darker))
    difference = np.abs(gain * pixels - original).max()
    return bool(abs(np.log(gain)) <= MAX_REPEAT_LOG_GAIN and difference <= limit)
