"""Data sets of several searches, read back by other people's readers."""

import csv
import json
import zipfile

import numpy as np
import pytest
import supervision
import yaml
from PIL import Image, ImageDraw, ImageOps
from pycocotools.coco import COCO

from lcbir import Collection, LcbirError
from lcbir._exchange.export.split import assign_splits
from tests.helpers import (
    DISC,
    StoppedError,
    assert_one_sentence,
    dated,
    discs,
    iou,
    lcbir,
    painting,
    put,
    sample,
    sample_boxes,
    stop_at,
    stored,
    windmills,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Loading COCO")
BLOCK = (0.1, 0.5, 0.35, 0.9)
CLASSES = ["disc: red, round/oval", "'no' 方块 #1\x85"]
NAMES = ["disc: red, round/oval", "'no' 方块 #1"]


def paint(folder, number):
    """Even ones have the disc, and every third a white block. The sixth is stored on its side."""
    image, exif = painting(number, number % 2 == 0), Image.Exif()
    if number % 3 == 0:
        ImageDraw.Draw(image).rectangle(list(np.multiply(BLOCK, image.size * 2)), "white")
    if number == 6:
        image, exif[274] = image.transpose(Image.Transpose.ROTATE_90), 6
    image.save(folder / f"{number}.png", exif=exif)


def label(collection, folder, numbers):
    for number in numbers:
        paint(folder, number)
    collection.add(folder)
    for name, step, box in zip(CLASSES, (2, 3), (DISC, BLOCK), strict=True):
        for number in numbers:
            collection.search(name).mark(folder / f"{number}.png", number % step == 0, box)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def labelled(folder):
    label(collection := Collection.named("c", "classic"), folder, range(18))
    return collection


def sides(out):
    return {path.stem: path.parent.name for path in out.glob("images/*/*")}


def read(out, kind, side):
    if kind == "coco":
        return supervision.DetectionDataset.from_coco(
            f"{out}/images/{side}", f"{out}/annotations/instances_{side}.json", force_masks=True
        )
    return supervision.DetectionDataset.from_yolo(
        f"{out}/images/{side}", f"{out}/labels/{side}", f"{out}/data.yaml", kind == "yolo-seg"
    )


@pytest.mark.parametrize("kind", ["coco", "yolo", "yolo-seg"])
def test_supervision_reads_every_object_of_every_class(labelled, kind, tmp_path):
    report = labelled.export_dataset(out := tmp_path / "out", kind, searches=CLASSES)
    seen = []
    for side in ("train", "val"):
        dataset, classes = read(out, kind, side), set()
        assert dataset.classes == NAMES
        for path, image, found in dataset:
            seen.append(number := int(path.rpartition("/")[2].removesuffix(".jpg")))
            expected = [i for i, step in enumerate((2, 3)) if number % step == 0]
            assert (image.shape, found.class_id.tolist() if len(found) else []) == (
                (120, 160, 3),
                expected,
            )
            for box, mask, _, which, *_ in found:
                assert iou(box / (160, 120, 160, 120), (DISC, BLOCK)[which]) > 0.85
                assert mask is None or (image[..., 2][mask] > 180).mean() > 0.85  # it is BGR
            classes.update(expected)
        assert classes == {0, 1}
    assert (sorted(seen), report.photos, report.objects) == (list(range(18)), 18, 15)
    assert 3 <= report.val <= 5


def test_pycocotools_reads_it_and_each_object_says_who_made_it(labelled, folder, tmp_path):
    search = labelled.search(CLASSES[0])
    search.unmark(folder / "2.png")
    (hit,) = search.rank()
    search.mark(hit, boxes=hit.objects())
    search.mark(folder / "4.png", boxes=[])
    labelled.export_dataset(out := tmp_path / "out", "coco", CLASSES, val=0)
    coco = COCO(out / "annotations" / "instances_train.json")
    images = {image["file_name"]: image for image in coco.imgs.values()}
    found = [coco.imgToAnns[images[f"{n}.jpg"]["id"]][0] for n in (0, 2, 4)]
    assert [one["source"] for one in found] == ["drawn", "confirmed", "predicted"]
    assert [int(coco.annToMask(one).sum()) for one in found] == pytest.approx([1810] * 3, rel=0.12)
    assert [one["area"] for one in found] == pytest.approx([1810] * 3, rel=0.12)
    assert images["0.jpg"]["path"] == "0.png"
    rows = list(csv.DictReader((out / "objects.csv").read_text("utf-8-sig").splitlines()))
    assert [row["source"] for row in rows if row["file"].endswith("/2.jpg")] == ["confirmed"]
    assert "quick highlight" in (out / "notes.txt").read_text()


def test_class_names_survive_and_a_zip_holds_the_same(labelled, tmp_path):
    flags = ["--format", "yolo", "--search", CLASSES[0], "--search", CLASSES[1]]
    assert "18 photos" in lcbir("dataset", "c", tmp_path / "out.zip", *flags).stderr
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert yaml.safe_load(archive.read("data.yaml"))["names"] == NAMES
        assert archive.read("classes.txt").decode().splitlines() == NAMES
        assert sum(name.endswith(".jpg") for name in archive.namelist()) == 18


def test_photos_keep_their_split_as_more_come(labelled, folder, tmp_path):
    earlier = {}
    for round_, first in enumerate((18, 24, 30, 36)):
        labelled.export_dataset(out := tmp_path / f"{round_}", "yolo")
        now = sides(out)
        assert earlier.items() < now.items()
        assert 0.12 < list(now.values()).count("val") / len(now) < 0.3
        label(labelled, folder, range(first, first + 6))
        earlier = now


@pytest.mark.slow
def test_near_duplicates_stay_in_one_split(samples, folder, tmp_path):
    search, truth = samples.search("mills"), sample_boxes("windmill")
    for number, name in enumerate(list(truth)[:6]):
        image = Image.open(sample(int(name[6:9])))
        cropped = ImageOps.crop(image, image.width // 25)
        for i, copy in enumerate([cropped, ImageOps.mirror(image), image.reduce(2)]):
            copy.save(folder / f"{number}-{i}.jpg")
    samples.add(folder)
    for path in folder.iterdir():
        search.mark(path, box=DISC)
    samples.export_dataset(tmp_path / "out", "yolo", "mills", val=0.5)
    found = {(name[0], side) for name, side in sides(tmp_path / "out").items()}
    assert sorted(side for _, side in found) == ["train"] * 3 + ["val"] * 3


@pytest.mark.parametrize("seed", range(20))
def test_every_class_with_two_groups_is_in_both_splits(seed):
    rng = np.random.default_rng(seed)
    classes = {n: [int(c)] for n, c in enumerate(rng.choice(4, 14, p=[0.6, 0.2, 0.1, 0.1]))}
    held = assign_splits([[n] for n in classes], classes, {}, rng.uniform(0.01, 0.9))
    for one in range(4):
        own = [held[n] for n in classes if classes[n] == [one]]
        assert set(own) == set([False, True][: len(own)])


def test_a_search_of_words_alone_is_a_class_only_if_it_is_named(
    worded_paintings, painted, tmp_path
):
    discs(worded_paintings, painted)
    worded_paintings.search("blue").words = "blue"
    report = worded_paintings.export_dataset(tmp_path / "marked", "yolo")
    assert (report.classes, report.photos) == (["discs"], 4)
    named = worded_paintings.export_dataset(
        tmp_path / "named", "yolo", ["discs", "blue"], keep_unchecked=True
    )
    assert named.classes == ["discs", "blue"]


def test_backgrounds_unchecked_photos_and_missing_ones(labelled, folder, tmp_path):
    blocks = labelled.search(CLASSES[1])
    for number in (1, 2, 12):  # neither, the disc alone, and both
        blocks.unmark(folder / f"{number}.png")
    (folder / "4.png").unlink()
    report = labelled.export_dataset(out := tmp_path / "out", "yolo", CLASSES)
    assert set(sides(out)) == {str(n) for n in range(18)} - {"1", "4", "12"}
    assert next(out.glob("labels/*/5.txt")).read_text() == ""
    assert report.unchecked == [(str(folder / "12.png"), blocks.name)]
    assert ([name for name, _ in report.skipped], "2 left out" in str(report)) == (
        [str(folder / "4.png"), str(folder / "12.png")],
        True,
    )
    kept = labelled.export_dataset(out := tmp_path / "kept", "yolo", CLASSES, keep_unchecked=True)
    assert ("12" in sides(out), kept.unchecked) == (True, report.unchecked)
    report = labelled.export_dataset(out := tmp_path / "all", "yolo", CLASSES, "matches")
    lines = next(out.glob("labels/*/12.txt")).read_text().splitlines()
    assert (report.unchecked, {line[0] for line in lines}) == ([], {"0", "1"})


@pytest.mark.parametrize("name", ["new", "empty", "out.zip"])
def test_a_failed_export_leaves_nothing(labelled, tmp_path, name):
    (tmp_path / "to" / "empty").mkdir(parents=True)
    with pytest.raises(StoppedError):
        labelled.export_dataset(tmp_path / "to" / name, "coco", progress=stop_at(5, "Exporting"))
    assert list((tmp_path / "to").rglob("*")) == [tmp_path / "to" / "empty"]
    assert labelled.export_dataset(tmp_path / "to" / name, "coco").photos == 18


def test_what_cannot_be_a_data_set_gets_a_message(labelled, folder, tmp_path):
    stored(labelled.search("empty"))
    for options, words in [
        ({"format": "voc"}, "no format"),
        ({"val": 20}, "from 0 to below 1"),
        ({"which": "top"}, "no selection"),
        ({"searches": []}, "needs searches"),
        ({"searches": CLASSES * 2}, "named once"),
        ({"searches": ["empty"]}, "marked relevant"),
        ({"out": folder}, "not empty"),
    ]:
        with pytest.raises(LcbirError, match=words):
            labelled.export_dataset(**{"out": tmp_path / "out", "format": "coco"} | options)
    assert_one_sentence(lcbir("dataset", "c", tmp_path / "out", "--search", "x"), "no search")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_one_searchs_formats_predict_with_objects_unless_asked_to_be_quick(samples, tmp_path):
    search = windmills(samples)
    (hit,) = search.rank(limit=1)
    size = hit._photo.size * 2
    for quick, box in ((False, hit.objects()[0].box), (True, hit.box)):
        search.export(out := tmp_path / f"{quick}.json", "json", which="top", top=1, quick=quick)
        (row,) = json.loads(out.read_text())
        assert (row["box"], row["objects"][0]["quick"]) == (
            np.multiply(box, size).round().tolist(),
            quick,
        )


def test_frames_taken_seconds_apart_in_one_folder_stay_on_one_side(tmp_path):
    files = {
        f"camera {camera}/{frame}.jpg": dated(
            painting(10 * camera + frame, disc=True), f"2024:04:01 05:10:{8 * frame:02}"
        )
        for camera in range(5)
        for frame in range(3)
    }
    (collection := Collection.named("traps", "classic")).add(put(tmp_path / "traps", files))
    for name in files:
        collection.search("fox").mark(tmp_path / "traps" / name, box=DISC)
    collection.export_dataset(tmp_path / "out", "yolo", val=0.4)
    rows = csv.DictReader((tmp_path / "out" / "objects.csv").read_text("utf-8-sig").splitlines())
    sides = {(row["path"].split("/")[0], row["file"].split("/")[1]) for row in rows}
    assert sorted(side for _, side in sides) == ["train"] * 3 + ["val"] * 2
