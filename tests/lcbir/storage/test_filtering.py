"""Finding the images that pass a filter: rightly, and without reading those that do not."""

from datetime import date
from itertools import product

import pytest

from lcbir._core.filters import Filter
from tests.helpers import execute, photos

LABELS = [
    "/a/IMG_1.JPG",
    "/a/b/img%2.jpg",
    "/a/b c/Straße.jpg",
    "/a0/ÉTÉ.jpg",
    "/a.b/imgx1.jpg",
    "/été/img/3.jpg",
    "card.zip/a/4.jpg",
    "upload.jpg",
]
# Adds 5,000 photos of the year 2000, in one folder.
ADD_OTHERS = """
    WITH RECURSIVE new (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM new WHERE n < 5999)
    INSERT INTO images (number, id, state, width, height, path, label, taken, added)
    SELECT n, n, 'member', 1, 1, x'', '', '2000-01-01', '2000-01-01' FROM new;
    INSERT INTO files SELECT number, number, '/others/' || number, '' FROM images
    WHERE number >= 1000;
"""


@pytest.fixture
def store(paintings):
    store = paintings._backend.store
    for number, label in enumerate(LABELS, 1):
        store.database.execute("UPDATE files SET label = ? WHERE image = ?", [label, number])
    return store


def test_folders_and_names_are_matched_as_python_matches_them(paintings, store):
    labels = {photo.number: photo.location.label for photo in photos(paintings)}
    folders = [None, "/", "/a", "/a/", "/a/b", "/été", "card.zip", "/nowhere"]
    names = ["", "img", "G_1", "%", "strasse", "ß", "été", "b/", ".jpg", "\0"]
    for folder, name in product(folders, names):
        prefix = folder.rstrip("/") + "/" if folder else ""
        expected = [
            number
            for number, label in sorted(labels.items())
            if label.startswith(prefix) and name.casefold() in label.split("/")[-1].casefold()
        ]
        assert store.find_images(Filter(folder, name)).tolist() == expected, (folder, name)
    expected_folders = {label.rpartition("/")[0] for label in labels.values()} - {""}
    assert store.files.list_folders() == sorted(expected_folders)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("UPDATE files SET label = '/a/new.jpg' WHERE image = 9", [1, 2, 9]),
        ("INSERT INTO files VALUES (x'00', 9, '/a/copy.jpg', '')", [1, 2, 9]),
        ("DELETE FROM files WHERE image = 1", [2]),
        ("UPDATE images SET taken = '2024-05-02' WHERE number = 3", [1, 2, 3]),
    ],
)
def test_a_cached_filter_follows_what_another_program_changes(store, change, expected):
    execute(store.database.path, "UPDATE images SET taken = '2024-05-02' WHERE number != 3")
    where = Filter("/a", since=date(2024, 5, 1))
    assert store.find_images(where) is store.find_images(where)
    assert store.find_images(where).tolist() == [1, 2]
    execute(store.database.path, change)
    assert store.find_images(where).tolist() == expected


@pytest.mark.parametrize(
    "read",
    [
        lambda store: store.find_images(Filter("/a", "img")),
        lambda store: store.find_images(Filter(since=date(2020, 1, 1))),
        lambda store: store.find_images(Filter(added_since=date(2020, 1, 1))),
        lambda store: store.files.list_folders(),
        lambda store: store.files.list_paths_under("/a"),
        lambda store: store.files.list_dates("/a"),
        lambda store: store.files.find_neighbours([1, 2], 5),
        lambda store: store.images.count_unread_dates(),
        lambda store: store.images.list_without_date(),
    ],
)
def test_other_photos_add_no_work(store, read):
    def count_sqlite_steps():
        steps = []
        store.database._connection.set_progress_handler(lambda: steps.append(1), 1)
        read(store)
        return len(steps)

    among_few = count_sqlite_steps()
    execute(store.database.path, ADD_OTHERS)
    assert 0 < count_sqlite_steps() < among_few + 100
