"""What several export formats share: images, and a data set's table of objects."""

from collections.abc import Iterator, Sequence
from typing import Any

from PIL import Image

from lcbir._core.spreadsheet import encode_csv
from lcbir._core.types import Object
from lcbir._exchange.export.files import OutputFile
from lcbir._exchange.export.items import ExportItem
from lcbir._exchange.export.split import SPLITS
from segmentation.media import encode

CORNERS = "x0", "y0", "x1", "y1"
OBJECT_COLUMNS = "file", "class", "source", "quick", "score", *CORNERS, "path", "id", "mark"
# High enough that saving a photo again costs a detector nothing that it could see.
JPEG_QUALITY = 95
# The most pixels that libjpeg takes along a side.
MAX_JPEG_SIDE = 65_500


def make_image_file(stem: str, image: Image.Image) -> OutputFile:
    """Return an image as a JPEG, or as a PNG if it is longer than a JPEG can be."""
    if max(image.size) > MAX_JPEG_SIDE:
        return OutputFile(f"{stem}.png", encode(image, "PNG"))
    return OutputFile(f"{stem}.jpg", encode(image, "JPEG", quality=JPEG_QUALITY))


def make_training_image(item: ExportItem) -> list[OutputFile]:
    """Return a data set's image. It is saved upright, as only some trainers honour EXIF."""
    return [make_image_file(f"images/{item.split}/{item.stem}", item.photo.read_picture())]


def make_dataset_files(items: Sequence[ExportItem], classes: Sequence[str]) -> Iterator[OutputFile]:
    """Yield what every data set has: both folders of images, and the table of its objects."""
    yield from (OutputFile(f"images/{split}/") for split in SPLITS)
    has_frames = any(item.photo.frame for item in items)
    columns = (*OBJECT_COLUMNS, "time") if has_frames else OBJECT_COLUMNS
    yield OutputFile("objects.csv", encode_csv(_make_object_rows(items, classes), columns))


def describe_origin(thing: Object) -> dict[str, Any]:
    """Return the fields that say where an object came from."""
    score = None if thing.score is None else round(thing.score, 4)
    return {"source": thing.source, "quick": thing.quick, "score": score}


def note_quick_objects(items: Sequence[ExportItem]) -> list[str]:
    """Return a sentence on the objects that no model outlined, if there are any."""
    count = sum(thing.quick for item in items for _, thing in item.objects)
    note = f"Objects that are pieces of the quick highlight, and may be fragments: {count:,}."
    return [note] if count else []


def _make_object_rows(
    items: Sequence[ExportItem], classes: Sequence[str]
) -> Iterator[dict[str, object]]:
    """Yield a row for each object, in the labels' order, and one for each background photo."""
    for item in items:
        photo_row: dict[str, object] = dict.fromkeys(OBJECT_COLUMNS)
        photo_row |= {"file": item.file, "path": item.relative_path, "id": item.photo.id}
        photo_row["time"] = item.photo.frame and item.photo.frame.time
        for class_index, thing in item.objects:
            box = dict(zip(CORNERS, item.to_pixels(thing.box), strict=True))
            is_marked = item.record.annotations[class_index].mark is not None
            label = {"class": classes[class_index], "mark": "relevant" if is_marked else None}
            yield photo_row | label | describe_origin(thing) | box
        if not item.objects:
            yield photo_row
