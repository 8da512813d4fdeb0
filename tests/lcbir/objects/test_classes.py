"""Several searches together: one class for each object, counts, and likely mistakes."""

import csv

import pytest

from lcbir import LcbirError, Mark, Object
from lcbir._objects.competition import LabelledObject, find_nested_pairs, keep_best_classes
from lcbir._review.actions import ShowView
from lcbir._review.large_view.classes import (
    ClassChange,
    SentClassObject,
    change_class_objects,
    find_class_objects,
)
from lcbir._review.photo_lists import list_mistakes
from tests.helpers import find_photo, iou
from tests.lcbir.objects.helpers import BLOCK, DISCS
from tests.lcbir.review.helpers import act, list_names, list_tiles, open_review, send_step, show


def make_search(collection, name, words):
    search = collection.search(name)
    search.words = words
    return search


def count_by_class(counts):
    return {
        name: sum(row["count"] for row in counts if row["class"] == name) for name in counts.classes
    }


@pytest.mark.parametrize(
    ("first", "second", "are_nested"),
    [
        ("cow", "sheep", False),
        ("Animals", "a cow", True),
        ("cattle", "cows", True),
        ("fox", "red_fox", True),
        ("red car", "blue car", False),
        ("vehicle", "red car", True),
        ("blorp", "cow", False),
    ],
)
def test_classes_contain_each_other_by_their_nouns(first, second, are_nested):
    pairs = find_nested_pairs([first, second], [{}, {}], [None, None])
    assert pairs == ({(0, 1), (1, 0)} if are_nested else set())


@pytest.mark.parametrize(("photos", "are_nested"), [(1, False), (3, True)])
def test_classes_contain_each_other_if_the_user_keeps_saving_one_object_in_both(photos, are_nested):
    marks = dict.fromkeys(range(photos), Mark(True, (Object(BLOCK),)))
    assert bool(find_nested_pairs(["Rex", "dog"], [marks, marks], [None, None])) == are_nested


@pytest.mark.parametrize(
    ("first", "second", "marked", "kept"),
    [
        (("predicted", 0.6), ("predicted", 0.9), [], [1]),
        (("predicted", 0.6), ("predicted", 0.9), [0], [0]),
        (("confirmed", 0.6), ("predicted", 0.9), [0, 1], [0]),
        (("confirmed", 0.6), ("confirmed", 0.9), [0, 1], [1]),
        (("drawn", None), ("confirmed", 0.9), [0, 1], [0]),
        (("drawn", None), ("confirmed", None), [0, 1], [0, 1]),
    ],
)
def test_the_better_claim_keeps_an_object(first, second, marked, kept):
    claims = [
        LabelledObject(index, Object(BLOCK, source=source, score=score))
        for index, (source, score) in enumerate([first, second])
    ]
    elsewhere = LabelledObject(0, Object(DISCS[0], source="predicted", score=0.5))
    assert keep_best_classes([*claims, elsewhere], (), marked) == [
        *(claims[i] for i in kept),
        elsewhere,
    ]


def test_an_object_leaves_and_is_counted_once_unless_one_class_contains_the_other(herds, tmp_path):
    for name in ("cow", "sheep", "animal"):
        make_search(herds, name, "red")
    totals = count_by_class(herds.count())
    assert (totals["cow"] + totals["sheep"], totals["animal"]) == (24, 24)
    assert count_by_class(herds.count("sheep")) == {"sheep": 24}
    report = herds.export_dataset(tmp_path / "set", "yolo", ["cow", "sheep"], "matches")
    assert (report.photos, report.objects, report.unchecked) == (8, 24, [])


def test_a_photo_is_held_back_only_if_the_other_class_sees_another_object(
    herds, herd_folder, tmp_path
):
    for name, words in [("cow", "red"), ("sheep", "red"), ("trough", "blue")]:
        make_search(herds, name, words).threshold = -9
    for number in (0, 1):
        herds.search("cow").mark(herd_folder / f"herd-{number}.png", boxes=DISCS)
    herds.search("trough").mark(herd_folder / "herd-0.png", boxes=[BLOCK])
    report = herds.export_dataset(tmp_path / "set", "yolo", ["cow", "sheep", "trough"])
    assert (report.photos, report.unchecked) == (1, [(str(herd_folder / "herd-1.png"), "trough")])
    assert "held back: 1" in " ".join(report.notes)
    assert next(csv.DictReader((tmp_path / "set" / "objects.csv").open()))["mark"] == "relevant"


