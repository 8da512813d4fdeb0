"""Labels that come back. The collection has a ball in a.jpg, a brick in b.jpg, and c.jpg."""

import json
import shutil

import pytest

from lcbir import Collection, LcbirError
from lcbir._core.types import Upload
from tests.helpers import (
    DISC,
    StoppedError,
    assert_one_sentence,
    encoded,
    lcbir,
    mutants,
    painting,
    put,
    stop_at,
    zipped,
)
from tests.lcbir.exchange.label_files import BOX, CVAT, YOLO_BOX, make_coco, make_voc

PHOTOS = {f"{name}.jpg": encoded(painting(seed), "JPEG") for seed, name in enumerate("abc")}
YOLO = {"classes.txt": b"ball\nbrick\nunused", "a.txt": b"0" + YOLO_BOX, "b.txt": b"1" + YOLO_BOX}
FORMATS = {
    "COCO": {"c.json": make_coco()},
    "Pascal VOC": {"Annotations/a.xml": make_voc("ball"), "Annotations/b.xml": make_voc("brick")},
    "CVAT": {"annotations.xml": CVAT},
    "YOLO": {
        "data.yaml": b"names: [ball, brick]",
        "labels/train/a.txt": b"0" + YOLO_BOX,
        "labels/val/b.txt": b"1 0.1 0.25 0.5 0.3 0.2 0.75",
    },
}


@pytest.fixture
def collection(tmp_path):
    collection = Collection.named("c", "classic")
    collection.add(put(tmp_path / "photos", PHOTOS))
    return collection


def read_labels(collection):
    """Map each class to the boxes of its relevant photos, and to None for an irrelevant one."""
    images = collection._backend.store.images

    def name(mark):
        return images.read_photos([images.find_number(mark.image)])[0].location.path.stem

    return {
        search: {
            name(mark): [tuple(round(side, 4) for side in box) for box in mark.boxes]
            if mark.relevant
            else None
            for mark in collection.search(search).marks()
        }
        for search in collection.searches()
    }


def make_megadetector(**detections):
    images = [
        {
            "file": f"{name}.jpg",
            "detections": [
                {"category": "1", "conf": conf, "bbox": [0.1, 0.25, 0.4, 0.5]} for conf in confs
            ],
        }
        for name, confs in detections.items()
    ]
    categories = {"1": "animal", "2": "person"}
    return json.dumps({"images": images, "detection_categories": categories}).encode()


@pytest.mark.parametrize("packing", ["folder", "with photos", "zip", "uploads"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_searches(collection, tmp_path, name, packing):
    files = FORMATS[name] | (PHOTOS if packing == "with photos" else {})
    folder = put(tmp_path / "set", files)
    if packing == "uploads":
        uploads = [Upload(folder / file, f"set/{file}") for file in files]
        report = collection._backend.import_labels(uploads, lambda *_: None)
    else:
        report = collection.import_labels(
            zipped(tmp_path / "s.zip", files) if packing == "zip" else folder
        )
    assert (report.format, report.photos, report.objects, report.skipped) == (name, 2, 2, [])
    assert read_labels(collection) == {
        "ball": {"a": [BOX], "b": None},
        "brick": {"a": None, "b": [BOX]},
    }
    (mark,) = (mark for mark in collection.search("brick").marks() if mark.relevant)
    assert (mark.complete, mark.objects[0].source) == (True, "confirmed")
    assert bool(mark.objects[0].outline) == (name in ("CVAT", "YOLO"))


def test_an_empty_label_file_makes_a_photo_irrelevant_and_a_missing_one_says_nothing(
    collection, tmp_path
):
    collection.import_labels(put(tmp_path / "photos", YOLO))
    assert "c" not in read_labels(collection)["ball"]
    report = collection.import_labels(put(tmp_path / "photos", {"c.txt": b""}))
    assert [labels["c"] for labels in read_labels(collection).values()] == [None, None]
    assert (report.objects, report.new_searches) == (0, [])


def test_detections_are_proposals_that_make_their_photos_matches(collection, tmp_path):
    path = put(tmp_path, {"md.json": make_megadetector(a=[0.6], b=[0.95, 0.01], c=[])}) / "md.json"
    assert "2 detections to review" in lcbir("import-labels", "c", path).stderr
    search = collection.search("animal")
    assert (collection.searches(), search.marks()) == (["animal"], [])
    matches = {hit.path.stem: hit for hit in search.rank() if hit.is_match}
    assert {name: [each.score for each in matches[name].objects()] for name in "ab"} == {
        "a": [0.6],
        "b": [0.95],
    }
    assert {row["source"] for row in collection.count()} == {"predicted"}
    search.mark(matches["a"], boxes=matches["a"].objects())
    assert search.marks()[0].objects[0].source == "confirmed"
    assert collection.import_labels(path).detections == 0


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (YOLO | {"a.txt": b"0 0.3 0.5 0.4 0.5 0.75", "b.txt": b""}, ""),
        (YOLO | {"a.txt": b"0 0.1 0.25 0.5 0.3 0.2 0.75 0.75", "b.txt": b""}, ""),
        ({"c.json": make_coco(["a.jpg"], score=0.75)}, "c.json"),
        (
            {
                "c.json": make_coco(),
                "r.json": b'[{"image_id": 0, "category_id": "a.jpg", "bbox": [16, 30, 64, 60], '
                b'"score": 0.75}]',
            },
            "r.json",
        ),
    ],
)
def test_a_detectors_output_marks_nothing(collection, tmp_path, files, name):
    report = collection.import_labels(put(tmp_path / "set", files) / name)
    assert (report.detections, read_labels(collection)) == (1, {"ball": {}})
    hit = next(hit for hit in collection.search("ball").rank() if hit.path.stem == "a")
    assert [(each.box, each.score) for each in hit.objects()] == [(pytest.approx(BOX), 0.75)]


