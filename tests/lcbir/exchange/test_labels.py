"""Labelled photos as the tools export them. Each holds a ball in a.jpg and a brick in b.jpg."""

import json

import pytest

from lcbir import LcbirError
from lcbir._exchange.labels import read_labelled_photos
from tests.helpers import put
from tests.lcbir.exchange.label_files import BOX, CLASSES, CVAT, YOLO_BOX, make_coco, make_voc
from tests.pictures import RGB, oriented

JPEG = oriented(RGB, 1, "JPEG")
OBJECTS_CSV = (
    "file,label,x0,y0,x1,y1\na.jpg,ball,0.1,0.25,0.5,0.75\nb.jpg,brick,0.1,0.25,0.5,0.75\n"
)
IMAGES = {"images/a.jpg": JPEG, "images/b.jpg": JPEG}
LAYOUTS = {
    "YOLO": [
        {
            "data.yaml": b"names:\n  0: ball\n  1: brick",
            "train/images/a.jpg": JPEG,
            "train/labels/a.txt": b"0" + YOLO_BOX,
            "val/images/b.jpg": JPEG,
            "test/images/c.jpg": JPEG,
            "val/labels/b.txt": b"1 0.1 0.25 0.5 0.3 0.2 0.75",
        },
        {
            "set.yml": b"names: [ball, brick]",
            "images/train/a.jpg": JPEG,
            "labels/train/a.txt": b"0" + YOLO_BOX,
            "images/val/b.jpg": JPEG,
            "labels/val/b.txt": b"\xef\xbb\xbf1" + YOLO_BOX,
        },
        IMAGES
        | {
            "obj.names": b"ball\r\nbrick\r\n",
            "images/a.txt": b"0" + YOLO_BOX,
            "images/b.txt": b"1" + YOLO_BOX,
        },
    ],
    "Pascal VOC": [
        {f"VOC2007/JPEGImages/{name}": JPEG for name in CLASSES}
        | {f"VOC2007/Annotations/{name[0]}.xml": make_voc(label) for name, label in CLASSES.items()}
        | {"VOC2007/SegmentationClass/a.png": 0}
    ],
    "CVAT": [IMAGES | {"annotations.xml": CVAT}],
    "COCO": [
        IMAGES | {"annotations/instances_default.json": make_coco(iscrowd=1), "meta.json": b"[]"},
        IMAGES | {"result.json": make_coco(["/srv/upload/7/a.jpg", "D:\\photos\\b.jpg"])},
        IMAGES | {"c.json": make_coco(["a.jpg", "b.jpg", "gone/aa.jpg"])},
        {f"{split}/{name}": JPEG for split, name in zip(("train", "valid"), CLASSES, strict=True)}
        | {
            "train/_annotations.coco.json": make_coco(["a.jpg"]),
            "valid/_annotations.coco.json": make_coco(["b.jpg"]),
        },
        {name: oriented(RGB, 6, "JPEG") for name in CLASSES}
        | {"c.json": make_coco(size=(120, 160), bbox=(30, 80, 60, 64))},
        {name: oriented(RGB, 6, "JPEG") for name in CLASSES} | {"c.json": make_coco()},
    ],
    "objects.csv": [
        IMAGES | {"objects.csv": table}
        for table in (
            OBJECTS_CSV.encode(),
            OBJECTS_CSV.replace(",", ";").replace("0.", "0,").encode("utf-16"),
            f'One "file and label a row\n\n{OBJECTS_CSV},,,\n'.encode(),
            OBJECTS_CSV.replace("b.jpg", "file,label,x0,y0,x1,y1\nb.jpg").encode(),
            OBJECTS_CSV.replace("ball", "ball\0").encode(),
        )
    ],
    "a folder for each class": [
        {
            "ball/a.jpg": JPEG,
            "brick/b.jpg": JPEG,
            "about.json": b'{"title": 1}',
            "ball/a.txt": b"A ball.",
        },
        {"train_imgs/ball/a.jpg": JPEG, "holdout/brick/b.jpg": JPEG},
        {"set/train/ball/a.jpg": JPEG, "set/val/brick/b.jpg": JPEG, "set/test/c.jpg": JPEG},
    ],
}


def read(tmp_path, files, name=""):
    return read_labelled_photos(put(tmp_path, files) / name)


def boxes_by_name(photos):
    return {
        label: {file.name: boxes for file, boxes in boxes_by_file.items()}
        for label, boxes_by_file in photos.boxes.items()
    }


