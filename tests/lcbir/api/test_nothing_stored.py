"""A typo stores nothing, and neither does looking."""

import pytest

from lcbir import Collection, LcbirError
from tests.helpers import lcbir, paint_folder


def test_a_new_collection_is_stored_only_with_its_first_photo(home, painted, tmp_path):
    typo = Collection.named("brids", "classic")
    search = typo.search("yse")
    assert (len(typo), typo.summary().searches, search.marks()) == (0, [], [])
    assert (len(typo.add(tmp_path / "no such folder").skipped), typo.remove(missing=True)) == (1, 0)
    for fail in (search.rank, lambda: setattr(search, "words", "wren"), lambda: search.mark("no")):
        with pytest.raises(LcbirError):
            fail()
    search.unmark(painted / "001.png")
    assert not search.undo()
    search.delete()
    Collection.named("another typo").delete()
    typo.redescribe()
    typo.rename("birds")
    with pytest.raises(LcbirError, match="renamed"):
        search.mark(painted / "001.png")
    assert not home.exists()

    opened_earlier = Collection.named("birds", "deep")
    typo.add(painted / "001.png")
    assert (Collection.names(), len(opened_earlier), typo.features) == (["birds"], 1, "classic")
    with pytest.raises(LcbirError, match="classic features, not deep"):
        opened_earlier.add(painted / "002.png")


def test_a_new_search_is_stored_only_with_its_first_mark(paintings, painted):
    search, opened_earlier = paintings.search("yse"), paintings.search("yes")
    search.words = ""
    search.mark_all([], [])
    search.rename("yes")
    assert (paintings.searches(), search.summary().name) == ([], "yes")
    search.mark(painted / "001.png")
    assert (paintings.searches(), len(opened_earlier.marks())) == (["yes"], 1)


@pytest.mark.parametrize("name", ["", "originals"])
def test_no_collection_is_started_in_a_folder_of_other_files(tmp_path, name):
    paint_folder(tmp_path / "photos" / name, 1)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(LcbirError, match="holds other files"):
        Collection.open(tmp_path / "photos")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "features"),
    [("format-2", "words"), ("format-1", "classic"), ("format-5-full", "classic")],
)
def test_listing_changes_nothing_and_tells_what_an_upgrade_would(unpack, home, name, features):
    (home / "collections").mkdir(parents=True)
    directory = unpack(name, features).rename(home / "collections" / "old")
    before = {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}
    listed = [lcbir("list").stdout, lcbir("list", "old").stdout]
    assert {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()} == before
    assert f"photos: {len(Collection.named('old'))}" in listed[0]
    assert [lcbir("list").stdout, lcbir("list", "old").stdout] == listed
