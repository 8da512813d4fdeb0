"""Marks from tables and lists, as people type them and spreadsheets save them."""

import hashlib

import pytest

from lcbir import Collection, LcbirError
from lcbir._exchange.import_marks import read_marks
from tests.helpers import encoded, marked_photos, painting, put

# The last has the narrow no-break space that macOS puts in the names of screenshots.
NAMES = ("wren.png", "blue tit.png", "m2.png", "m\u00b2.png", "at 9\u202fAM.png")


@pytest.fixture(scope="module")
def photo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed, name in enumerate(NAMES):
        painting(seed).save(folder / name)
    return folder


@pytest.fixture
def read(indexed, photo_folder, tmp_path):
    """Return a function from a file's text to its marks by photo name, and the report."""
    store = indexed("named photos", "classic", photo_folder)._backend.store

    def read_text(text):
        (tmp_path / "marks.csv").write_text(text, "utf-8")
        marks, report = read_marks(store, tmp_path / "marks.csv", relevant=True)
        photos = store.images.read_photos(marks)
        return {photo.location.path.name: marks[photo.number] for photo in photos}, report

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("name|mark\nwren|yes\nblue tit|no", id="bars"),
        pytest.param("File Name,Mark\nwren,Yes.\nblue tit,\uff4e\uff4f", id="typed words"),
        pytest.param("Photo, May\nname,mark\nwren,yes\nblue tit,no", id="a title like a header"),
        pytest.param("name,mark\nwren,yes\nname,mark\nblue tit,no", id="joined files"),
        pytest.param("name,mark\nwren\0\0,yes\nblue\u00a0tit,no", id="unseen characters"),
        pytest.param('name,mark,note\nwren,yes,"a\nb, c, d"\nblue tit,no', id="a long note"),
    ],
)
def test_a_table_gives_the_same_marks_however_it_is_written(read, text):
    marks, report = read(text)
    relevance = {name: mark.relevant for name, mark in marks.items()}
    assert relevance == {"wren.png": True, "blue tit.png": False}
    assert (report.skipped, report.unmarked) == ([], 0)


def test_a_box_survives_a_retyped_header(read):
    marks, _ = read("Name,Mark,Box Source,X0,Y0,X1,Y1\nwren,yes,Drawn.,16,30,80,90")
    assert marks["wren.png"].boxes == ((0.1, 0.25, 0.5, 0.75),)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("File Name\nat 9 AM.png", "at 9\u202fAM.png"),
        ("m2", "m2.png"),
        ("m\u00b2", "m\u00b2.png"),
    ],
)
def test_a_name_finds_its_lookalike_only_if_no_photo_has_it_exactly(read, text, name):
    marks, report = read(text)
    assert (list(marks), report.skipped) == ([name], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,mark,note\nwren,yes,"small\nblue tit,no,', "line 2: a quote is left open"),
        ("name,mark\nwren,\nblue tit,", "its column of marks is empty"),
        ("PK\3\4", "not text"),
    ],
)
def test_a_file_that_would_lose_marks_is_refused_with_the_cause(read, text, message):
    with pytest.raises(LcbirError, match=message):
        read(text)


@pytest.fixture
def import_traps(indexed, once, tmp_path):
    """Import a table into photos of two cameras that share names; return the marks and skips."""
    names = ("north/DCIM/100RECNX/1.png", "south/DCIM/100RECNX/1.png", "south/DCIM/100RECNX/3.png")
    files = {f"traps/{name}": seed for seed, name in enumerate(names)} | {"traps/été.png": 9}
    collection = indexed("traps", "classic", once("cards", lambda path: put(path, files)) / "traps")

    def import_table(text, encoding="utf-8"):
        (tmp_path / "marks.csv").write_text(text, encoding)
        report = (search := collection.search("fox")).import_marks(tmp_path / "marks.csv")
        paths = (photo.location.path for photo in marked_photos(search))
        return [f"{path.parts[-4]}/{path.name}" for path in paths], len(report.skipped)

    return import_table


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("RootFolder,File,RelativePath,mark", r"renamed,{name},{camera}\DCIM\100RECNX,true"),
        ("Folder;Name;Mark", "{camera}/DCIM/100RECNX/;{name};1"),
        ("path,mark", "{camera}/DCIM/100RECNX/{name},yes"),
        ("path,mark", r"E:\2024\traps\{camera}\DCIM\100RECNX\{name},yes"),
        ("path,mark", "/Volumes/field/{camera}/DCIM/100RECNX/{name},yes"),
        ("Station,file,mark", "{camera},{name},yes"),
        ("path,name,mark", "{camera}/DCIM/100RECNX,{name},yes"),
        ("Ordner;file;mark", "{camera}/DCIM;{name};yes"),
        ("directory,filename", "{camera}/DCIM/100RECNX,{name}"),
    ],
)
def test_a_row_marks_a_photo_only_if_its_folder_agrees(import_traps, header, row):
    listed = [("north", "1.png"), ("south", "1.png"), ("west", "3.png")]
    rows = [row.format(camera=camera, name=name) for camera, name in listed]
    assert import_traps("\n".join([header, *rows])) == (["north/1.png", "south/1.png"], 1)


