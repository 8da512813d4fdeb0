"""The XML formats: Pascal VOC, with a file for each photo, and CVAT, with one file for all."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from lcbir._core.errors import LcbirError
from lcbir._exchange.labels.dataset_files import DatasetFiles, read_text
from lcbir._exchange.labels.listing import (
    Label,
    LabelSet,
    parse_coordinates,
    parse_name,
    parse_score,
)

# An element of lxml, which has no type annotations.
Element = Any


def read_voc_or_cvat(dataset: DatasetFiles) -> LabelSet | None:
    """Read a data set's CVAT files, or else its VOC files, or return None if it has neither."""
    cvat_roots = {}
    voc_roots = {}
    malformed_files = []
    for file in dataset.find_label_files("xml"):
        try:
            root = _parse_xml(file)
        except etree.LxmlError:
            malformed_files.append(file)
            continue
        if root.xpath("/annotations/image[@name]"):
            cvat_roots[file] = root
        elif root.tag == "annotation":
            voc_roots[file] = root

    if cvat_roots:
        label_set = LabelSet("CVAT")
        for file, root in cvat_roots.items():
            _collect_cvat(label_set, dataset, file, root)
    elif voc_roots:
        label_set = LabelSet("Pascal VOC")
        for file, root in voc_roots.items():
            _collect_voc(label_set, dataset, file, root)
    elif broken := [file for file in malformed_files if _is_meant_as_labels(file, dataset)]:
        raise LcbirError(f"{broken[0].name} is not well-formed XML: export it again.")
    else:
        return None
    for file in malformed_files:
        label_set.notes.add("Files that are not well-formed XML, left out", file.name)
    return label_set


def _is_meant_as_labels(file: Path, dataset: DatasetFiles) -> bool:
    return file == dataset.label_file or "<annotation" in read_text(file)


def _parse_xml(file: Path) -> Element:
    """Return a file's root element, whichever encoding the file declares."""
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, huge_tree=True)
    return etree.fromstring(read_text(file).strip().encode(), parser)


def _collect_voc(label_set: LabelSet, dataset: DatasetFiles, file: Path, root: Element) -> None:
    """Add the photo of one VOC file, and its objects, to `label_set`."""
    with label_set.skip_if_malformed(file):
        name = (root.findtext("filename") or "").strip() or file.stem
        # The name inside is often one that the photo had once, so the file's own is tried first.
        namesake = file.stem + (Path(name).suffix or ".jpg")
        photo = dataset.find_photo(namesake, file, any_extension=True)
        photo = photo or dataset.find_photo(name, file)
        entry = label_set.add_in_pixels(
            name, photo, root.findtext("size/width"), root.findtext("size/height")
        )
        if Path(name).stem != file.stem:
            entry.names.insert(0, file.stem)
        for element in root.findall("object"):
            with entry.note_if_malformed(file):
                entry.labels.append(_read_voc_object(element))


def _read_voc_object(element: Element) -> Label:
    corners = [element.findtext(f"bndbox/{name}") for name in ("xmin", "ymin", "xmax", "ymax")]
    score = element.findtext("score") or element.findtext("confidence")
    return Label(
        parse_name(element.findtext("name")),
        parse_coordinates(corners) if any(corners) else [],
        score=parse_score(score) if score else None,
        is_difficult=element.findtext("difficult", "").strip().lower() in ("1", "true"),
    )


def _collect_cvat(label_set: LabelSet, dataset: DatasetFiles, file: Path, root: Element) -> None:
    """Add the photos of one CVAT file, and their shapes, to `label_set`."""
    for image in root.findall("image"):
        with label_set.skip_if_malformed(file):
            name = parse_name(image.get("name"))
            photo = dataset.find_photo(name, file, any_extension=True)
            entry = label_set.add_in_pixels(name, photo, image.get("width"), image.get("height"))
            for shape in image.xpath("*[@label]"):
                with entry.note_if_malformed(file):
                    points = _read_cvat_coordinates(shape)
                    polygons = [points] if shape.tag == "polygon" else []
                    entry.labels.append(Label(parse_name(shape.get("label")), points, polygons))


def _read_cvat_coordinates(shape: Element) -> list[float]:
    """Return points that span a shape. A tag, a line or a set of key points gives none."""

    def read_attributes(*names: str) -> list[float]:
        return parse_coordinates(shape.get(name) for name in names)

    if shape.tag == "box":
        return read_attributes("xtl", "ytl", "xbr", "ybr")
    if shape.tag == "mask":
        x, y, width, height = read_attributes("left", "top", "width", "height")
        return [x, y, x + width, y + height]
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = read_attributes("cx", "cy", "rx", "ry")
        return [x - radius_x, y - radius_y, x + radius_x, y + radius_y]
    if shape.tag == "polygon":
        return parse_coordinates(re.split("[,;]", shape.get("points")))
    return []
