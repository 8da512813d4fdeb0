"""Small label files, with a ball in a.jpg and a brick in b.jpg."""

import json

BOX = (0.1, 0.25, 0.5, 0.75)
YOLO_BOX = b" 0.3 0.5 0.4 0.5\n"
CLASSES = {"a.jpg": "ball", "b.jpg": "brick"}


def make_coco(names=tuple(CLASSES), size=(160, 120), bbox=(16, 30, 64, 60), **fields):
    """Return a COCO file with one box in each photo. `fields` go into each annotation."""
    data = {
        "images": [
            {"id": i, "file_name": name, "width": size[0], "height": size[1]}
            for i, name in enumerate(names)
        ],
        "categories": [{"id": "things", "name": "things"}]
        + [{"id": name, "name": label} for name, label in CLASSES.items()],
        "annotations": [
            {"image_id": i, "category_id": name[-5:], "bbox": bbox} | fields
            for i, name in enumerate(names)
        ],
    }
    return json.dumps(data).encode()


def make_voc(label):
    """Return a VOC file in UTF-16, with an outdated file name, no size and a part."""
    corners = "<xmin>16</xmin><ymin>30</ymin><xmax>80.0</xmax><ymax>90</ymax>"
    return (
        "<annotation><filename>once.jpg</filename><size><width>0</width><height>0</height></size>"
        f"<object><name>{label}</name><part><name>hand</name></part><bndbox>{corners}</bndbox>"
        "</object></annotation>"
    ).encode("utf-16")


CVAT = b"""<?xml version="1.0" encoding="utf-8"?><annotations>
<image name="a.jpg" width="160" height="120"><box label="ball" xtl="16" ytl="30" xbr="80" ybr="90"/>
</image><image name="b.jpg" width="160" height="120">
<polygon label="brick" points="16,30;80,50;40,90"/></image></annotations>"""