def test_the_users_work_is_never_overwritten(collection, tmp_path):
    balls, photos = collection.search("Ball"), tmp_path / "photos"
    balls.mark(photos / "a.jpg", boxes=[DISC])
    balls.mark(photos / "b.jpg")
    collection.search("brick").mark(photos / "b.jpg", box=DISC)
    report = collection.import_labels(put(tmp_path / "set", YOLO))
    assert read_labels(collection) == {
        "Ball": {"a": [DISC], "b": []},
        "brick": {"a": None, "b": [DISC, BOX]},
    }
    assert [reason for _, reason in report.skipped] == [
        "as 'Ball', you have drawn or confirmed its boxes, and the file has others",
        "as 'Ball', your mark says that it is relevant",
    ]


def test_one_undo_takes_it_back_in_every_search_but_spares_later_work(collection, tmp_path):
    collection.import_labels(put(tmp_path / "set", YOLO))
    imported = read_labels(collection)
    balls, bricks = collection.search("ball"), collection.search("brick")
    assert (bricks.undo(), read_labels(collection)) == (True, {"ball": {}, "brick": {}})
    assert (balls.undo(), balls.redo(), read_labels(collection)) == (False, True, imported)
    bricks.mark(tmp_path / "photos" / "b.jpg", boxes=[DISC])
    balls.undo()
    assert read_labels(collection) == {"ball": {}, "brick": {"b": [DISC]}}
    bricks.mark(tmp_path / "photos" / "c.jpg", False)
    assert not balls.redo()  # or it would be half imported


def test_an_import_that_is_stopped_leaves_nothing(collection, tmp_path):
    with pytest.raises(StoppedError):
        collection.import_labels(
            put(tmp_path / "set", YOLO), progress=stop_at(1, "Saving the labels")
        )
    assert collection.searches() == []


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (YOLO | {"b.txt": b"1" + YOLO_BOX + b"7" + YOLO_BOX}, "class 7, which has no name"),
        (YOLO | {"b.txt": b"1" + YOLO_BOX + b"1 30 60 64 60"}, "is no class with fractions"),
        (YOLO | {"b.txt": b"1 1.5 0.5 0.2 0.2"}, "lies outside the photo"),
        (YOLO | {"b.jpg": encoded(painting(7), "JPEG")}, "is another picture"),
        ({"c.json": make_coco(["a.jpg", "other camera/b.jpg"])}, "has its name"),
        ({"c.json": make_coco(["a.jpg", "gone.b.jpg"])}, "not in this collection"),
    ],
)
def test_a_photo_with_a_fault_is_skipped_whole(collection, tmp_path, files, reason):
    report = collection.import_labels(put(tmp_path / "set", files))
    ((_, given),) = report.skipped
    assert reason in given
    assert read_labels(collection) == {"ball": {"a": [BOX]}}


