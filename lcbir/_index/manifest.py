"""The manifest, which says what an index's folder holds and which database it was built from."""

import zlib
from typing import Self

from pydantic import BaseModel, ValidationError

# Raise this when an index's files, or the way to compute them, change. Indexes are then rebuilt.
VERSION = 5


class StoredFile(BaseModel):
    """A file of an index, with what it takes to tell whether it is damaged."""

    name: str
    size: int
    checksum: int
    modified_ns: int


class SegmentFiles(BaseModel):
    """The `.npy` files that hold a segment's three arrays."""

    images: StoredFile
    wholes: StoredFile
    regions: StoredFile


class DatabaseState(BaseModel):
    """A summary of the database that is cheap to read, and changes whenever an index must."""

    generation: str
    sample_size: int


class Manifest(BaseModel):
    """The description of one stored index.

    Attributes
    ----------
    version : int
        The `VERSION` that wrote it.
    dimensions : int
        How many dimensions of the descriptor the projection keeps.
    sample_hash : str
        A hash of the signatures of the images that the projection was fitted on.
    projection : StoredFile
        The projection's `.npz` file.
    segments : list of SegmentFiles
        The segments, oldest first.
    ivf_pq : list of StoredFile
        The parts of the IVF-PQ index, which only a large collection has.
    removed : list of int
        The images that are still in the segments, but no longer in the database.
    state : DatabaseState or None
        The database whose images the segments hold. It is None while an update is unfinished.
    is_outgrown : bool
        Whether, in that state, a new projection would be fitted on another sample.
    """

    version: int
    dimensions: int
    sample_hash: str
    projection: StoredFile
    segments: list[SegmentFiles] = []
    ivf_pq: list[StoredFile] = []
    removed: list[int] = []
    state: DatabaseState | None = None
    is_outgrown: bool = False

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """Return the manifest in a file's bytes, or None if it is damaged or of another version."""
        checksum, _, body = data.partition(b"\n")
        if checksum != b"%d" % zlib.crc32(body):
            return None
        try:
            manifest = cls.model_validate_json(body)
        except ValidationError:
            return None
        return manifest if manifest.version == VERSION else None

    def encode(self) -> bytes:
        """Return the bytes of the manifest's file: a line with a checksum, and then JSON."""
        body = self.model_dump_json().encode()
        return b"%d\n%s" % (zlib.crc32(body), body)

    @property
    def files(self) -> list[StoredFile]:
        """All the files of the index."""
        files = [self.projection, *self.ivf_pq]
        for segment in self.segments:
            files += [segment.images, segment.wholes, segment.regions]
        return files
