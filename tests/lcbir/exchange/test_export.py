import csv
import json
import zipfile

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

from lcbir import Collection, LcbirError
from tests.helpers import DISC, assert_one_sentence, encoded, lcbir, paint_folder, painting

WIDTH, HEIGHT = 800, 600
DISC_PIXELS = np.multiply(DISC, (WIDTH, HEIGHT) * 2)


@pytest.fixture
def folder(tmp_path):
    """Besides small paintings, two large ones of one name; one is stored on its side."""
    folder = paint_folder(tmp_path / "photos", 14)
    (folder / "trip").mkdir()
    painting(50, True, (WIDTH, HEIGHT)).save(folder / "=1+1.png")
    exif = Image.Exif()
    exif[274] = 6
    sideways = painting(51, True, (WIDTH, HEIGHT)).transpose(Image.Transpose.ROTATE_90)
    sideways.save(folder / "trip" / "=1+1.png", exif=exif)
    return folder


@pytest.fixture
def search(folder):
    collection = Collection.named("c", "classic")
    collection.add([folder], workers=1)
    search = collection.search("discs")
    search.mark(folder / "000-disc.png", box=DISC)
    search.mark(folder / "003-disc.png")
    search.mark(folder / "001.png", relevant=False)
    return search


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_tables_hold_upright_full_size_boxes_and_say_who_made_them(search, folder, tmp_path):
    search.export(tmp_path / "out.csv", "csv")
    search.export(tmp_path / "out.json", "json")
    rows = {row["path"]: row for row in table(tmp_path / "out.csv")}
    assert [entry["path"] for entry in json.loads((tmp_path / "out.json").read_text())] == list(
        rows
    )
    assert [(row["mark"], row["box_source"]) for row in rows.values()] == [
        ("relevant", "drawn"),
        ("relevant", "predicted"),
        *[("", "predicted")] * 5,
    ]
    turned = rows[str(folder / "trip" / "=1+1.png")]
    assert (turned["width"], turned["height"], turned["match"]) == ("800", "600", "True")
    np.testing.assert_allclose(
        [int(turned[k]) for k in ("x0", "y0", "x1", "y1")], DISC_PIXELS, atol=15
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_boxes_and_masks(search, folder, tmp_path):
    search.export(tmp_path / "coco.json", "coco")
    coco = COCO(tmp_path / "coco.json")
    (image,) = (i for i in coco.imgs.values() if "trip" in i["file_name"])
    (annotation,) = coco.imgToAnns[image["id"]]
    mask, disc = (
        coco.annToMask(annotation) > 0,
        np.asarray(painting(51, True, (WIDTH, HEIGHT)))[..., 0] > 200,
    )
    assert (mask & disc).sum() / (mask | disc).sum() > 0.9
    assert annotation["area"] == pytest.approx(mask.sum(), rel=0.05)
    np.testing.assert_allclose(annotation["bbox"], [480, 120, 240, 240], atol=15)
    assert [a["source"] for a in coco.anns.values()] == ["drawn"] + ["predicted"] * 6


def test_coco_names_files_from_their_folder(search, folder, tmp_path):
    collection = Collection.named("c")
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.writestr("day 1/a.png", encoded(painting(60, True)))
    painting(61, True).save(alone := tmp_path / "003-disc.png")
    collection.add([tmp_path / "sent.zip", alone])
    search.export(tmp_path / "coco.json", "coco")
    images = json.loads((tmp_path / "coco.json").read_text())["images"]
    names = {image["file_name"] for image in images}
    assert {"trip/=1+1.png", f"{tmp_path.name}/003-disc.png", "sent.zip/day 1/a.png"} <= names
    assert {image["path"] for image in images} == names


@pytest.mark.parametrize("export_format", ["yolo", "yolo-seg"])
def test_one_searchs_yolo_is_its_data_set(search, tmp_path, export_format):
    report = search.export(tmp_path / "search.zip", export_format, which="marked")
    assert report == Collection.named("c").export_dataset(tmp_path / "set.zip", export_format)
    ours, theirs = (read_zip(tmp_path / name) for name in ("search.zip", "set.zip"))
    assert ours == theirs
    description = yaml.safe_load(ours["data.yaml"])
    assert (description["train"], description["val"]) == ("images/train", "images/val")
    assert (report.photos, report.val) == (3, 1)


def test_yolo_has_a_label_file_for_each_mark(search, tmp_path):
    search.export(tmp_path / "yolo", "yolo", which="marked")
    labels = {path.stem: path.read_bytes() for path in tmp_path.glob("yolo/labels/*/*.txt")}
    assert (labels["000-disc"], labels["001"]) == (b"0 0.750000 0.400000 0.300000 0.400000\n", b"")
    assert {path.stem for path in tmp_path.glob("yolo/images/*/*.jpg")} == labels.keys()


def test_an_export_reports_what_it_wrote(search, tmp_path):
    report = search.export(tmp_path / "out.json", "json")
    rows = json.loads((tmp_path / "out.json").read_text())
    objects = sum(len(row["boxes"]) for row in rows)
    assert (report.photos, report.objects, report.classes) == (len(rows), objects, ["discs"])


def test_crops_show_the_thing(search, tmp_path):
    search.export(tmp_path / "crops", "crops", which="top", top=5)
    crops = [np.asarray(Image.open(path)) for path in (tmp_path / "crops" / "predicted").iterdir()]
    assert len(crops) == 5
    assert all((crop[..., 0] > 180).mean() > 0.65 for crop in crops)


def test_copies_keep_their_folders_and_stay_text_in_the_table(search, folder, tmp_path):
    (folder / "006-disc.png").unlink()
    ((name, _),) = search.export(out := tmp_path / "copies", "copies").skipped
    assert name.endswith("006-disc.png")
    for name in ("=1+1.png", "trip/=1+1.png"):
        assert (out / name).read_bytes() == (folder / name).read_bytes()
    files = {row["file"] for row in table(out / "index.csv")}
    assert {"'=1+1.png", "trip/=1+1.png"} <= files


def test_the_command_overwrites_nothing_unasked(search, tmp_path):
    (out := tmp_path / "mine.csv").write_text("precious")
    assert_one_sentence(lcbir("export", "c", "discs", out, "--format", "csv"), "exists already")
    assert_one_sentence(lcbir("export", "c", "dicss", out), "no search", "'discs'")
    assert out.read_text() == "precious"
    assert lcbir("export", "c", "discs", out, "--top", 3, "--overwrite").returncode == 0
    assert len(table(out)) == 3


def test_without_a_format_the_command_goes_by_the_name(search, tmp_path):
    assert lcbir("export", "c", "discs", tmp_path / "out.JSON", "--marked").returncode == 0
    assert len(json.loads((tmp_path / "out.JSON").read_text())) == 3
    for name in ("out.zip", "out/"):
        assert_one_sentence(lcbir("export", "c", "discs", f"{tmp_path}/{name}"), "--format")


def test_an_empty_export_says_why(search, tmp_path):
    report = search.export(tmp_path / "out.csv", "csv", since="2020-01-01")
    assert report.photos == 0
    assert "is marked relevant, or is a match." in report.notes[0]
    with pytest.raises(LcbirError, match=r"or is a match: mark some\.$"):
        search.export(tmp_path / "set", "yolo", since="2020-01-01")


def test_a_deleted_search_exports_nothing(search, tmp_path):
    search.delete()
    with pytest.raises(LcbirError, match="deleted"):
        search.export(tmp_path / "out.csv", "csv")


def test_a_folder_of_originals_is_never_written_over(search, folder):
    with pytest.raises(LcbirError, match="not empty"):
        search.export(folder, "copies", overwrite=True)


def test_a_mark_on_a_file_edited_since_is_exported_and_can_be_removed(search, folder, tmp_path):
    painting(77).save(folder / "001.png")
    Collection.named("c").add([folder], workers=1)
    ((name, reason),) = search.export(tmp_path / "out", "copies", which="marked").skipped
    assert (name, "has changed" in reason) == (str(folder / "001.png"), True)
    search.unmark(folder / "001.png")
    assert len(search.marks()) == 2


def test_copies_take_every_sidecar_along(search, folder, tmp_path):
    names = ["000-disc.png.xmp", "003-disc.XMP", "006-disc.png.json"]
    for name in names:
        (folder / name).write_text(name)
    search.export(out := tmp_path / "copies", "copies")
    assert [(out / name).read_text() for name in names] == names
