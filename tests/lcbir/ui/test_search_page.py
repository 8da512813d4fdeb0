"""The Search page around the grid."""

import shutil

from lcbir import Collection
from lcbir._review.actions import ClearFilter, ShowView
from tests.helpers import configure, discs, paint_folder, stored
from tests.lcbir.ui.helpers import wait_for_jobs

WORDS_FIELD = "What are you looking for?"


def send_action(state, tab, action):
    """Do what the grid does: send an action, and rerun the page if no screen comes back."""
    if state.find_review(tab.screen.review).respond(action, tab.screen.id) is None:
        tab.run()


def test_the_first_page_gives_the_whole_download(open_tab):
    tab = open_tab()
    assert "126 sample photos, which downloads 859 MB" in tab.text
    assert "a further 1.5 GB download" in tab.find("checkbox", "Search by words too").label


def test_a_link_finds_its_search_after_a_rename_and_never_by_name(open_tab, paintings, painted):
    discs(paintings, painted)
    link = open_tab().query
    paintings.search("discs").rename("circles")
    stored(paintings.search("discs"))
    assert open_tab(**link).search_name == "circles"
    assert open_tab(collection="paintings", search="circles").search_name == "discs"


def test_a_rename_keeps_the_review_and_its_filter(open_tab, state, paintings):
    tab = open_tab()
    tab.set("text_input", "File name contains", " 003 ")
    before = tab.screen
    tab.find("text_input", "Name").set_value("discs")
    tab.click("Rename")
    assert (tab.search_name, tab.screen.id) == ("discs", before.id)
    assert tab.screen.filter == "named “003”"
    send_action(state, tab, ClearFilter())
    assert tab.find("text_input", "File name contains").value == ""


def test_a_search_that_replaces_a_deleted_one_of_its_name_can_rank(
    open_tab, state, paintings, painted
):
    tab = open_tab()
    deleted_id = tab.screen.search
    tab.set("checkbox", "Delete it", True)
    tab.click("Delete search")
    assert "'Search 1' is deleted" in tab.text
    assert (tab.search_name, tab.screen.search != deleted_id) == ("Search 1", True)
    discs(paintings, painted, "Search 1")
    send_action(state, tab, ShowView(view="results"))
    assert tab.update.status.counts.unmarked == 26


def test_the_page_says_what_has_gone_and_does_nothing_elsewhere(open_tab, paintings):
    tab = open_tab()
    paintings.search("Search 1").delete()
    tab.run()
    assert "This search has been deleted" in tab.text
    tab.click("New search")
    assert tab.search_name == "Search 1"
    another = Collection.named("another", "classic")
    paintings.delete()
    tab.click("New search")
    assert "not there any more" in tab.text
    assert another.searches() == []


def test_the_options_show_what_is_in_use(open_tab, worded_paintings, painted):
    search = discs(worded_paintings, painted)
    configure(search, method="rw-svm", match="appearance", parameters={"rw-svm": {"restart": 0.3}})
    tab = open_tab()
    assert tab.find("radio", "Match by").value == "appearance"
    tab.set("button_group", "Method", "whole-image")
    assert not tab.screen.uses_regions
    configure(search, match="content")
    tab.set("button_group", "Method", "rw-svm")
    assert tab.find("radio", "Match by").value == "content"
    assert tab.find("number_input", "Restart probability").value == 0.3


def test_the_words_field_follows_another_tab_and_undo(open_tab, state, worded_paintings):
    tab = open_tab()
    tab.find("text_input", WORDS_FIELD).set_value("blue")
    tab.click("Find")
    other_tab = open_tab(**tab.query)
    tab.set("text_input", "Words of this search", "red")
    send_action(state, other_tab, ShowView(view="results"))
    assert other_tab.find("text_input", WORDS_FIELD).value == "red"
    assert "disc" in other_tab.screen.content.sections[0].tiles[0].label.rpartition("/")[2]
    worded_paintings.search("blue").undo()
    send_action(state, tab, ShowView(view="results"))
    assert tab.find("text_input", WORDS_FIELD).value == "blue"


def test_an_old_collection_gets_words_in_one_click(open_tab, state, tmp_path):
    collection = Collection.named("old")
    collection.add(paint_folder(tmp_path / "photos", 4))
    tab = open_tab()
    field = tab.find("text_input", WORDS_FIELD)
    assert (field.disabled, field.placeholder) == (True, "To search by words, choose Turn on words")
    tab.click("Turn on words")
    wait_for_jobs(state, collection)
    tab.run()
    tab.find("text_input", WORDS_FIELD).set_value("a red circle")
    tab.click("Find")
    tiles = tab.screen.content.sections[0].tiles
    assert [tile.label.endswith("disc.png") for tile in tiles] == [True, True, False, False]


def test_a_classic_collection_says_why_it_has_no_words(open_tab, paintings):
    assert "deep features" in open_tab().find("text_input", WORDS_FIELD).placeholder


def test_the_export_dialog_warns_of_missing_photos_and_explains_a_failure(open_tab, tmp_path, home):
    collection = Collection.named("mine", "classic")
    collection.add(paint_folder(tmp_path / "photos", 9))
    discs(collection, tmp_path / "photos")
    (tmp_path / "photos" / "003-disc.png").unlink()
    tab = open_tab()
    tab.set("text_input", "File name contains", "003")
    tab.click("Export")
    assert "1 photo under the filter, as ranked on the page." in tab.text
    assert "missing from disk: 1" in tab.text
    shutil.rmtree(home / "scratch", ignore_errors=True)
    (home / "scratch").write_text("in the way")
    tab.click("Export", "Prepare the download")
    assert "failed" in tab.app.error[0].value
