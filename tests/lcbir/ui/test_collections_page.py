"""The Collections page."""

import shutil

import pytest

from lcbir import Collection, LcbirError
from tests.helpers import discs, paint_folder, stored
from tests.lcbir.ui.helpers import upload, wait_for_jobs

FOLDER_FIELD = "Or name a folder"
NAME_FIELD = "Name of the new collection"


def test_a_collection_is_made_filled_rescanned_and_deleted(open_tab, state, tmp_path):
    def finish_indexing():
        wait_for_jobs(state, Collection.named("mine"))
        tab.run()

    folder = paint_folder(tmp_path / "photos", 4)
    tab = open_tab("collections")
    assert "download 859 MB of models" in tab.text
    tab.find("text_input", NAME_FIELD).set_value("mine")
    tab.find("radio", "Features").set_value("classic")
    tab.click("Create")
    assert (tab.query["collection"], tab.find("text_input", NAME_FIELD).value) == ("mine", "")
    tab.find("text_input", FOLDER_FIELD).set_value(f'"{folder}" ')
    tab.click("Add folder")
    finish_indexing()
    assert "4 added." in tab.text
    paint_folder(folder, 1, first=4)
    tab.click("Rescan")
    finish_indexing()
    assert "1 added, 4 already there." in tab.text
    tab.click("Delete collection")
    assert "Your original files are untouched." in tab.text
    tab.click("Delete collection", "Delete for good")
    assert "'mine' is deleted" in tab.text
    assert "Name your first one" in tab.text
    assert len(list(folder.iterdir())) == 5


@pytest.mark.parametrize("button", ["Add folder", "Delete collection"])
def test_a_tab_whose_collection_has_gone_does_nothing_else(open_tab, painted, button):
    collections = [stored(Collection.named(name, "classic")) for name in ("first", "second")]
    tab = open_tab("collections", collection="second")
    collections[1].delete()
    collections[1] = stored(Collection.named("second", "classic"))  # another one of its name
    tab.find("text_input", FOLDER_FIELD).set_value(str(painted))
    tab.click(button)
    assert "'second' is not there any more" in tab.text
    assert "Delete for good" not in [button.label for button in tab.app.button]
    assert [len(collection) for collection in collections] == [0, 0]


def test_skipped_files_are_kept_by_source_and_a_moved_folder_can_be_removed(
    open_tab, state, tmp_path
):
    collection = Collection.named("mine", "classic")
    old = paint_folder(tmp_path / "a moved folder", 2)
    collection.add(old)
    for name in ("broken", "mended"):
        (paint_folder(tmp_path / name, 1, first=5) / "broken.jpg").write_text("no photo")
        collection.add(tmp_path / name)
    (tmp_path / "mended" / "broken.jpg").unlink()
    collection.add(old.rename(tmp_path / "new"))
    tab = open_tab("collections")
    assert tab.text.count("1 file skipped in") == 2
    tab.click("Rescan")
    wait_for_jobs(state, collection)
    tab.run()
    assert "0 added, 4 already there, 1 skipped." in tab.text
    assert tab.text.count("1 file skipped in") == 1
    assert "3 photos, 0 searches, classic" in tab.text
    assert f"{old} is not there" in tab.text
    tab.click("Remove")
    tab.click("Remove", "Remove the folder")
    assert "and with it 0 photos" in tab.text
    assert (len(collection), old in collection.sources) == (3, False)
    tab.click("Clear")
    assert "skipped in" not in tab.text


def test_a_folder_and_the_missing_photos_are_removed(open_tab, tmp_path):
    folder = paint_folder(tmp_path / "photos", 4)
    paint_folder(folder / "old", 3, first=20)
    collection = Collection.named("mine", "classic")
    collection.add(folder)
    (folder / "002.png").unlink()
    tab = open_tab("collections")
    tab.set("toggle", "Remove photos", True)
    tab.click("Look for missing photos")
    assert str(folder / "002.png") in tab.text
    tab.click("Look for missing photos", "Remove them")
    assert "Removed 1 photo" in tab.text
    tab.set("selectbox", "A folder, upload or zip", str(folder / "old"))
    tab.click("Remove its photos")
    tab.click("Remove its photos", "Remove the folder")
    assert "and with it 3 photos" in tab.text
    assert (len(collection), len(list(folder.rglob("*.png")))) == (3, 6)


def test_a_classic_collection_is_shown_the_way_to_words(open_tab, state, tmp_path):
    collection = Collection.named("plain", "classic")
    collection.add(paint_folder(tmp_path / "photos", 2))
    tab = open_tab("collections")
    tab.click("Change features")
    tab.find("radio", "From classic to").set_value("fine")
    tab.click("Change features", "Change")
    wait_for_jobs(state, collection)
    tab.run()
    assert "2 described anew." in tab.text
    assert tab.find("button", "Turn on words")
    assert Collection.named("plain").features == "fine"


def test_a_renamed_collection_keeps_its_links_tabs_and_uploads(
    open_tab, state, client, paintings, painted
):
    discs(paintings, painted)
    stored(Collection.named("taken", "classic"))
    search_tab = open_tab(collection="paintings")
    link, key = search_tab.query, search_tab.screen.collection
    state.uploads.finish_batch(upload(client, [painted / "001.png"], key), key)
    tab = open_tab("collections", **link)
    for name, outcome in [("taken", "already a collection 'taken'"), ("discs", "**discs**")]:
        tab.click("Rename collection")
        tab.find("text_input", "New name").set_value(name)
        tab.click("Rename collection", "Rename")
        assert outcome in tab.text
    assert Collection.names() == ["discs", "taken"]
    assert "not yet indexed: 1 file" in tab.text

    stored(Collection.named("paintings", "classic"))
    search_tab.run()
    for each in (search_tab, open_tab(**link)):
        assert (each.query["collection"], each.update.status.counts.found) == ("discs", 3)


def test_a_deleted_collections_key_does_not_lead_to_its_backup(state, paintings):
    collection = state.workspace.open("paintings")
    shutil.copytree(paintings.directory, paintings.directory.with_name("backup"))
    state.workspace.delete(collection)
    with pytest.raises(LcbirError, match="not there any more"):
        state.workspace.delete(collection)
    assert Collection.names() == ["backup"]
