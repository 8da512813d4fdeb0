"""A download is what the page showed."""

import csv
import json
import zipfile
from pathlib import PurePosixPath

import pytest

from lcbir._core.errors import GoneError
from lcbir._core.progress import no_progress
from lcbir._exchange.export import get_format
from lcbir._review.actions import MoveThreshold
from lcbir._review.exporting import (
    plan_dataset_export,
    plan_search_export,
    plan_search_file,
    select_for_tagging,
)
from tests.helpers import dated, paint_folder, painting
from tests.lcbir.review.helpers import (
    MARKED_DISCS,
    act,
    index_with_discs,
    list_matches,
    list_names,
    list_tiles,
    open_review,
    show,
)


@pytest.fixture
def export_names(tmp_path):
    """Export a review's search as a table, and return the names in it."""

    def export(review, which="matches", top=0):
        out = tmp_path / "export.csv"
        plan_search_export(review, get_format("csv"), which, top).write(out, False, no_progress)
        rows = csv.DictReader(out.read_text("utf-8-sig").splitlines())
        return [PurePosixPath(row["path"]).name for row in rows]

    return export


def test_the_top_is_that_of_the_page(review, export_names):
    names = list_names(show(review))
    assert export_names(review, "top", 10) == names[:10]


def test_later_marks_change_no_other_match(review, export_names):
    screen = show(review)
    tiles = list_tiles(screen)
    review.search.mark_all([tiles[-1].id], [tiles[0].id])
    expected = [*MARKED_DISCS, list_names(screen)[-1], *list_matches(screen)[1:]]
    assert export_names(review) == expected


def test_the_tabs_threshold_decides_whatever_another_tab_has_saved(review, paintings, export_names):
    screen = act(review, MoveThreshold(score=list_tiles(show(review))[3].score))
    other_tab = open_review(paintings)
    other_tab.change_settings(method="whole-image")
    act(other_tab, MoveThreshold(score=-1))
    assert export_names(review) == [*MARKED_DISCS, *list_names(screen)[:4]]
    assert len(select_for_tagging(review, "matches").relevant) == 7


def test_the_filter_holds_for_the_export(review, export_names):
    review.change_filter(name="003")
    assert export_names(review, "marked") == ["003-disc.png"]


def test_the_order_holds_for_the_export(tmp_path, export_names):
    folder = paint_folder(tmp_path / "photos", 12)
    for seed, day in enumerate([20, 5, 12], 50):
        photo = dated(painting(seed, True), f"2024:05:{day:02} 10:00:00")
        (folder / f"{day}.jpg").write_bytes(photo)
    review = open_review(index_with_discs(folder))
    review.change_order("date")
    review.change_filter(name=".jpg")
    assert list_names(show(review)) == export_names(review) == ["5.jpg", "12.jpg", "20.jpg"]


def test_a_deleted_search_exports_nothing_from_its_last_ranking(review, paintings, tmp_path):
    show(review)
    plans = [
        plan_search_export(review, get_format("csv"), "matches"),
        plan_dataset_export(review, get_format("yolo"), [review.search.id], "matches", 0.2),
        plan_search_file(review),
    ]
    paintings.search("discs").delete()
    paintings.search("discs")  # another search, whatever it is called
    for plan in plans:
        with pytest.raises(GoneError):
            plan.write(tmp_path / "out.zip", False, no_progress)
    assert not (tmp_path / "out.zip").exists()
    for which in ("matches", "marked"):
        with pytest.raises(GoneError):
            plan_search_export(review, get_format("csv"), which)
        with pytest.raises(GoneError):
            select_for_tagging(review, which)


def test_one_search_makes_a_data_set_with_its_backgrounds(review, tmp_path):
    show(review)
    plan = plan_search_export(review, get_format("yolo"), "matches")
    report = plan.write(tmp_path / plan.file_name, False, no_progress)
    assert (report.photos, plan.slow_count) == (11, 10)
    assert report.val > 0


def test_a_data_set_has_a_class_for_each_search_in_order(review, paintings, painted, tmp_path):
    blocks = review.collection.search("blocks")
    blocks.mark(painted / "002.png", box=(0.1, 0.2, 0.3, 0.5))
    coco = get_format("coco", datasets_only=True)
    plan = plan_dataset_export(review, coco, [review.search.id, blocks.id], "marked", 0.2)
    assert (plan.file_name, len(plan.selection.records)) == ("paintings coco.zip", 4)
    report = plan.write(tmp_path / plan.file_name, False, no_progress)
    with zipfile.ZipFile(tmp_path / plan.file_name) as archive:
        document = json.loads(archive.read("annotations/instances_train.json"))
    assert [category["name"] for category in document["categories"]] == ["discs", "blocks"]
    assert "There is no 'blocks' in val." in report.notes
