"""The photo protocol: which photos and classes count, and how searches are scored."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from lcbir import LcbirError
from lcbir._bench.photos.index import index_photos
from lcbir._bench.photos.tasks import ClassFilter, explain_omissions, make_tasks
from lcbir._bench.photos.user import MARKS_ALONE, WORDS_ALONE, SimulatedUser
from lcbir._bench.runs import BenchmarkRun
from lcbir._core.progress import no_progress
from lcbir._exchange.labels import read_labelled_photos
from tests.helpers import DISC, lcbir, paint_folder, put
from tests.lcbir.bench.helpers import paint_class_folders


@pytest.fixture
def labelled(tmp_path):
    """A folder with the same labels as objects.csv from a German spreadsheet, and as COCO JSON."""
    files = sorted(paint_folder(tmp_path / "set" / "images", 24).iterdir())
    rows = "".join(f"{file.name};disc;0,6;0,2;0,9;0,6\r\n" for file in files[::3])
    (tmp_path / "set" / "objects.csv").write_text(
        f"Mine\r\nFile;Label;x0;y0;x1;y1\r\n{rows};;\r\n", "utf-8-sig"
    )
    coco = {
        "images": [
            {"id": number, "file_name": file.name, "width": 160, "height": 120}
            for number, file in enumerate(files)
        ],
        "categories": [{"id": 7, "name": "disc"}],
        "annotations": [
            {"image_id": number, "category_id": 7, "bbox": [96, 24, 48, 48]}
            for number in range(0, 24, 3)
        ],
    }
    (tmp_path / "set" / "coco.json").write_text(json.dumps(coco))
    return tmp_path / "set"


@pytest.mark.parametrize("name", ["", "objects.csv", "coco.json"])
def test_labels_are_read(labelled, name):
    photos = read_labelled_photos(labelled / name)
    assert len(photos.files) == 24
    assert photos.boxes == {"disc": {file: [DISC] for file in photos.files if "disc" in file.name}}


@pytest.mark.parametrize(
    ("row", "message"),
    [("gone.png,disc", "line 2: 'gone.png'"), ("001.png,disc,5,5,90,90", "line 2: .* no box")],
)
def test_a_bad_row_is_named(labelled, row, message):
    (labelled / "objects.csv").write_text(f"file,label,x0,y0,x1,y1\n{row}")
    with pytest.raises(LcbirError, match=message):
        read_labelled_photos(labelled)


@pytest.fixture
def street(tmp_path):
    """Labels for 60 photos, 00 to 59, and their ids, which are those numbers.

    Persons are in half of the photos, stop signs in 15 and cats in 7. Photo 15 has only a difficult
    stop sign, and photo 00 has a difficult one beside a clear one.
    """
    folder = put(tmp_path / "street", {f"images/{number:02}.png": 0 for number in range(60)})
    counts = {"person": 30, "stop_sign": 15, "cat": 7}
    rows = [f"{number:02}.png,{label},0" for label in counts for number in range(counts[label])]
    rows += ["15.png,stop_sign,1", "00.png,stop_sign,1"]
    (folder / "objects.csv").write_text("\n".join(["file,label,difficult", *rows]))
    photos = read_labelled_photos(folder)
    return photos, {file: file.stem for file in photos.files}


def test_a_photo_with_only_difficult_objects_counts_neither_way(street):
    _, _, stop_sign = make_tasks(*street, ClassFilter())
    assert list(stop_sign.relevant) == [f"{number:02}" for number in range(15)]
    assert stop_sign.irrelevant == [str(number) for number in range(16, 60)]


def test_by_default_a_rare_class_counts_with_fewer_marks_and_a_note(street):
    tasks = make_tasks(*street, ClassFilter())
    assert {task.label: task.n_marks for task in tasks} == {"cat": 2, "person": 5, "stop_sign": 5}
    (note,) = explain_omissions(*street, ClassFilter(), tasks)
    assert note.endswith("which get fewer (1): cat.")


def test_rare_and_ubiquitous_classes_can_be_left_out(street):
    class_filter = ClassFilter(min_photos=15, max_share=0.3)
    tasks = make_tasks(*street, class_filter)
    assert [task.label for task in tasks] == ["stop_sign"]
    (note,) = explain_omissions(*street, class_filter, tasks)
    assert note.endswith("(2): cat, person.")
    with pytest.raises(LcbirError, match="no label with at least 40 readable photos"):
        make_tasks(*street, ClassFilter(min_photos=40))


def test_a_class_is_searched_by_its_label_unless_words_csv_names_it(street):
    photos, ids = street
    Path(photos.source).with_name("words.csv").write_text('label,words\ncat,"cat, the animal"\n\n')
    tasks = make_tasks(photos, ids, ClassFilter())
    assert [task.words for task in tasks] == ["cat, the animal", "person", "stop sign"]


class FixedRanking:
    """Stands in for an index, and ranks the unmarked photos in one order whatever is asked."""

    def __init__(self, ids):
        self.ids = ids

    def __len__(self):
        return len(self.ids)

    def rank(self, method, marks, words, limit):
        unmarked = [photo_id for photo_id in self.ids if photo_id not in marks][:limit]
        return [SimpleNamespace(id=name, mask=lambda: np.ones((4, 4), bool)) for name in unmarked]


def test_every_start_is_scored_on_the_same_photos_and_words_alone_on_all_too(street):
    _, _, task = make_tasks(*street, ClassFilter())
    order = np.random.default_rng(0).permutation(sorted(street[1].values())).tolist()
    by_marks = SimulatedUser(FixedRanking(order), "auto", task, [0], MARKS_ALONE).search()
    by_words = SimulatedUser(FixedRanking(order), "auto", task, [0], WORDS_ALONE).search()

    def score_without(left_out):
        truth = [photo_id in task.relevant for photo_id in order if photo_id not in left_out]
        return pytest.approx(average_precision_score(truth, -np.arange(len(truth))))

    assert len(by_marks.marked_ids) == 10
    assert by_words.marked_ids == []
    assert by_marks.average_precision == score_without({"15", *by_marks.marked_ids})
    assert by_words.average_precision == by_marks.average_precision
    assert by_words.average_precision_on_all == score_without({"15"})
    assert by_marks.average_precision_on_all is None
    first_page = [each for each in order if each not in {"15", *by_marks.marked_ids}][:10]
    assert by_words.first_page == len(task.relevant.keys() & first_page) / 10


@pytest.mark.slow
def test_average_precision_agrees_with_scikit_learn_on_a_real_ranking(labelled):
    photos = read_labelled_photos(labelled)
    index = index_photos(photos, "classic", no_progress)
    (task,) = make_tasks(photos, index.read_ids(), ClassFilter())
    user = SimulatedUser(index, "whole-image", task, seed=[0])
    hits = user.rank(user.get_first_marks())
    truth = ["disc" in hit.path.name for hit in hits]
    expected = average_precision_score(truth, [hit.score for hit in hits])
    assert user.search().average_precision == pytest.approx(expected)


@pytest.mark.slow
def test_the_boxes_of_objects_are_scored_when_asked(labelled):
    command = "bench", labelled / "coco.json", "--protocol", "photos", "--features", "classic"
    (plain, _), (auto, whole) = (
        json.loads(lcbir(*command, "--method", "auto", "--method", "whole-image", *flags).stdout)[
            "rows"
        ]
        for flags in (["--json"], ["--json", "--objects"])
    )
    assert "box_f1" not in plain
    # With classic features a whole image's one piece is all of it, and the disc is an eighth.
    assert (auto["first_box"], auto["box_f1"], whole["first_box"]) == (100, 100, 0)
    assert (auto["corrected_f1"], whole["corrected_f1"]) == (100, 0)


def test_the_command_compares_methods_on_a_folder_for_each_class(tmp_path):
    folder = paint_class_folders(tmp_path / "classes")
    put(folder, {"rare/a.png": 50, "discs/broken.jpg": b"junk"})
    result = lcbir("bench", folder, "--protocol", "photos", "--features", "classic", "--json")
    output = json.loads(result.stdout)
    scores = {row["method"]: row["score"] for row in output["rows"]}
    assert scores["auto"] > scores["whole-image"]
    assert len(output["curves"]) == 8
    assert result.stderr.index("discs 9, rare 1") < result.stderr.index("Indexing")
    assert "(1): broken.jpg" in result.stderr
    assert "(1): rare" in result.stderr

    (run,) = BenchmarkRun.load_all()
    examples = run.load_details("classes", "whole-image").examples
    assert all(("-disc.png" in example.html) == example.right for example in examples)
    assert {example.right for example in examples} == {True, False}


@pytest.mark.slow
def test_words_marks_and_both_are_compared(labelled):
    table = labelled / "objects.csv"
    table.write_text(table.read_text("utf-8-sig").replace(";disc;", ";red_circle;"))
    options = ["--method", "auto", "--words", "--min-photos", 8, "--max-share", 0.5, "--json"]
    rows = json.loads(lcbir("bench", table, "--protocol", "photos", *options).stdout)["rows"]
    settings = [row["setting"] for row in rows]
    assert settings == ["deep, marks", "deep, words", "deep, words and marks"]
    assert min(row["score"] for row in rows) > 90
    assert [row["all_photos"] is not None for row in rows] == [False, True, False]
