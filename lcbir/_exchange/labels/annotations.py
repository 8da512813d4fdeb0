"""Annotations in pixels, as COCO, VOC and CVAT give them, and their conversion to upright boxes.

A labelling tool may have ignored a photo's EXIF orientation. Its coordinates are then those of the
stored pixels, and must be rotated with the photo.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.photos import LabelledPhotos
from segmentation.media import read_orientation, read_stored_size, swaps_axes, turn_points

Size = tuple[float, float]
# Boxes are rounded to this many decimals, which drops only floating-point noise.
BOX_DECIMALS = 12


class PixelAnnotation(NamedTuple):
    """One labelled object.

    `coordinates` are x, y, x, y, ... of its box's corners or its outline. A tag on the whole photo
    has none.
    """

    label: str
    coordinates: Sequence[float] = ()
    difficult: bool = False


@dataclass
class PhotoAnnotations:
    """One photo's annotations, and the width and height that the label file gives it, if any."""

    size: Size | None
    annotations: list[PixelAnnotation] = field(default_factory=list)


class StoredGeometry(NamedTuple):
    """A photo's size as its pixels are stored, and the EXIF orientation that shows it upright."""

    size: Size
    orientation: int


class AnnotationCollector:
    """Collects the annotations of a data set's label files, and converts them all at the end."""

    def __init__(self, dataset: DatasetFiles, layout: str) -> None:
        self._dataset = dataset
        self._labelled = LabelledPhotos(dataset.source, layout, [])
        self._entries: list[tuple[Path, PhotoAnnotations]] = []

    def add_photo(
        self, photo: Path | None, name: str, width: object, height: object
    ) -> PhotoAnnotations:
        """Return a photo's entry, to which the caller adds the annotations.

        `photo` is None if no file was found for `name`. The entry is then left out, with a note.
        """
        size = (float(str(width or 0)), float(str(height or 0)))
        entry = PhotoAnnotations(size if min(size) > 0 else None)
        if photo:
            self._entries.append((photo, entry))
        else:
            self.add_note("Photos that are listed, but absent or not the only one so named", name)
        return entry

    def add_note(self, description: str, name: str) -> None:
        """Record that what `description` says happened to the file called `name`."""
        self._labelled.add_note(description, name)

    @contextmanager
    def skip_if_malformed(self, label_file: Path) -> Iterator[None]:
        """Turn an error in reading one entry of a label file into a note, and carry on."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            self.add_note("Entries that could not be read, and were left out", label_file.name)

    def finish(self) -> LabelledPhotos:
        """Return the labelled photos, with boxes in fractions of the upright photo."""
        labelled = self._labelled
        labelled.files = sorted({photo for photo, _ in self._entries})
        if not labelled.files:
            raise LcbirError(
                f"None of the photos that the {labelled.layout} labels list is under "
                f"{self._dataset.root}: move them there."
            )
        geometries = {photo: _read_geometry(photo) for photo in labelled.files}
        # Photos that cannot show whether the tool ignored EXIF follow the majority of the rest.
        votes = [_was_exif_ignored(entry, geometries[photo]) for photo, entry in self._entries]
        n_ignored = votes.count(True)
        n_applied = votes.count(False)
        for (photo, entry), exif_ignored in zip(self._entries, votes, strict=True):
            if exif_ignored is None and geometries[photo].orientation != 1:
                exif_ignored = n_ignored > n_applied
                if n_ignored == n_applied == 0:
                    self.add_note("Rotated photos, whose boxes are taken to be upright", photo.name)
            if exif_ignored:
                self.add_note("Photos whose boxes were rotated with them", photo.name)
            self._add_labels(photo, entry, geometries[photo], bool(exif_ignored))
        if not self._dataset.label_file:
            for photo in sorted(set(self._dataset.photos) - set(labelled.files)):
                self.add_note("Photos that no label file lists, left out", photo.name)
        return labelled

    def _add_labels(
        self, photo: Path, entry: PhotoAnnotations, geometry: StoredGeometry, exif_ignored: bool
    ) -> None:
        """Convert one photo's annotations to boxes, and record them."""
        is_swapped = swaps_axes(geometry.orientation) and not exif_ignored
        canvas_size = entry.size or (geometry.size[::-1] if is_swapped else geometry.size)
        for annotation in entry.annotations:
            box = None
            if len(annotation.coordinates):
                points = np.reshape(annotation.coordinates, (-1, 2)) / canvas_size
                if exif_ignored:
                    points = turn_points(points, geometry.orientation)
                corners = np.append(points.min(axis=0), points.max(axis=0))
                box = self._labelled.clip_box(corners.round(BOX_DECIMALS).tolist(), photo)
            self._labelled.add_label(photo, annotation.label, box, annotation.difficult)


def parse_coordinates(values: Iterable[object]) -> list[float]:
    """Return an even count of finite numbers, with either decimal mark, or raise `ValueError`."""
    coordinates = [float(str(value).replace(",", ".")) for value in values]
    if len(coordinates) % 2 or not np.isfinite(coordinates).all():
        raise ValueError(f"{coordinates} are not pairs of finite numbers")
    return coordinates


def _read_geometry(photo: Path) -> StoredGeometry:
    """Read a photo's header. An unreadable photo gets a placeholder: indexing reports it later."""
    try:
        with photo.open("rb") as file:
            size = read_stored_size(file)
        with photo.open("rb") as file:
            orientation = read_orientation(file)
    except OSError:
        return StoredGeometry((1, 1), 1)
    return StoredGeometry(size or (1, 1), orientation or 1)


def _was_exif_ignored(entry: PhotoAnnotations, geometry: StoredGeometry) -> bool | None:
    """Tell whether the tool drew on the stored pixels, or return None if the photo cannot show it.

    Only an oblong photo that is stored on its side can, by the size that the label file gives it.
    """
    width, height = geometry.size
    if not swaps_axes(geometry.orientation) or not entry.size or width == height:
        return None
    return (entry.size[0] > entry.size[1]) == (width > height)
