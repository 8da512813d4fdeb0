"""A large collection's regions in FAISS's inverted file, which finds the best few roughly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from lcbir._core.progress import Progress
from lcbir._index.faiss_setup import TRAINING, faiss, inverted_file
from lcbir._index.index_files import IndexFiles
from lcbir._index.segment import STEPS, Segment

LISTS = 1024
# A search reads this share of the lists, or enough to meet so many regions for each one wanted.
PROBED_SHARE, PROBED_REGIONS = 1 / 8, 32
# Regions are coded a step at a time. Files are never changed: like sizes merge, up to a limit.
STEP_REGIONS, FILE_REGIONS = 65_536, 8_000_000

_loaded: WeakValueDictionary[str, Any] = WeakValueDictionary()


@dataclass(frozen=True)
class IvfPqIndex:
    """`parts` maps files' names to indexes: an empty, trained one, and then those of the regions.

    A region's number is its place among all the segments' regions.
    """

    parts: dict[str, Any]

    @classmethod
    def read(cls, shelf: IndexFiles, names: Sequence[str]) -> Self:
        """Files that are in use already are not read again."""
        return cls({name: _loaded.get(name) or _load(shelf, name) for name in names})

    @classmethod
    def trained(cls, shelf: IndexFiles, segments: Sequence[Segment]) -> Self:
        step = max(1, regions_in(segments) // (LISTS * TRAINING))
        some = _floats(np.concatenate([one.regions[::step] for one in segments]))
        return cls(_saved(shelf, inverted_file(some, LISTS)))

    def __len__(self) -> int:
        return sum(part.ntotal for part in self.parts.values())

    def extended(
        self, shelf: IndexFiles, segments: Sequence[Segment], progress: Progress
    ) -> "IvfPqIndex":
        """Return codes with one more file's worth of the regions that these lack."""
        total, (empty, *kept) = regions_in(segments), self.parts.items()
        start = len(self)
        end = min(total, start + FILE_REGIONS)
        while kept and kept[-1][1].ntotal <= end - start <= FILE_REGIONS // 2:
            start -= kept.pop()[1].ntotal
        part = faiss().deserialize_index(faiss().serialize_index(empty[1]))
        for first, rows in _steps(segments, start, end):
            progress("Preparing the fast scan", first, total)
            part.add_with_ids(_floats(rows), first + np.arange(len(rows)))
        return IvfPqIndex(dict([empty, *kept]) | _saved(shelf, part))

    def best(self, direction: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return about the `count` regions that lie furthest along a direction, and how far."""
        empty, *parts = self.parts.values()
        share = min(1, max(PROBED_SHARE, PROBED_REGIONS * count / len(self)))
        how = faiss().SearchParametersIVF(nprobe=int(np.ceil(share * empty.nlist)))
        found = [one.search(direction[None], min(count, one.ntotal), params=how) for one in parts]
        scores, regions = (np.hstack(each)[0] for each in zip(*found, strict=True))
        order = np.argsort(-scores)[:count]
        order = order[regions[order] >= 0]
        return regions[order], scores[order]


def regions_in(segments: Sequence[Segment]) -> int:
    return sum(len(one.regions) for one in segments)


def _steps(segments: Sequence[Segment], start: int, end: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield a range of the regions a few at a time, each time with the first one's number."""
    offset = 0
    for segment in segments:
        rows = segment.regions[: max(0, end - offset)]
        for first in range(max(0, start - offset), len(rows), STEP_REGIONS):
            yield offset + first, rows[first : first + STEP_REGIONS]
        offset += len(segment.regions)


def _floats(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows * np.float32(1 / STEPS))


def _saved(shelf: IndexFiles, index: Any) -> dict[str, Any]:
    _loaded[name := shelf.put([faiss().serialize_index(index)]).name] = index
    return {name: index}


def _load(shelf: IndexFiles, name: str) -> Any:
    _loaded[name] = index = faiss().deserialize_index(shelf.get(name).bytes)
    return index
