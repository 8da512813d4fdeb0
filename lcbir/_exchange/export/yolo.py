"""YOLO: for each image a text file, with a line for each object's box or outline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import yaml

from lcbir._core.types import Object
from lcbir._exchange.export.datasets import SIDES, Labelled, Layout
from lcbir._exchange.export.disk import File, lines
from lcbir._exchange.export.formats import Folder
from lcbir._exchange.export.records import ExportRecord
from segmentation.outlines import merge_rings, path_to_rings

Shape = Callable[[Object], Iterable[float]]


def _box(one: Object) -> Iterable[float]:
    x0, y0, x1, y1 = one.box
    return (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0


def _polygon(one: Object) -> Iterable[float]:
    return merge_rings(path_to_rings(one.outline, one.box)).ravel()


def _label(objects: Iterable[tuple[int, Object]], shape: Shape) -> bytes:
    rows = (f"{number} {' '.join(f'{v:.6f}' for v in shape(one))}\n" for number, one in objects)
    return "".join(rows).encode()


def _description(train: str, val: str, classes: Sequence[str]) -> File:
    """With no `path`, trainers look beside this file."""
    data = {"train": train, "val": val, "nc": len(classes), "names": list(classes)}
    return "data.yaml", yaml.safe_dump(data, allow_unicode=True, sort_keys=False).encode()


def _files(entry: ExportRecord, stem: str) -> Iterator[File]:
    name = f"{entry.source or 'irrelevant'}/{stem}"
    suffix, image = entry.upright()
    yield f"images/{name}{suffix}", image
    yield f"labels/{name}.txt", _label(((0, one) for one in entry.objects), _box)


def _dataset(shape: Shape, photos: Sequence[Labelled], classes: Sequence[str]) -> Iterator[File]:
    yield from ((f"labels/{side}/", b"") for side in SIDES)
    for photo in photos:
        yield f"labels/{photo.side}/{photo.stem}.txt", _label(photo.objects, shape)
    # A trainer stops at an empty validation folder.
    val = "val" if any(photo.side == "val" for photo in photos) else "train"
    yield _description("images/train", f"images/{val}", classes)
    yield from lines("classes.txt", classes)


YOLO = Folder(
    "yolo",
    "YOLO boxes and images",
    " yolo.zip",
    _files,
    lambda label: [_description("images", "images", [label])],
)
YOLO_SET = Layout("yolo", "YOLO: boxes", partial(_dataset, _box), masks=False)
YOLO_SEG_SET = Layout("yolo-seg", "YOLO: outlines", partial(_dataset, _polygon))
