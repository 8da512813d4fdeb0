import json
import shutil

import pytest
from sklearn.metrics import average_precision_score

from lcbir import LcbirError
from lcbir._bench.photos.tasks import index_photos, make_tasks
from lcbir._bench.photos.user import User
from lcbir._bench.runs import Results
from lcbir._core.progress import no_progress
from lcbir._exchange.labels import read_labelled_photos
from tests.helpers import DISC, lcbir, paint_folder, put


@pytest.fixture
def labelled(tmp_path):
    """The same labels as objects.csv from a German spreadsheet, and as COCO JSON."""
    files = sorted(paint_folder(tmp_path / "set" / "images", 24).iterdir())
    rows = "".join(f"{file.name};disc;0,6;0,2;0,9;0,6\r\n" for file in files[::3])
    (tmp_path / "set" / "objects.csv").write_text(
        f"Mine\r\nFile;Label;x0;y0;x1;y1\r\n{rows};;\r\n", "utf-8-sig"
    )
    coco = {
        "images": [
            {"id": i, "file_name": f.name, "width": 160, "height": 120} for i, f in enumerate(files)
        ],
        "categories": [{"id": 7, "name": "disc"}],
        "annotations": [
            {"image_id": i, "category_id": 7, "bbox": [96, 24, 48, 48]} for i in range(0, 24, 3)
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


def test_average_precision_agrees_with_scikit_learn(labelled):
    photos = read_labelled_photos(labelled)
    collection = index_photos(photos, "classic", no_progress)
    user = User(collection, "whole-image", make_tasks(photos, collection)[0], [0])
    hits = user.rank(user.first_marks())
    expected = average_precision_score(
        ["disc" in h.path.name for h in hits], [h.score for h in hits]
    )
    assert user.figures()["ap"] == pytest.approx(expected)


def test_the_command_compares_methods_on_a_folder_for_each_class(labelled, tmp_path):
    for file in (labelled / "images").iterdir():
        (folder := tmp_path / "classes" / ("discs" if "disc" in file.name else "")).mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(file, folder)
    put(tmp_path / "classes", {"rare/a.png": 50, "discs/broken.jpg": b"junk"})
    result = lcbir(
        "bench", tmp_path / "classes", "--protocol", "photos", "--features", "classic", "--json"
    )
    output = json.loads(result.stdout)
    scores = {row["method"]: row["score"] for row in output["rows"]}
    assert scores["auto"] > scores["whole-image"]
    assert len(output["curves"]) == 8
    assert result.stderr.index("discs 9, rare 1") < result.stderr.index("Indexing")
    assert "(1): broken.jpg" in result.stderr
    assert "(1): rare" in result.stderr
    examples = Results.all()[0].details("classes", "whole-image").examples
    assert ["-disc.png" in one.html for one in examples] == [one.right for one in examples]
    assert {one.right for one in examples} == {True, False}


@pytest.mark.slow
def test_words_marks_and_both_are_compared(labelled):
    table = labelled / "objects.csv"
    table.write_text(table.read_text("utf-8-sig").replace(";disc;", ";red_circle;"))
    result = lcbir("bench", table, "--protocol", "photos", "--method", "auto", "--words", "--json")
    scores = {row["setting"]: row["score"] for row in json.loads(result.stdout)["rows"]}
    assert list(scores) == ["deep, marks", "deep, words", "deep, words and marks"]
    assert min(scores.values()) > 90
