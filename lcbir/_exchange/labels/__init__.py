"""Reading labelled photos, from the root of a data set or from one of its label files."""

from collections.abc import Callable
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_errors
from lcbir._exchange.labels.class_folders import read_class_folders
from lcbir._exchange.labels.coco import read_coco
from lcbir._exchange.labels.dataset_files import Tree
from lcbir._exchange.labels.objects_csv import read_objects
from lcbir._exchange.labels.photos import LabelledPhotos
from lcbir._exchange.labels.voc_cvat import read_xml
from lcbir._exchange.labels.yolo import read_yolo

# The first that finds its labels in a tree reads it.
LAYOUTS: tuple[Callable[[Tree], LabelledPhotos | None], ...] = (
    read_objects,
    read_coco,
    read_xml,
    read_yolo,
    read_class_folders,
)

__all__ = ["LabelledPhotos", "read_labelled_photos"]


def read_labelled_photos(path: Path) -> LabelledPhotos:
    if not path.exists():
        raise LcbirError(f"There is no file or folder {path}: check the path.")
    with read_errors(path):
        tree = Tree(path)
        if not tree.photos:
            raise LcbirError(f"There is no photo under {tree.root}: name the data set's root.")
        if photos := next(filter(None, (read(tree) for read in LAYOUTS)), None):
            return photos
    raise LcbirError(
        f"{path} fits no layout of labelled photos: give a folder for each class, objects.csv, or "
        "an export as COCO, YOLO (in fractions), Pascal VOC or CVAT for images."
    )
