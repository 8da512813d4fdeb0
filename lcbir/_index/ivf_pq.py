"""The approximate index of a large collection's regions.

It is FAISS's inverted file with product quantization (IVF-PQ). The regions are clustered into
lists and compressed, and a search reads only the lists that are nearest to the query.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, Self

import numpy as np

from lcbir._core.progress import Progress
from lcbir._index.faiss_setup import (
    TRAINING_ROWS_PER_LIST,
    FaissIndex,
    import_faiss,
    train_inverted_file,
)
from lcbir._index.index_files import IndexFiles
from lcbir._index.manifest import StoredFile
from lcbir._index.segment import Segment, count_regions, dequantize

STAGE = "Preparing the fast scan"
# The most lists that the regions are clustered into.
MAX_LISTS = 1024
# A search reads at least this share of the lists.
MIN_PROBED_SHARE = 1 / 8
# It reads more if it would otherwise meet fewer than this many regions for each one that is wanted.
PROBED_PER_WANTED = 32
# This many regions are encoded at a time, between two reports of progress.
STEP_REGIONS = 65_536
# The most regions in one part. Files never change, so new regions go into new parts.
PART_REGIONS = 8_000_000


class IvfPqPart(NamedTuple):
    """A FAISS index, and the file that it is stored in."""

    file: StoredFile
    index: FaissIndex


@dataclass(frozen=True)
class IvfPqIndex:
    """An IVF-PQ index in several parts, which share one training.

    The first part is trained but empty, and each later one is a copy of it with a range of the
    regions added. A region's id is its position among the regions of all the segments.
    """

    parts: Sequence[IvfPqPart]

    @classmethod
    def load(
        cls,
        files: IndexFiles,
        part_files: Sequence[StoredFile],
        loaded_parts: Mapping[str, FaissIndex],
    ) -> Self:
        """Read the parts, except those that `loaded_parts` has under their files' names."""
        parts = [
            IvfPqPart(file, loaded_parts.get(file.name) or _read_index(files, file))
            for file in part_files
        ]
        return cls(parts)

    @classmethod
    def train(cls, files: IndexFiles, segments: Sequence[Segment]) -> Self:
        """Return an empty index that is trained on evenly spaced regions of the segments."""
        stride = max(1, count_regions(segments) // (MAX_LISTS * TRAINING_ROWS_PER_LIST))
        rows = dequantize(np.concatenate([segment.regions[::stride] for segment in segments]))
        return cls([_write_part(files, train_inverted_file(rows, MAX_LISTS))])

    def __len__(self) -> int:
        return sum(part.index.ntotal for part in self.parts)

    def extend(
        self, files: IndexFiles, segments: Sequence[Segment], progress: Progress
    ) -> "IvfPqIndex":
        """Return this index with one more part's worth of the regions that it lacks."""
        empty, *filled = self.parts
        region_count = count_regions(segments)
        start = len(self)
        end = min(region_count, start + PART_REGIONS)
        # The new part takes in the newest parts that are no larger, which keeps the files few.
        while filled and filled[-1].index.ntotal <= end - start <= PART_REGIONS // 2:
            start -= filled.pop().index.ntotal

        faiss = import_faiss()
        index = faiss.deserialize_index(faiss.serialize_index(empty.index))  # a copy
        for first_id, rows in _iterate_regions(segments, start, end):
            progress(STAGE, first_id, region_count)
            index.add_with_ids(dequantize(rows), first_id + np.arange(len(rows)))
        return IvfPqIndex([empty, *filled, _write_part(files, index)])

    def search(self, direction: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids of about the `count` best regions, best first, and their scores.

        A region's score is an estimate of its inner product with `direction`.
        """
        empty, *filled = (part.index for part in self.parts)
        probed_share = min(1, max(MIN_PROBED_SHARE, PROBED_PER_WANTED * count / len(self)))
        probed_lists = int(np.ceil(probed_share * empty.nlist))
        parameters = import_faiss().SearchParametersIVF(nprobe=probed_lists)
        results = [
            index.search(direction[None], min(count, index.ntotal), params=parameters)
            for index in filled
        ]
        scores = np.concatenate([part_scores[0] for part_scores, _ in results])
        ids = np.concatenate([part_ids[0] for _, part_ids in results])
        order = np.argsort(-scores)[:count]
        order = order[ids[order] >= 0]  # FAISS pads a short result with -1
        return ids[order], scores[order]


def _iterate_regions(
    segments: Sequence[Segment], start: int, end: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the regions with ids from `start` to `end` in steps, each with its first id."""
    offset = 0
    for segment in segments:
        rows = segment.regions[: max(0, end - offset)]
        for first in range(max(0, start - offset), len(rows), STEP_REGIONS):
            yield offset + first, rows[first : first + STEP_REGIONS]
        offset += len(segment.regions)


def _write_part(files: IndexFiles, index: FaissIndex) -> IvfPqPart:
    """Save a FAISS index in a new file.

    FAISS gets a Python stream and not a path. It cannot open a path that is not ASCII on Windows,
    and it would report a full disk as a RuntimeError.
    """
    faiss = import_faiss()

    def save(stream: BinaryIO) -> None:
        faiss.write_index(index, faiss.PyCallbackIOWriter(stream.write))

    return IvfPqPart(files.write(".faiss", save), index)


def _read_index(files: IndexFiles, file: StoredFile) -> FaissIndex:
    faiss = import_faiss()
    with files.open(file) as stream:
        return faiss.read_index(faiss.PyCallbackIOReader(stream.read))
