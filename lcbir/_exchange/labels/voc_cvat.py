"""Pascal VOC, with a file for each photo, and CVAT for images, with one for all."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from lcbir._exchange.labels.annotations import Gathered, Thing, numbers
from lcbir._exchange.labels.dataset_files import Tree, text_of
from lcbir._exchange.labels.photos import LabelledPhotos


def read_xml(tree: Tree) -> LabelledPhotos | None:
    roots = {file: _root(file) for file in tree.of_kind("xml")}
    cvat = {f: root for f, root in roots.items() if root.xpath("/annotations/image[@name]")}
    voc = {file: root for file, root in roots.items() if root.tag == "annotation"}
    if not (cvat or voc):
        return None
    gathered = Gathered(tree, "CVAT" if cvat else "Pascal VOC")
    for file, root in (cvat or voc).items():
        (_cvat if cvat else _voc)(gathered, tree, file, root)
    for file in (file for file, root in roots.items() if root.tag == "damaged"):
        gathered.remark("Files that are not sound XML, left out", file.name)
    return gathered.photos()


def _root(file: Path) -> Any:
    try:
        parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, huge_tree=True)
        return etree.fromstring(text_of(file).strip().encode(), parser)
    except etree.LxmlError:
        return etree.Element("damaged")


def _voc(gathered: Gathered, tree: Tree, file: Path, root: Any) -> None:
    with gathered.entry(file):
        name = root.findtext("filename") or file.name
        # The name inside is often one that the photo had once.
        own = file.stem + (Path(name).suffix or ".jpg")
        photo = tree.find(own, file, any_kind=True) or tree.find(name, file)
        sheet = gathered.sheet(photo, name, map(root.findtext, ("size/width", "size/height")))
        for one in root.findall("object"):
            with gathered.entry(file):
                corners = [one.findtext(f"bndbox/{k}") for k in ("xmin", "ymin", "xmax", "ymax")]
                points = numbers(corners) if any(corners) else []
                difficult = one.findtext("difficult", "").strip().lower() in ("1", "true")
                sheet.things.append(Thing(one.findtext("name").strip(), points, difficult))


def _cvat(gathered: Gathered, tree: Tree, file: Path, root: Any) -> None:
    for image in root.findall("image"):
        with gathered.entry(file):
            name, size = image.get("name"), map(image.get, ("width", "height"))
            sheet = gathered.sheet(tree.find(name, file, any_kind=True), name, size)
            for shape in image.xpath("*[@label]"):
                with gathered.entry(file):
                    sheet.things.append(Thing(shape.get("label"), _points(shape)))


def _points(shape: Any) -> list[float]:
    def said(names: str) -> list[float]:
        return numbers(map(shape.get, names.split()))

    if shape.tag == "box":
        return said("xtl ytl xbr ybr")
    if shape.tag == "mask":
        x, y, width, height = said("left top width height")
        return [x, y, x + width, y + height]
    if shape.tag == "ellipse":
        x, y, across, down = said("cx cy rx ry")
        return [x - across, y - down, x + across, y + down]
    return numbers(re.split("[,;]", shape.get("points"))) if shape.tag == "polygon" else []