def test_a_box_past_the_edge_is_clipped_with_a_note(collection, tmp_path):
    report = collection.import_labels(
        put(tmp_path / "set", {"c.json": make_coco(bbox=(80, 60, 99, 99))})
    )
    assert read_labels(collection)["ball"]["a"] == [(0.5, 0.5, 1, 1)]
    assert report.notes == ["Boxes that were clipped to their photo (2): a.jpg, b.jpg."]


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        (PHOTOS, "a.jpg", "no file of labels"),
        (PHOTOS, "", "holds no labels"),
        ({}, "gone.json", "There is no file"),
        ({"c.json": make_coco()[:-9]}, "c.json", "not COCO JSON"),
        ({"c.json": b"[" * 200_000}, "c.json", "nested too deeply"),
        ({"c.json": b'[{"image_id": 1}]'}, "c.json", "only numbers"),
        ({"c.json": make_coco(size=(300, 100))}, "", "another shape"),
        ({"a.xml": b"<annotation>"}, "a.xml", "not well-formed"),
        ({"a.txt": b"0" + YOLO_BOX}, "", "classes.txt"),
        ({"set.zip": b"PK\3\4"}, "set.zip", "not a readable zip"),
    ],
)
def test_what_cannot_be_imported_gets_a_message(collection, tmp_path, files, name, message):
    assert_one_sentence(lcbir("import-labels", "c", put(tmp_path / "set", files) / name), message)
    assert collection.searches() == []


@pytest.mark.parametrize(
    "data", [make_coco(), make_megadetector(a=[0.6]), CVAT, make_voc("ball")], ids=len
)
def test_a_damaged_file_gives_a_report_or_a_message(collection, tmp_path, data):
    path = tmp_path / "set" / ("a.json" if data.startswith(b"{") else "a.xml")
    outcomes = set()
    for mutant in mutants(data, 60):
        try:
            outcomes.add(
                type(
                    collection.import_labels(put(path.parent, {path.name: mutant}) / path.name)
                ).__name__
            )
        except LcbirError:
            outcomes.add("message")
    assert outcomes == {"LabelReport", "message"}


def test_a_zip_is_unpacked_nowhere_else_and_links_lead_out_of_no_allowed_folder(
    collection, tmp_path
):
    collection.import_labels(zipped(tmp_path / "s.zip", {"../../escaped.json": make_coco()}))
    assert (len(collection.searches()), list(tmp_path.parent.glob("**/escaped.json"))) == (2, [])
    (tmp_path / "open").mkdir()
    (tmp_path / "open" / "link").symlink_to(put(tmp_path / "closed", YOLO))
    with pytest.raises(LcbirError, match="holds no labels"):
        collection._backend.import_labels(
            tmp_path / "open", lambda *_: None, allowed=[tmp_path / "open"]
        )


@pytest.mark.parametrize("photos", ["exported", "originals"])
@pytest.mark.parametrize("kind", ["coco", "yolo", "yolo-seg"])
def test_a_data_set_comes_back_and_leaves_again_the_same(
    paintings, painted, tmp_path, kind, photos
):
    odd = "=<b>方块</b> *1*"
    for number in (0, 3, 6):
        paintings.search("disc").mark(
            painted / f"00{number}-disc.png", boxes=[DISC] if number else []
        )
        paintings.search(odd).mark(painted / f"00{number}-disc.png", number == 3, boxes=[BOX])
    for search in ("disc", odd):
        paintings.search(search).mark(painted / "001.png", False)
    paintings.export_dataset(first := tmp_path / "first", kind, val=0)

    fresh = Collection.named("fresh", "classic")
    fresh.add(first if photos == "exported" else shutil.copytree(painted, tmp_path / "moved"))
    report = fresh.import_labels(first)
    assert (report.photos, report.objects, report.detections) == (4, 3, 1)
    fresh.export_dataset(second := tmp_path / "second", kind, val=0)

    def read(folder):
        if kind != "coco":
            labels = {
                path.name: sorted(path.read_text().splitlines())
                for path in folder.glob("labels/*/*")
            }
            return labels, (folder / "classes.txt").read_text()
        data = json.loads((folder / "annotations" / "instances_train.json").read_text())
        names = {image["id"]: image["file_name"] for image in data["images"]}
        boxes = [
            (names[each["image_id"]], each["category_id"], each["bbox"], each["source"])
            for each in data["annotations"]
        ]
        return sorted(boxes), sorted(names.values()), data["categories"]

    assert read(second) == read(first)


