"""A tab's edits are one history, and an export has the objects that its page shows."""

import csv
import zipfile

import pytest

from lcbir import Collection
from lcbir._core.progress import no_progress
from lcbir._exchange.export import get_format
from lcbir._objects.model import ObjectModel
from lcbir._objects.selection import ScoredRows
from lcbir._review.exporting import plan_dataset_export
from lcbir._review.large_view.object_editing import SentObject
from lcbir._review.marking import SentMark, apply_steps
from tests.helpers import find_photo
from tests.lcbir.objects.helpers import BLOCK, DISCS, count_found, export_rows, find_hit
from tests.lcbir.review.helpers import open_review


class Page:
    """What a tab does to the photos of the search "red", which it names as "herd-0"."""

    def __init__(self, collection, folder):
        self.review = open_review(collection, "red")
        self.review.render()
        self.find = lambda name: find_photo(collection, folder / f"{name}.png")

    def send(self, *steps):
        return apply_steps(self.review.collection, self.review.search, steps)

    def change(self, name, relevant=None, **fields):
        for key in fields.keys() & {"objects", "remove", "request"}:
            fields[key] = [
                SentObject(box=getattr(each, "box", each), score=getattr(each, "score", None))
                for each in fields[key]
            ]
        return self.send({self.find(name).id: SentMark(relevant=relevant, **fields)})

    def list_proposals(self, name):
        return self.review.finders.get().propose(self.find(name)).objects


@pytest.fixture
def page(herds, search, herd_folder):
    return Page(herds, herd_folder)


def test_a_removed_proposal_stays_removed_and_marks_nothing(page, search, tmp_path):
    first, *others = page.list_proposals("herd-0")
    assert page.change("herd-0", remove=[first]).marks == []
    assert count_found(page.list_proposals("herd-0"), [each.box for each in others]) == (2, 2)
    assert len(find_hit(search, "herd-0.png").objects()) == 2
    page.change("herd-0", remove=others)
    assert find_hit(search, "herd-0.png").objects() == []
    assert export_rows(search, tmp_path / "out.json")["herd-0.png"]["boxes"] == []
    page.change("herd-0", restore=True)
    assert count_found(page.list_proposals("herd-0"), DISCS) == (3, 3)


def test_a_data_set_has_the_boxes_of_the_page(page, tmp_path):
    page.change("herd-0", True, objects=DISCS, complete=True)
    page.change("herd-1", True)
    page.change("herd-2", True, objects=[DISCS[1]])
    page.change("herd-3", remove=page.list_proposals("herd-3")[:1])
    shown = {f"herd-{n}": [each.box for each in page.list_proposals(f"herd-{n}")] for n in range(8)}
    shown["herd-0"] += DISCS
    shown["herd-2"] += [DISCS[1]]
    assert [len(boxes) for boxes in shown.values()] == [3, 3, 3, 2, 3, 3, 3, 3]

    yolo = get_format("yolo", datasets_only=True)
    plan = plan_dataset_export(page.review, yolo, [page.review.search.id], "matches", 0.2)
    plan.write(tmp_path / "set.zip", False, no_progress)
    table = zipfile.ZipFile(tmp_path / "set.zip").read("objects.csv").decode("utf-8-sig")
    assert sorted(
        (row["path"][:-4], int(row["x0"]), int(row["y1"]))
        for row in csv.DictReader(table.split("\n"))
    ) == sorted(
        (name, round(480 * box[0]), round(320 * box[3])) for name in shown for box in shown[name]
    )


def test_later_photos_follow_a_correction_with_no_new_ranking(page):
    ranking, revision = page.review.find_ranking(), page.send().revision
    for number in range(5):
        reply = page.change(f"herd-{number}", True, objects=[BLOCK], complete=True)
    assert count_found(page.list_proposals("herd-7")[:1], [BLOCK]) == (1, 1)
    assert (page.review.find_ranking() is ranking, reply.revision != revision) == (True, True)


def test_undo_goes_in_order_names_its_step_and_can_be_redone(page):
    page.change("herd-0", True, objects=DISCS, complete=True)
    first, second, third = page.list_proposals("herd-1")
    page.change("herd-1", remove=[first])
    page.change("herd-1", remove=[second])
    page.change("herd-1", True, objects=[BLOCK], remove=[third])
    assert [page.send("undo").undone.message for _ in range(3)] == [
        "Took back drawing or changing an object in herd-1.png.",
        *["Took back removing an object from herd-1.png."] * 2,
    ]
    assert count_found(page.list_proposals("herd-1"), DISCS) == (3, 3)
    assert page.send("undo").undone.message == "Took back accepting 3 objects in herd-0.png."
    reply = page.send("redo", "redo")
    assert reply.undone.message == "Redid removing an object from herd-1.png."
    assert (len(reply.marks), list(reply.removed.values())) == (1, [[first.box]])


def test_more_like_this_finds_the_others_and_they_stay_on_show(page, search):
    search.object_threshold = 1
    page.change("herd-0", True, objects=DISCS[:1])
    assert page.list_proposals("herd-0") == []
    (example,) = search.marks()[0].objects
    similar = page.review.finders.get().find_similar(page.find("herd-0"), example, [example])
    assert count_found(similar, DISCS[1:]) == (2, 2)
    page.change("herd-0", request=similar)
    assert page.list_proposals("herd-0") == similar
    page.change("herd-0", remove=similar[:1])
    assert page.list_proposals("herd-0") == similar[1:]


def test_all_feedback_travels_in_a_saved_search(page, herds, search, herd_folder, tmp_path):
    page.change("herd-0", True, objects=DISCS[:1], remove=[BLOCK], request=DISCS[1:])
    page.change("herd-1", True, objects=DISCS, complete=True)
    page.change("herd-2", remove=[BLOCK])
    search.object_threshold = 0.25
    search.save(tmp_path / "red.lcbir")
    other = Collection.named("other")
    other.add(herd_folder)
    loaded = other.load_search(tmp_path / "red.lcbir")
    feedback = list(search._saved.read_feedback().values())
    assert (len(feedback), loaded.object_threshold) == (3, 0.25)
    assert list(loaded._saved.read_feedback().values()) == feedback


def test_asking_for_fewer_objects_never_gives_more(page, search, monkeypatch):
    select = ObjectModel.select

    def select_weakly(*arguments):
        rows, scores = select(*arguments)
        return ScoredRows(rows, scores.clip(max=0.47))

    monkeypatch.setattr(ObjectModel, "select", select_weakly)
    (guess,) = find_hit(search, "herd-0.png").objects()
    counts = []
    for threshold in (0.45, 0.3, None):
        search.object_threshold = threshold
        counts.append(len(page.list_proposals("herd-0")))
    assert counts == [0, 3, 0]
    page.change("herd-0", remove=[guess])
    assert page.list_proposals("herd-0") == []


def test_a_match_with_no_box_holds_a_photo_back(page, herds, herd_folder, tmp_path):
    page.change("herd-0", remove=page.list_proposals("herd-0"))
    herds.search("blocks").mark(herd_folder / "herd-0.png", boxes=[BLOCK])
    report = herds.export_dataset(tmp_path / "set", "yolo", which="matches")
    assert (str(herd_folder / "herd-0.png"), "red") in report.unchecked
    assert list(tmp_path.glob("set/labels/*/herd-0.txt")) == []
    herds.export_dataset(tmp_path / "kept", "yolo", which="matches", keep_unchecked=True)
    assert len(list(tmp_path.glob("kept/labels/*/herd-0.txt"))) == 1
