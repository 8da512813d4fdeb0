"""MegaDetector's JSON: for each photo its detections, in fractions of the upright photo."""

from typing import Any

from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.listing import (
    Label,
    LabelSet,
    ListedPhoto,
    parse_coordinates,
    parse_name,
    parse_score,
)


def read_megadetector(dataset: DatasetFiles) -> LabelSet | None:
    """Read all of a data set's MegaDetector files, or return None if it has none."""
    label_set = LabelSet("MegaDetector", is_detections=True)
    for path in dataset.find_label_files("json"):
        data = dataset.load_json(path)
        if not _is_megadetector(data):
            continue
        classes = {}
        for number, name in data["detection_categories"].items():
            with label_set.skip_if_malformed(path):
                classes[number] = parse_name(name)
        label_set.classes += classes.values()
        if data.get("classification_categories"):
            label_set.notes.add("Files whose classifications were left out", path.name)
        for image in data["images"]:
            with label_set.skip_if_malformed(path):
                name = parse_name(image["file"])
                photo = ListedPhoto([name], dataset.find_photo_beside(name, path))
                label_set.photos.append(photo)
                if image.get("failure"):
                    photo.faults.append("MegaDetector could not read it")
                for detection in image.get("detections") or ():
                    with photo.note_if_malformed(path):
                        photo.labels.append(_read_detection(detection, classes))
    return label_set if label_set.photos else None


def _is_megadetector(data: Any) -> bool:
    return (
        isinstance(data, dict)
        and isinstance(data.get("images"), list)
        and isinstance(data.get("detection_categories"), dict)
    )


def _read_detection(detection: dict[str, Any], classes: dict[str, str]) -> Label:
    x, y, width, height = parse_coordinates(detection["bbox"])
    number = parse_name(detection["category"])
    return Label(
        classes.get(number, f"class {number}"),
        [x, y, x + width, y + height],
        score=parse_score(detection["conf"]),
        is_class_known=number in classes,
    )
