"""Reading labels, from the root of a data set or from one of its label files.

The photo benchmark and `import_labels` share the readers. Each returns a `LabelSet`, which says
what the files do, and leaves it to its caller to find the photos.

listing        what a reader returns
dataset_files  a data set's files, and which of its photos a name means
upright        labels in fractions of the upright photo
photos         a label set as the benchmark takes it

To read another format, write a module with one reader and add the reader to `READERS`.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import translate_read_errors
from lcbir._exchange.labels.class_folders import read_class_folders
from lcbir._exchange.labels.coco import read_coco
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.listing import LabelSet
from lcbir._exchange.labels.megadetector import read_megadetector
from lcbir._exchange.labels.objects_csv import read_objects_csv
from lcbir._exchange.labels.photos import LabelledPhotos, locate_photos
from lcbir._exchange.labels.voc_cvat import read_voc_or_cvat
from lcbir._exchange.labels.yolo import read_yolo

__all__ = ["LabelledPhotos", "read_label_set", "read_labelled_photos"]

# A reader returns None if the data set is not in its format.
Reader = Callable[[DatasetFiles], LabelSet | None]
# They are tried in this order.
READERS: tuple[Reader, ...] = (
    read_objects_csv,
    read_coco,
    read_voc_or_cvat,
    read_yolo,
    read_megadetector,
)


def read_label_set(dataset: DatasetFiles, readers: Iterable[Reader] = READERS) -> LabelSet | None:
    """Return what a data set's label files say, or None if they fit no format."""
    with translate_read_errors(dataset.source):
        label_set = next(filter(None, (read(dataset) for read in readers)), None)
    if label_set:
        scores = [label.score for photo in label_set.photos for label in photo.labels]
        label_set.is_detections |= bool(scores) and None not in scores
    return label_set


def read_labelled_photos(path: Path) -> LabelledPhotos:
    """Return the labels of the data set whose root folder, or label file, is `path`."""
    dataset = DatasetFiles(path)
    if not dataset.photos:
        raise LcbirError(f"There is no photo under {dataset.root}: name the data set's root.")
    label_set = read_label_set(dataset, [*READERS, read_class_folders])
    if label_set is None:
        raise LcbirError(
            f"{path} fits no layout of labelled photos: give a folder for each class, objects.csv, "
            "or an export as COCO, YOLO (in fractions), Pascal VOC or CVAT for images."
        )
    return locate_photos(label_set, dataset)
