"""Reading labelled photos, from the root of a data set or from one of its label files.

To read another format, write a module with one reader and add the reader to `READERS`.
"""

from collections.abc import Callable
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import translate_read_errors
from lcbir._exchange.labels.class_folders import read_class_folders
from lcbir._exchange.labels.coco import read_coco
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.objects_csv import read_objects_csv
from lcbir._exchange.labels.photos import LabelledPhotos
from lcbir._exchange.labels.voc_cvat import read_voc_or_cvat
from lcbir._exchange.labels.yolo import read_yolo

__all__ = ["LabelledPhotos", "read_labelled_photos"]

# A reader returns None if the data set is not in its format. They are tried in this order.
READERS: tuple[Callable[[DatasetFiles], LabelledPhotos | None], ...] = (
    read_objects_csv,
    read_coco,
    read_voc_or_cvat,
    read_yolo,
    read_class_folders,
)


def read_labelled_photos(path: Path) -> LabelledPhotos:
    """Return the labels of the data set whose root folder, or label file, is `path`."""
    if not path.exists():
        raise LcbirError(f"There is no file or folder {path}: check the path.")
    with translate_read_errors(path):
        dataset = DatasetFiles(path)
        if not dataset.photos:
            raise LcbirError(f"There is no photo under {dataset.root}: name the data set's root.")
        for read in READERS:
            labelled = read(dataset)
            if labelled is not None:
                return labelled
    raise LcbirError(
        f"{path} fits no layout of labelled photos: give a folder for each class, objects.csv, or "
        "an export as COCO, YOLO (in fractions), Pascal VOC or CVAT for images."
    )