def test_one_camera_that_is_here_shows_that_the_others_are_not(import_traps):
    rows = "south,1.png,yes", "east,3.png,yes", "west,3.png,yes"
    assert import_traps("\n".join(["camera,name,mark", *rows])) == (["south/1.png"], 2)


def test_a_cameras_file_name_needs_the_added_folders_name_to_agree(tmp_path):
    (collection := Collection.named("c", "classic")).add(
        put(tmp_path / "A", {"night/IMG_1.png": 0})
    )
    (tmp_path / "list.txt").write_text("E:/cards/B/night/IMG_1.png")
    with pytest.raises(LcbirError, match="has its name"):
        collection.search("fox").import_marks(tmp_path / "list.txt")


def test_the_table_of_an_absent_camera_marks_nothing(tmp_path):
    files = {"Cam1/IMG_1.png": 0, "Cam2/IMG_2.png": 1}
    (collection := Collection.named("c", "classic")).add(put(tmp_path / "traps", files))
    (tmp_path / "list.csv").write_text("camera,file,mark\nCam7,IMG_2.png,yes")
    with pytest.raises(LcbirError, match=r"folder called Cam7; .* delete the column camera"):
        collection.search("fox").import_marks(tmp_path / "list.csv")


def test_paths_that_start_in_two_places_do_not_both_mean_one_folder(import_traps):
    rows = "traps/south/DCIM/100RECNX/1.png", "/last year/traps/south/DCIM/100RECNX/3.png"
    assert import_traps("\n".join(rows)) == (["south/1.png"], 1)


def test_a_row_whose_cells_name_two_photos_marks_neither(import_traps):
    other_id = hashlib.sha256(encoded(painting(0))).hexdigest()
    for table in ("path,name\ntraps/été.png,3.png", f"id,name\n{other_id},3.png"):
        with pytest.raises(LcbirError, match="marks no photo"):
            import_traps(table)


@pytest.mark.parametrize(
    ("name", "encoding"), [("été", "mac-roman"), ("мельница", "cp1251"), ("風車", "shift-jis")]
)
def test_a_table_in_another_encoding_marks_nothing_and_says_how_to_save_it(
    import_traps, name, encoding
):
    with pytest.raises(LcbirError, match=r"not (text in )?UTF-8 or UTF-16.*CSV UTF-8"):
        import_traps(f"name,mark\n3.png,yes\n{name}.png,no", encoding)


def test_all_boxes_of_an_exported_table_come_back(paintings, painted, tmp_path):
    boxes = ((0.1, 0.1, 0.2, 0.25), (0.5, 0.5, 0.75, 1.0), (0.0, 0.6, 0.3, 0.9))
    (search := paintings.search("discs")).mark(painted / "000-disc.png", boxes=boxes)
    search.export(table := tmp_path / "marks.csv", "csv", which="marked")
    (other := paintings.search("other")).import_marks(table)
    search.mark(painted / "000-disc.png", boxes=boxes[:1])
    search.import_marks(table)
    assert [mark.boxes for mark in (*other.marks(), *search.marks())] == [boxes, boxes]


def test_each_row_of_one_photo_gives_its_box(read):
    marks, _ = read(
        "name,mark,box_source,x0,y0,x1,y1\nwren,1,drawn,0,0,8,6\nwren,1,drawn,8,6,16,12"
    )
    assert marks["wren.png"].boxes == ((0, 0, 0.05, 0.05), (0.05, 0.05, 0.1, 0.1))
