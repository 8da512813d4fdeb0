"""Bursts: frames of one view, none of which shows something that the others lack.

A burst is gathered round one image, its *leader*. Fingerprints propose the frames, and their
thumbnails decide. No network is used, because a network finds a frame with a small animal as
similar to the empty frames as those are to each other.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from lcbir._core.files import hash_content
from lcbir._core.threads import single_threaded
from lcbir._core.types import Mark
from lcbir._storage.fingerprints import normalize_frames
from lcbir._storage.store import Store
from segmentation.media import decode

# Frames are compared at this size, so what is under about a fortieth of the width goes unseen.
SIDE = 48
# An image is proposed if the cosine between its fingerprint and the leader's is above this.
FINGERPRINT_COSINE = 0.95
# It is of the leader's view if the cosine between their frames is then above this.
VIEW_COSINE = 0.9
# A spot stands out if it differs by this many grey levels, over and above the allowance for noise.
MIN_GREY_LEVELS = 14
# That allowance is this many times the difference that noise, wind and camera shake make.
NOISE_FACTOR = 4
# With fewer frames than this, nothing tells what moves in all of them from what moves in one.
MIN_FRAMES_FOR_WIND = 5
# The most frames that are compared at once, and so the most in one burst.
MAX_FRAMES = 1000
# Fingerprints are compared in blocks of this many leaders by this many images, to bound the memory.
BLOCK_LEADERS = 256
BLOCK_IMAGES = 8192
# Each round asks about the same bursts again, so this many groupings are cached. The key is the
# thumbnails' content, so all collections can share the cache.
CACHED_VIEWS = 1000
# The same for decoded frames.
CACHED_FRAMES = 2 * MAX_FRAMES


def propose_burst_frames(
    store: Store, leaders: np.ndarray, candidates: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield, for each leader, the other candidates that may be of its view."""
    blocks = np.array_split(
        store.fingerprints.read(candidates), 1 + len(candidates) // BLOCK_IMAGES
    )
    for leader_block in np.array_split(leaders, 1 + len(leaders) // BLOCK_LEADERS):
        # A fingerprint is a unit vector times 127, so this makes the products cosines.
        fingerprints = store.fingerprints.read(leader_block).astype(np.float32) / 127**2
        with single_threaded():
            is_similar = np.hstack(
                [fingerprints @ block.T.astype(np.float32) > FINGERPRINT_COSINE for block in blocks]
            )
        for leader, row in zip(leader_block, is_similar, strict=True):
            yield candidates[row & (candidates != leader)]


def split_into_bursts(store: Store, leader: int, proposed: np.ndarray) -> list[list[int]]:
    """Divide a leader, and those of the proposed images that are of its view, into bursts."""
    if not len(proposed):
        return [[leader]]
    numbers = np.append(leader, proposed[: MAX_FRAMES - 1])
    thumbnails = [store.images.read_thumbnail(int(number)) for number in numbers]
    return [numbers[positions].tolist() for positions in _group_first_view(thumbnails)]


def collapse_bursts(store: Store, marks: Mapping[int, Mark]) -> dict[int, Mark | None]:
    """Return the marks to train on, so that a marked burst counts as one photo.

    Of the frames of a burst that are marked alike, only the first keeps its mark, and the others
    get None. If some relevant frames have objects drawn in them, those keep theirs instead.
    """
    collapsed: dict[int, Mark | None] = dict(marks)
    for relevant in (True, False):
        stored = [
            number for number, mark in marks.items() if mark.relevant == relevant and mark.image
        ]
        for burst in _find_bursts(store, np.array(stored, int)):
            with_objects = [number for number in burst if relevant and marks[number].objects]
            representatives = with_objects or [min(burst)]
            collapsed |= dict.fromkeys(set(burst) - set(representatives))
    return collapsed


def group_frames(frames: np.ndarray) -> list[Sequence[int]]:
    """Return the positions of frames of one view, in groups that show the same things.

    `frames` has the shape (n_frames, height, width, 3). The usual frames make the first group, and
    those that stand out from them are grouped again in the same way.
    """
    groups: list[Sequence[int]] = []
    remaining = np.arange(len(frames))
    while len(remaining) > 1:
        is_outlier = _find_outliers(frames[remaining])
        if is_outlier.all():
            break
        groups.append(remaining[~is_outlier].tolist())
        remaining = remaining[is_outlier]
    return groups + [[position] for position in remaining.tolist()]


def _find_bursts(store: Store, numbers: np.ndarray) -> Iterator[list[int]]:
    """Yield the bursts among some images. An image that resembles no other is left out."""
    grouped: set[int] = set()
    proposals = propose_burst_frames(store, numbers, numbers)
    for leader, proposed in zip(numbers.tolist(), proposals, strict=True):
        if len(proposed) and leader not in grouped:
            for burst in split_into_bursts(store, leader, np.setdiff1d(proposed, list(grouped))):
                grouped.update(burst)
                yield burst


def _hash_thumbnails(thumbnails: list[bytes]) -> str:
    return hash_content(b"".join(thumbnails))


@cached(LRUCache(CACHED_VIEWS), key=_hash_thumbnails, lock=threading.Lock())
def _group_first_view(thumbnails: list[bytes]) -> list[np.ndarray]:
    """Return the positions of the thumbnails that share the first one's view, burst by burst."""
    frames = np.array([_decode_frame(thumbnail) for thumbnail in thumbnails], np.float32)
    cosines = normalize_frames(frames) @ normalize_frames(frames[:1])[0]
    same_view = np.flatnonzero(cosines > VIEW_COSINE)
    return [same_view[positions] for positions in group_frames(frames[same_view])]


@cached(LRUCache(CACHED_FRAMES), lock=threading.Lock())
def _decode_frame(thumbnail: bytes) -> np.ndarray:
    image = decode(thumbnail, 2 * SIDE).image
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def _find_outliers(frames: np.ndarray) -> np.ndarray:
    """Tell which frames differ from the usual one in some spot, whatever their exposure and aim."""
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