@pytest.mark.parametrize(
    "files",
    [
        {"c.json": make_coco(["two/a.jpg"])},
        {"two/a.jpg": PHOTOS["b.jpg"], "labels/a.txt": b"0" + YOLO_BOX, "classes.txt": b"ball"},
        {"c.json": make_coco(["one/a.jpg"], size=(120, 160)), "one/a.jpg": None},
    ],
)
def test_no_label_lands_on_a_namesake(tmp_path, files):
    collection = Collection.named("c", "classic")
    labels = {name: data for name, data in files.items() if data}
    collection.add(put(tmp_path / "cameras", {"one/a.jpg": PHOTOS["a.jpg"]} | labels))
    is_apart = "one/a.jpg" in files
    with pytest.raises(LcbirError, match="Nothing was imported"):
        collection.import_labels(
            put(tmp_path / "set", labels) if is_apart else tmp_path / "cameras"
        )


def test_with_nothing_but_detections_only_their_photos_are_counted(paintings, painted, tmp_path):
    data = make_megadetector(**{"000-disc": [0.9], "003-disc": [0.3]}).replace(b".jpg", b".png")
    paintings.import_labels(put(tmp_path, {"md.json": data}) / "md.json")
    assert [row["path"][-12:] for row in paintings.count()] == ["000-disc.png", "003-disc.png"]


def test_undoing_later_work_does_not_bring_back_an_import_that_was_undone(collection, tmp_path):
    collection.import_labels(put(tmp_path / "set", YOLO))
    collection.search("brick").mark(tmp_path / "photos" / "b.jpg", boxes=[DISC])
    for name in ("ball", "brick"):
        collection.search(name).undo()
    assert read_labels(collection) == {"ball": {}, "brick": {}}


def test_corrected_labels_replace_an_earlier_import_but_not_what_the_user_touched(
    collection, tmp_path
):
    collection.import_labels(put(tmp_path / "old", YOLO | {"c.txt": b"0" + YOLO_BOX}))
    collection.search("ball").mark(tmp_path / "photos" / "c.jpg", boxes=[DISC])
    before = read_labels(collection)
    moved = b"0 .2 .2 .2 .2"
    corrected = YOLO | {"a.txt": moved, "b.txt": b"0" + YOLO_BOX, "c.txt": moved}
    report = collection.import_labels(put(tmp_path / "new", corrected))
    assert read_labels(collection) == {
        "ball": {"a": [(0.1, 0.1, 0.3, 0.3)], "b": [BOX], "c": before["ball"]["c"]},
        "brick": {"a": None, "b": None, "c": None},
    }
    assert "'ball' replace those of an earlier import (2): a.jpg, b.jpg" in report.notes[0]
    collection.search("brick").undo()
    assert read_labels(collection) == before


def test_extensions_in_capitals_are_read(collection, tmp_path):
    collection.import_labels(put(tmp_path, {k.replace("txt", "TXT"): v for k, v in YOLO.items()}))
    assert read_labels(collection)["ball"] == {"a": [BOX], "b": None}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"md.json": make_megadetector(a=[None], b=[])}, "entries in md.json cannot be read"),
        ({"classes.txt": b"ball", "a.txt": b"7" + YOLO_BOX}, "class 7, which has no name"),
        ({"a.xml": make_voc("ball")[:-30]}, "a.xml is not well-formed"),
    ],
)
def test_an_import_with_nothing_usable_names_the_cause(collection, tmp_path, files, cause):
    with pytest.raises(LcbirError, match=cause) as raised:
        collection.import_labels(put(tmp_path / "set", files))
    assert "must be added" not in str(raised.value)
