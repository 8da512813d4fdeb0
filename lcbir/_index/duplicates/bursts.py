"""Bursts: frames of one view, in none of which something shows that the others lack.

Miniatures propose the frames, and their thumbnails decide. No network is asked, since one finds
a frame with a small animal as alike to the empty ones as they are to each other.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from threading import Lock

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
# The cosines that make one view, between miniatures and then between frames.
ROUGH_COSINE, VIEW_COSINE = 0.95, 0.9
# A spot stands out by this many grey levels, and so many times what noise, wind and shake do.
LEAST, TIMES = 14, 4
# With fewer frames than this, nothing tells what moves in all of them from what moves in one.
SEVERAL = 5
MOST_FRAMES, LEADERS, BLOCK = 1000, 256, 8192


def propose_burst_frames(
    store: Store, leaders: np.ndarray, among: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield, for each leader, the other images `among` that may be of its view."""
    blocks = np.array_split(store.fingerprints.of(among), 1 + len(among) // BLOCK)
    for some in np.array_split(leaders, 1 + len(leaders) // LEADERS):
        own = store.fingerprints.of(some).astype(np.float32) / 127**2
        with single_threaded():
            near = np.hstack([own @ block.T.astype(np.float32) > ROUGH_COSINE for block in blocks])
        yield from (among[row & (among != one)] for one, row in zip(some, near, strict=True))


def split_into_bursts(store: Store, leader: int, proposed: np.ndarray) -> list[list[int]]:
    """Divide a leader, and those of the proposed images that are of its view, into bursts."""
    if not len(proposed):
        return [[leader]]
    numbers = np.append(leader, proposed[: MOST_FRAMES - 1])
    thumbnails = [store.images.thumbnail(int(number)) for number in numbers]
    return [numbers[rows].tolist() for rows in _of_first_view(thumbnails)]


@cached(LRUCache(MOST_FRAMES), lambda thumbnails: hash_content(b"".join(thumbnails)), Lock())
def _of_first_view(thumbnails: list[bytes]) -> list[np.ndarray]:
    """Every round asks about the marked bursts again."""
    frames = np.array([*map(_frame, thumbnails)], np.float32)
    same = np.flatnonzero(normalize_frames(frames) @ normalize_frames(frames[:1])[0] > VIEW_COSINE)
    return [same[rows] for rows in divided(frames[same])]


def collapse_bursts(store: Store, marks: Mapping[int, Mark]) -> dict[int, Mark | None]:
    """Let a burst teach as one photo: None replaces its other marks, unless they have objects."""
    taught: dict[int, Mark | None] = dict(marks)
    for side in (True, False):
        stored = [n for n, mark in marks.items() if mark.relevant == side and mark.image]
        for burst in _all_bursts(store, np.array(stored, int)):
            boxed = [number for number in burst if side and marks[number].objects]
            taught |= dict.fromkeys(set(burst) - set(boxed or [min(burst)]))
    return taught


def _all_bursts(store: Store, numbers: np.ndarray) -> Iterator[list[int]]:
    placed: set[int] = set()
    for leader, proposed in zip(
        numbers.tolist(), propose_burst_frames(store, numbers, numbers), strict=True
    ):
        if len(proposed) and leader not in placed:
            for burst in split_into_bursts(store, leader, np.setdiff1d(proposed, list(placed))):
                placed.update(burst)
                yield burst


def divided(frames: np.ndarray) -> list[Sequence[int]]:
    """Group frames, of shape (count, rows, columns, 3), that show nothing but the same."""
    groups: list[Sequence[int]] = []
    left = np.arange(len(frames))
    while len(left) > 1 and not (odd := _odd(frames[left])).all():
        groups.append(left[~odd].tolist())
        left = left[odd]
    return groups + [[row] for row in left.tolist()]


def _odd(frames: np.ndarray) -> np.ndarray:
    """Tell which frames differ from the usual one in some spot, whatever their exposure and aim."""
    centred = frames - frames.mean(axis=(1, 2), keepdims=True)
    usual = np.median(centred, axis=0) if len(frames) > 2 else centred[0]
    ways, rows = _ways_to_vary(usual), centred.reshape(len(frames), -1)
    off = np.abs(rows - rows @ np.linalg.pinv(ways) @ ways).reshape(frames.shape).max(axis=-1)
    edges = (maximum_filter(usual, (3, 3, 1)) - minimum_filter(usual, (3, 3, 1))).max(axis=-1)
    sharp = edges >= np.median(edges)
    shake = np.median(off[:, sharp] / (edges[sharp] + LEAST), axis=1)[:, None, None] * edges
    wind = maximum_filter(np.median(off, axis=0), 3) if len(frames) >= SEVERAL else 0
    beyond = off > LEAST + TIMES * np.maximum(shake, wind)
    return np.asarray(beyond[:, 1:-1, 1:-1].any(axis=(1, 2)))


def _ways_to_vary(frame: np.ndarray) -> np.ndarray:
    """Return rows whose sums brighten or blur the frame, or move, turn or zoom it a little."""
    slopes = np.gradient(frame, axis=(0, 1))
    bends = [bend for slope in slopes for bend in np.gradient(slope, axis=(0, 1))]
    places = np.indices(frame.shape, np.float32)[:2] / len(frame)
    turns = [place * slope for place in places for slope in slopes]
    return np.reshape([frame, *slopes, *bends[:2], bends[3], *turns], (-1, frame.size))


@lru_cache(maxsize=2 * MOST_FRAMES)
def _frame(thumbnail: bytes) -> np.ndarray:
    return np.asarray(
        decode(thumbnail, 2 * SIDE).image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    )
