"""A data set: the objects of several searches, with each photo once, to train or to validate."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lcbir._core.errors import LcbirError, disk_errors
from lcbir._core.progress import Progress
from lcbir._core.reports import ExportReport
from lcbir._core.spreadsheet import csv_bytes
from lcbir._core.types import Object
from lcbir._exchange.export.disk import File, Stems, write_files
from lcbir._exchange.export.formats import EXPORTING, remarks
from lcbir._exchange.export.records import CORNERS, ExportRecord, provenance, quick_note

SIDES = "train", "val"
COLUMNS = ["file", "class", "source", "quick", "score", *CORNERS, "path", "id"]


@dataclass(frozen=True)
class Sample:
    """One photo of a data set, with its entry under the number of each class that has one."""

    entries: Mapping[int, ExportRecord]
    held_out: bool


@dataclass(frozen=True)
class Labelled:
    """A photo written as `images/{side}/{stem}{suffix}`, and its (class, object) pairs."""

    entry: ExportRecord
    side: str
    stem: str
    suffix: str
    objects: Sequence[tuple[int, Object]]


@dataclass(frozen=True)
class Layout:
    """`labels(photos, class names)` gives the files that go beside the images."""

    name: str
    title: str
    labels: Callable[[Sequence[Labelled], Sequence[str]], Iterable[File]]
    masks: bool = field(default=True, kw_only=True)

    def export(
        self,
        samples: Sequence[Sample],
        out: Path,
        report: ExportReport,
        progress: Progress,
    ) -> None:
        """Write the data set, whose classes are the report's, and complete that."""
        with disk_errors():
            write_files(out, self._files(samples, report, progress))

    def _files(
        self,
        samples: Sequence[Sample],
        report: ExportReport,
        progress: Progress,
    ) -> Iterator[File]:
        photos: list[Labelled] = []
        stems = Stems()
        yield from ((f"images/{side}/", b"") for side in SIDES)
        for done, sample in enumerate(samples):
            progress(EXPORTING, done, len(samples))
            entry, side = next(iter(sample.entries.values())), SIDES[sample.held_out]
            try:
                suffix, image = entry.upright()
            except LcbirError as error:
                report.skipped.append((entry.photo.location.label, str(error)))
                continue
            objects = [
                (number, one)
                for number, own in sample.entries.items()
                for one in (own.outlined if self.masks else own.objects)
            ]
            photos.append(Labelled(entry, side, stems.unused(entry.stem), suffix, objects))
            yield f"images/{side}/{photos[-1].stem}{suffix}", image
        if not photos:
            raise LcbirError(f"No photo of the data set can be read. {report.skipped[0][1]}")
        _count(photos, report)
        yield from self.labels(photos, report.classes)
        yield "objects.csv", csv_bytes(_rows(photos, report.classes), COLUMNS)
        yield from remarks(report)
        if report.unchecked:
            rows = ({"name": name, "class": lacking} for name, lacking in report.unchecked)
            yield "unchecked.csv", csv_bytes(rows, ["name", "class"])


def _count(photos: Sequence[Labelled], report: ExportReport) -> None:
    objects = [one for photo in photos for _, one in photo.objects]
    report.photos, report.objects = len(photos), len(objects)
    report.val = sum(photo.side == "val" for photo in photos)
    if predicted := sum(one.source == "predicted" for one in objects):
        report.notes.append(f"Objects that are predicted, and nobody confirmed: {predicted:,}.")
    report.notes += quick_note(objects)
    counts = Counter((photo.side, number) for photo in photos for number, _ in photo.objects)
    for side in SIDES:
        if lacking := [repr(name) for i, name in enumerate(report.classes) if not counts[side, i]]:
            report.notes.append(f"There is no {' or '.join(lacking)} in {side}.")


def _rows(photos: Sequence[Labelled], classes: Sequence[str]) -> Iterator[dict[str, object]]:
    """Yield a row for each object, in the labels' order, and one for each background photo."""
    for photo in photos:
        own = dict.fromkeys(COLUMNS) | {
            "file": f"images/{photo.side}/{photo.stem}{photo.suffix}",
            "path": str(photo.entry.photo.location.path),
            "id": photo.entry.photo.id,
        }
        for number, one in photo.objects:
            box = dict(zip(CORNERS, photo.entry.pixels(one.box), strict=True))
            yield own | {"class": classes[number]} | provenance(one) | box
        if not photo.objects:
            yield own
