"""YOLO data sets: a text file for each image, with a line for each object's box or outline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import yaml

from lcbir._core.types import Object
from lcbir._exchange.export.files import OutputFile, make_text_file
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.common import make_dataset_files, make_training_image
from lcbir._exchange.export.items import ExportItem
from lcbir._exchange.export.split import SPLITS
from segmentation.outlines import merge_rings, path_to_rings

# Returns the numbers that follow an object's class on its line.
ToCoordinates = Callable[[Object], Iterable[float]]


def _to_box(thing: Object) -> Iterable[float]:
    x0, y0, x1, y1 = thing.box
    return (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0


def _to_polygon(thing: Object) -> Iterable[float]:
    return merge_rings(path_to_rings(thing.outline, thing.box)).ravel()


def _make_labels(
    to_coordinates: ToCoordinates, items: Sequence[ExportItem], classes: Sequence[str]
) -> Iterator[OutputFile]:
    yield from make_dataset_files(items, classes)
    yield from (OutputFile(f"labels/{split}/") for split in SPLITS)
    for item in items:
        lines = (
            f"{class_index} {' '.join(f'{value:.6f}' for value in to_coordinates(thing))}\n"
            for class_index, thing in item.objects
        )
        yield OutputFile(f"labels/{item.split}/{item.stem}.txt", "".join(lines).encode())
    yield _make_description(items, classes)
    yield from make_text_file("classes.txt", classes)


def _make_description(items: Sequence[ExportItem], classes: Sequence[str]) -> OutputFile:
    """Return data.yaml. It has no `path`, so trainers look beside it."""
    # A trainer stops at an empty validation folder.
    val = "val" if any(item.split == "val" for item in items) else "train"
    description = {
        "train": "images/train",
        "val": f"images/{val}",
        "nc": len(classes),
        "names": list(classes),
    }
    text = yaml.safe_dump(description, allow_unicode=True, sort_keys=False)
    return OutputFile("data.yaml", text.encode())


YOLO = ExportFormat(
    "yolo",
    "YOLO data set: boxes",
    "dataset",
    " yolo.zip",
    partial(_make_labels, _to_box),
    make_training_image,
)
YOLO_SEG = ExportFormat(
    "yolo-seg",
    "YOLO data set: outlines",
    "dataset",
    " yolo-seg.zip",
    partial(_make_labels, _to_polygon),
    make_training_image,
    has_outlines=True,
)
