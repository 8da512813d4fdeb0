"""Telling which frames of one view show something that the usual frame does not.

There are two tests. One looks at small copies in colour, where wind and noise are averaged away.
The other looks at large copies in grey, for things down to a hundredth of the width.
"""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter, uniform_filter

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


def find_large_changes(frames: np.ndarray) -> np.ndarray:
    """Tell which frames differ from the usual one in some spot, whatever their exposure and aim.

    `frames` has the shape (n_frames, height, width, 3).
    """
    centred = frames - frames.mean(axis=(1, 2), keepdims=True)
    usual = np.median(centred, axis=0) if len(frames) > 2 else centred[0]

    # The residual is what no small change of the camera explains, in each pixel's worst channel.
    basis = _build_camera_basis(usual)
    rows = centred.reshape(len(frames), -1)
    explained = rows @ np.linalg.pinv(basis) @ basis
    residuals = np.abs(rows - explained).reshape(frames.shape).max(axis=-1)

    # Camera shake leaves residuals in proportion to the contrast at an edge.
    contrast = (maximum_filter(usual, (3, 3, 1)) - minimum_filter(usual, (3, 3, 1))).max(axis=-1)
    is_edge = contrast >= np.median(contrast)
    shake_ratios = np.median(residuals[:, is_edge] / (contrast[is_edge] + MIN_GREY_LEVELS), axis=1)
    shake = shake_ratios[:, None, None] * contrast

    # Wind leaves residuals at the same places in most frames.
    can_tell_wind = len(frames) >= MIN_FRAMES_FOR_WIND
    wind = maximum_filter(np.median(residuals, axis=0), 3) if can_tell_wind else 0

    stands_out = residuals > MIN_GREY_LEVELS + NOISE_FACTOR * np.maximum(shake, wind)
    return np.asarray(stands_out[:, 1:-1, 1:-1].any(axis=(1, 2)))


def find_small_changes(frames: np.ndarray) -> np.ndarray:
    """Tell which frames have a spot that differs from the usual one far more than its surroundings.

    `frames` has the shape (n_frames, height, width).
    """
    sampled = frames[:: -(-len(frames) // SAMPLED_FRAMES)].astype(np.float32)
    sampled -= sampled.mean(axis=(1, 2), keepdims=True)
    usual = np.median(sampled, axis=0) if len(frames) > 2 else sampled[0]
    contrast = maximum_filter(usual, 5) - minimum_filter(usual, 5) + FLAT_CONTRAST
    local_contrast = uniform_filter(contrast, NOISE_WINDOW)
    wind, factor = 0, SHORT_BURST_NOISE_FACTOR
    if len(frames) >= MIN_FRAMES_FOR_WIND:
        factor = SMALL_NOISE_FACTOR
        residuals = [_compute_residual(frame, usual) for frame in sampled]
        wind = maximum_filter(np.median(residuals, axis=0), 3)

    def has_spot(frame: np.ndarray) -> bool:
        residual = _compute_residual(frame.astype(np.float32), usual)
        # What is left of wind and noise grows with the contrast, at a rate that varies by place.
        rate = maximum_filter(
            uniform_filter(residual, NOISE_WINDOW) / local_contrast, MOTION_WINDOW
        )
        allowance = factor * np.maximum(rate * contrast, wind)
        return bool((residual - allowance)[2:-2, 2:-2].max() > MIN_SMALL_GREY_LEVELS)

    return np.array([has_spot(frame) for frame in frames])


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