def test_a_filter_asks_for_a_count(search, herds, herd_folder, tmp_path):
    search.mark(herd_folder / "herd-0.png", boxes=DISCS[:1])
    search.object_threshold = 0.05
    counts = {row["path"]: row["count"] for row in herds.count()}
    several = {path for path, count in counts.items() if count >= 3}
    assert 0 < len(several) < len(counts)
    assert {str(hit.path) for hit in search.rank(min_count=3)} == several
    few = len(counts) - len(several)
    assert search.export(tmp_path / "few.csv", "csv", max_count=2).photos == few
    review = open_review(herds, "red")
    review.change_filter(min_count=3)
    assert (show(review).filter, len(list_names(show(review)))) == ("with 3 or more", len(several))
    with pytest.raises(LcbirError, match="at least 3 and at most 2"):
        review.change_filter(max_count=2)


def test_a_photo_is_finished_for_all_classes_and_each_step_is_one_undo(herds, herd_folder):
    cows, troughs = make_search(herds, "cow", "red"), make_search(herds, "trough", "blue")
    troughs.threshold = -9
    sheep = herds.search("sheep")
    sheep.mark(herd_folder / "empty-9.png", False)
    cows.mark(herd_folder / "herd-0.png", boxes=DISCS)
    review, photo = open_review(herds, "trough"), find_photo(herds, herd_folder / "herd-0.png")
    searches = [review.collection.search(name) for name in ("cow", "trough", "sheep")]

    def find():
        return find_class_objects(searches, review.get_finder, photo, quick=False)

    def change(**fields):
        change_class_objects(searches, review.search, photo, ClassChange(**fields))

    def list_classes():
        return [{each.id: each.name for each in searches}[thing.search] for thing in find().objects]

    assert (list_classes(), find().is_complete) == (["cow"] * 3 + ["trough"], False)
    first = SentClassObject(**dict(find().objects[0]))
    change(remove=first, add=first.model_copy(update={"search": searches[2].id}))
    assert list_classes() == ["cow", "cow", "trough", "sheep"]
    change(accept=[SentClassObject(**dict(thing)) for thing in find().objects])
    assert find().is_complete
    assert [len(search.marks()[-1].objects) for search in (cows, troughs, sheep)] == [2, 1, 1]
    for _ in range(2):
        send_step(review, "undo")
    assert (cows.marks()[0].boxes, troughs.marks(), len(sheep.marks())) == (tuple(DISCS), [], 1)


def test_planted_mistakes_come_first(herds, herd_folder):
    cows = make_search(herds, "cow", "red")
    for number in range(5):
        cows.mark(herd_folder / f"herd-{number}.png", boxes=DISCS)
    cows.mark(herd_folder / "herd-5.png", boxes=DISCS[:2])
    cows.mark(herd_folder / "herd-6.png", boxes=[*DISCS, (0.02, 0.6, 0.2, 0.95)])
    cows.mark_all(irrelevant=[herd_folder / "herd-7.png", *herd_folder.glob("empty-1*")])
    herds.search("sheep").mark(herd_folder / "herd-7.png", boxes=DISCS)
    mistakes = cows.find_mistakes()
    assert {(each.path.stem, each.kind, each.labelled_as) for each in mistakes} == {
        ("herd-5", "missing box", None),
        ("herd-6", "box on nothing", None),
        ("herd-7", "wrong class", "sheep"),
    }
    assert iou(next(each.box for each in mistakes if each.kind == "missing box"), DISCS[2]) > 0.8

    review = open_review(herds, "cow")
    review.show_list(list_mistakes(review.collection, "cow", mistakes))
    act(review, ShowView(view="results"))
    screen = act(review, ShowView(view="list"))
    assert [tile.doubted for tile in list_tiles(screen)] == [each.box for each in mistakes]
    assert (screen.list_title, screen.shows_all_classes) == ("Likely mistakes", True)
    with pytest.raises(LcbirError, match="no saved boxes"):
        make_search(herds, "trough", "blue").find_mistakes()
