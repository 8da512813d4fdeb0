"""Bursts: frames of one view, none of which shows something that the others lack.

A burst is gathered round one image, its *leader*. Fingerprints propose the frames, and their
thumbnails decide. No network is used, because a network finds a frame with a small animal as
similar to the empty frames as those are to each other.
"""

import io
import threading
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from lcbir._core.files import hash_content
from lcbir._core.threads import single_threaded
from lcbir._core.types import Mark
from lcbir._storage.store import Store
from segmentation.changes import (
    DETAIL_SIDE,
    SIDE,
    VIEW_COSINE,
    find_large_changes,
    find_small_changes,
    normalize_frames,
)
from segmentation.media import decode, fit_size

# An image is proposed if the cosine between its fingerprint and the leader's is above this.
FINGERPRINT_COSINE = 0.95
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


def _group_frames(
    frames: np.ndarray, find_changes: Callable[[np.ndarray], np.ndarray]
) -> list[np.ndarray]:
    """Return the positions of frames of one view, in groups that show the same things.

    The usual frames make the first group, and those that stand out are grouped again in that way.
    """
    groups = []
    remaining = np.arange(len(frames))
    while len(remaining) > 1:
        is_changed = find_changes(frames[remaining])
        if is_changed.all():
            break
        groups.append(remaining[~is_changed])
        remaining = remaining[is_changed]
    return groups + list(remaining[:, None])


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
    bursts = []
    for positions in _group_frames(frames[same_view], find_large_changes):
        group = same_view[positions]
        if len(group) == 1:
            bursts.append(group)
            continue
        details = _decode_details([thumbnails[position] for position in group])
        bursts += [group[part] for part in _group_frames(details, find_small_changes)]
    return bursts


def _decode_details(thumbnails: list[bytes]) -> np.ndarray:
    """Return thumbnails in grey and at one size, which shows no more than the smallest does."""
    images = [Image.open(io.BytesIO(thumbnail)) for thumbnail in thumbnails]
    smallest = min((image.size for image in images), key=max)
    # A reduced copy is blurred at its own size too.
    has_copy = any(image.size != smallest for image in images)
    side = max(smallest) // 2 if has_copy else max(smallest)
    width, height = fit_size(smallest, min(DETAIL_SIDE, side))
    size = max(width, SIDE), max(height, SIDE)
    return np.array(
        [image.convert("L").resize(size, Image.Resampling.BILINEAR) for image in images]
    )


@cached(LRUCache(CACHED_FRAMES), lock=threading.Lock())
def _decode_frame(thumbnail: bytes) -> np.ndarray:
    image = decode(thumbnail, 2 * SIDE).image
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