@pytest.mark.parametrize(
    ("layout", "files"), [(layout, files) for layout in LAYOUTS for files in LAYOUTS[layout]]
)
def test_every_layout_gives_the_same_labels(tmp_path, layout, files):
    photos = read(tmp_path, files)
    expected_boxes = [] if "folder" in layout else [pytest.approx(BOX)]
    assert boxes_by_name(photos) == {
        label: {name: expected_boxes} for name, label in CLASSES.items()
    }
    assert sorted(file.name for file in photos.files) == list(CLASSES)
    summary = next(photos.summarize())
    assert f"Read as {layout}," in summary
    assert "ball 1, brick 1" in summary


def test_a_class_may_be_trains(tmp_path):
    assert read(tmp_path, {"train/a.jpg": JPEG, "bus/b.jpg": JPEG}).boxes.keys() == {"train", "bus"}


def test_one_bad_row_of_coco_is_counted_and_costs_only_itself(tmp_path):
    data = json.loads(make_coco(["a.jpg", "b.jpg", "gone/aa.jpg"], bbox=(80, 60, 500, 500)))
    data["annotations"] += [{"image_id": 9}, None, data["annotations"][0] | {"bbox": [1, 1, 0, 0]}]
    photos = read(tmp_path, IMAGES | {"c.json": json.dumps(data).encode()})
    assert [*photos.boxes["ball"].values()] == [[(0.5, 0.5, 1, 1)]]
    messages = " ".join(photos.summarize())
    for part in ("clipped to their photo (2)", "named (1): gone/aa.jpg", "left out (2)", "nothing"):
        assert part in messages


def test_each_split_finds_its_own_photo_of_a_name(tmp_path):
    files = {f"{split}/a.jpg": JPEG for split in ("train2017", "val2017")}
    files["annotations/instances_val2017.json"] = make_coco(["a.jpg"])
    assert read(tmp_path, files).files == [tmp_path / "val2017/a.jpg"]


def test_each_splits_annotations_find_its_own_photos(tmp_path):
    classes = {"train": "ball", "val": "brick"}
    files = {f"images/{split}/a.jpg": JPEG for split in classes}
    files |= {f"annotations/{split}/a.xml": make_voc(label) for split, label in classes.items()}
    boxes = read(tmp_path, files).boxes
    assert {file.parent.name: label for label in boxes for file in boxes[label]} == classes


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({"a.txt": b""}, "", "no photo under"),
        ({"a.jpg": JPEG}, "", "fits no layout"),
        ({"train/a.jpg": JPEG, "val/b.jpg": JPEG}, "", "fits no layout"),
        ({"images/a.jpg": JPEG, "masks/a.png": 0}, "", "fits no layout"),
        ({"a.jpg": JPEG, "c.json": b"{}"}, "c.json", "not COCO JSON"),
        ({"ball/a.jpg": JPEG, "c.json": make_coco()[:-9]}, "", "not COCO JSON"),
        ({"z.jpg": JPEG, "c.json": make_coco()}, "", "None of the photos"),
        (IMAGES | {"objects.csv": b'file,label\na.jpg,"ball\nb.jpg,brick'}, "", "line 2: a quote"),
        (IMAGES | {"objects.csv": b'file,label\na.jpg,"ball\nb.jpg,brick"'}, "", "line 2: a quote"),
        (IMAGES | {"objects.csv": b"a.jpg,ball"}, "", "has no header"),
        (IMAGES | {"objects.csv": b"PK\3\4"}, "", "objects.csv: this is not text"),
    ],
)
def test_what_cannot_be_read_gets_a_message(tmp_path, files, name, message):
    with pytest.raises(LcbirError, match=message):
        read(tmp_path, files, name)


@pytest.mark.slow
def test_real_exports_have_two_classes_of_equal_size(shared_data):
    reported = shared_data / "reported"
    for folder in [*(reported / "layouts").iterdir(), *(reported / "coco").iterdir()]:
        photos = read_labelled_photos(folder)
        half = 16 if folder.name in ("yolo", "train-test-classes", "roboflow-style") else 8
        assert ([*map(len, photos.boxes.values())], len(photos.files)) == ([half] * 2, 2 * half)


@pytest.mark.parametrize(
    "files",
    [
        {"c.json": make_coco(["train/a.jpg", "valid/a.jpg", "valid/b.jpg"])},
        {"train/c.json": make_coco(["a.jpg"]), "valid/c.json": make_coco(["a.jpg", "b.jpg"])},
    ],
)
def test_an_absent_photos_labels_go_to_no_namesake(tmp_path, files):
    photos = read(tmp_path, files | {"train/a.jpg": JPEG, "valid/b.jpg": JPEG})
    assert [len(boxes) for boxes in photos.boxes["ball"].values()] == [1]
    assert "named (1)" in " ".join(photos.summarize())
