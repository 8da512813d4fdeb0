"""Searching by words, whose letters must never be taken for marks."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.helpers import WORDS_FIELD
from tests.helpers import configure, sample_boxes


def test_typing_changing_and_clearing_words(server, tab, worded):
    tab.open(server.url)
    start_a_search_for_each_phrase(tab, worded)
    press_keys_straight_after_new_words(tab, worded)
    go_on_typing_after_enter(tab, worded)
    type_into_a_new_search(tab, worded)
    type_odd_absent_and_long_words(tab)
    see_options_that_were_changed_elsewhere(tab, worded)
    change_the_words_and_undo_beside_another_tab(tab)


def test_suggestions_and_the_chips_of_a_reading(server, tab, worded):
    tab.open(server.url)
    tab.save_screenshot("suggested words")
    tab.press("fish")
    expect_words(tab, "fish")
    fish, mills = set(sample_boxes("fish")), set(sample_boxes("windmill"))

    tab.type_words("a fish or a windmill")
    assert set(tab.list_matches()) <= fish | mills | {"photo_081.jpg"}  # that is a seal
    expect(
        tab.tile(min(mills & set(tab.list_matches()))).locator(".outline.part-1")
    ).to_be_visible()
    with chip(tab, "windmill"):
        tab.page.get_by_text("Leave out the photos that have it").click()
        tab.page.get_by_role("radiogroup").get_by_text("and", exact=True).click()
        tab.save_screenshot("chips")
        tab.press("Apply")
    expect_words(tab, "fish and no windmill")
    assert mills.isdisjoint(tab.list_matches())

    with chip(tab, "no windmill"):
        tab.press("Merge with the part before")
    expect_words(tab, '"fish without windmill"')
    tab.press("Split into parts")
    with chip(tab, "fish"):
        tab.page.get_by_label("At least").fill("3")
        tab.press("Apply")
    expect_words(tab, "at least 3 fish and no windmill")
    tab.expect_text("The number is not checked")
    expect(tab.button("Find objects in advance")).to_be_visible()
    tab.press("Keep as one phrase")
    tab.press("Undo")
    expect_words(tab, "at least 3 fish and no windmill")


@contextmanager
def chip(tab, text):
    """Open a chip for the block, in which some change closes it."""
    tab.page.locator(".st-key-chips").get_by_role("button", name=text).first.click()
    yield
    expect(tab.page.get_by_test_id("stPopoverBody")).to_be_hidden()


def expect_words(tab, words):
    expect(tab.page.get_by_label(WORDS_FIELD)).to_have_value(words)


def start_a_search_for_each_phrase(tab, collection):
    """Each keeps its own marks."""
    tab.press("Try an example search")
    expect_words(tab, "windmill")
    tab.mark(tab.list_names()[0])
    tab.expect_marks(1, 0)
    tab.type_words("fish")
    tab.expect_marks(0, 0)
    tab.mark(tab.list_names()[-1], relevant=False)
    tab.type_words("bird")
    tab.type_words("Fish")
    tab.expect_marks(0, 1)
    assert [len(collection.search(name).marks()) for name in ("Windmills", "fish")] == [1, 1]


def press_keys_straight_after_new_words(tab, collection):
    """They do not mark the search that is about to be replaced."""
    tab.type_words("bird")
    tab.page.get_by_label(WORDS_FIELD).fill("castle")
    with tab.redrawn():
        tab.press_keys("Enter", "Escape", "y", "y")
    expect_words(tab, "castle")
    assert collection.search("bird").marks() == []


def go_on_typing_after_enter(tab, collection):
    """The field keeps the focus and every letter, before the results come and after."""
    tab.page.get_by_label(WORDS_FIELD).fill("tower")
    with tab.redrawn():
        tab.press_keys("Enter", *" on")
    tab.page.keyboard.type(" a stony canyon")
    expect_words(tab, "tower on a stony canyon")
    assert (collection.search("tower").marks(), tab.large_view.node.count()) == ([], 0)


def type_into_a_new_search(tab, collection):
    tab.start_search()
    with tab.redrawn():
        tab.press_keys(*"pony", "Enter")
    search = collection.search("pony")
    assert (search.words, search.marks()) == ("pony", [])


def type_odd_absent_and_long_words(tab):
    odd = "**violin** <img src=x onerror=alert(1)> :smile: 'скрипка' \"🎻\""
    tab.type_words(odd)
    expect_words(tab, odd)
    tab.expect_search_name(f"{odd[:60]}…")
    tab.expect_text("these come nearest")
    tab.type_words("a fish, " * 40)
    tab.expect_text("64 tokens")


def see_options_that_were_changed_elsewhere(tab, collection):
    """The menu shows what is in use, though it was closed when that changed."""
    search = collection.search("fish")
    configure(search, match="appearance", parameters={"rw-svm": {"restart": 0.3}})
    tab.type_words("fish")
    configure(search, match="content")
    tab.choose_method("RW-SVM")
    with tab.options("Ranking"):
        expect(tab.page.get_by_role("radio", name="What it is")).to_be_checked()
        tab.page.get_by_text("Advanced").click()
        expect(tab.page.get_by_label("Restart probability")).to_have_value("0.30")


def change_the_words_and_undo_beside_another_tab(tab):
    tab.type_words("a fish")
    other = tab.duplicate()
    with tab.options("Ranking"):
        tab.enter("Words of this search", "windmill")
    other.press("Re-rank")
    expect_words(other, "windmill")
    assert other.list_names()[0] in sample_boxes("windmill")
    other.page.close()
    tab.press("Undo")
    expect_words(tab, "a fish")
    assert tab.list_names()[0] in sample_boxes("fish")
    tab.type_words(" ")
    expect(tab.button("Find similar")).to_be_disabled()
