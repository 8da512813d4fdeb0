"""One tab's review: its threshold, filters, settings and words, and other tabs beside it."""

from datetime import date

import pytest

from lcbir import Collection, LcbirError
from lcbir._core.paths import DATABASE
from lcbir._core.types import Upload
from lcbir._ranking.methods import METHODS
from lcbir._review.actions import ClearFilter, MoveThreshold, RemovePhoto, ShowView, TurnPage
from lcbir._review.large_view.inspection import inspect_photo
from tests.helpers import DISC, configure, dated, execute, paint_folder, painting, read_settings
from tests.lcbir.review.helpers import (
    act,
    count,
    index_with_discs,
    list_matches,
    list_names,
    list_tiles,
    open_review,
    send_marks,
    send_step,
    show,
)

RERANK = ShowView(view="results")


def keep_matches(review, tile_count):
    """Move the threshold so that it follows so many tiles."""
    return act(review, MoveThreshold(score=list_tiles(show(review))[tile_count - 1].score))


def test_marking_moves_nothing_until_a_rerank(review):
    before = show(review)
    first = list_tiles(before)[0]
    review.search.mark(first.id, False)
    again = show(review)
    assert (again.id, again.content) == (before.id, before.content)
    after = act(review, RERANK)
    assert first.id not in [tile.id for tile in list_tiles(after)]


def test_a_search_that_cannot_rank_is_browsed(paintings):
    review = open_review(paintings, "blank")
    for view in ("results", "compare"):
        screen = act(review, ShowView(view=view))
        assert (screen.view, screen.ranking, len(list_tiles(screen))) == ("browse", None, 30)


def test_the_threshold_moves_within_one_ranking_and_is_saved(review, paintings):
    before = show(review)
    assert (count(review).matches.count, before.content.threshold.user_score) == (7, None)
    after = keep_matches(review, 4)
    assert (after.ranking, list_names(after)) == (before.ranking, list_names(before))
    assert list_matches(after) == list_names(before)[:4]
    assert list_matches(show(open_review(paintings))) == list_matches(after)
    same_place = MoveThreshold(score=after.content.threshold.user_score)
    assert list_matches(act(review, same_place)) == list_matches(after)


def test_a_users_threshold_takes_in_nothing_that_they_left_below(review):
    screen = keep_matches(review, 4)
    _, *above = list_matches(screen)
    tiles = list_tiles(screen)
    review.search.mark_all([tiles[0].id, tiles[-1].id])
    reranked = act(review, RERANK)
    assert set(list_matches(reranked)) <= set(above)
    assert count(review).matches.dropped == len(above) - len(list_matches(reranked))
    assert len(list_matches(act(review, MoveThreshold(score=None)))) > len(above)


def test_an_action_on_a_screen_that_has_been_replaced_is_dropped(review, paintings):
    old = show(review)
    latest = act(review, RERANK)
    for action in (TurnPage(page=1), MoveThreshold(score=0), RemovePhoto(id=list_tiles(old)[0].id)):
        assert review.respond(action, old.id).screen.id == latest.id
    assert (len(paintings), read_settings(review.search).threshold) == (30, None)


def test_a_tab_keeps_its_ranking_until_it_is_told_to_follow_another(review, paintings):
    before = show(review)
    other_tab = open_review(paintings)
    other_tab.change_settings(method="whole-image")
    assert show(review).content == before.content
    keep_matches(review, 2)
    assert read_settings(review.search).threshold is None  # it would be for other scores
    assert "changed in another tab" in review.render().status.advice
    assert review.respond(RERANK, before.id) is None  # the page must show the other method
    assert review.settings.method == "whole-image"
    assert "another tab" not in review.render().status.advice


def test_a_drawn_box_changes_the_ranking(paintings, painted):
    review = open_review(paintings)

    def count_discs_on_top(box):
        review.search.mark(painted / "000-disc.png", box=box)
        return sum("disc" in name for name in list_names(act(review, RERANK))[:9])

    assert count_discs_on_top((0.02, 0.02, 0.23, 0.3)) < 7
    assert count_discs_on_top(DISC) == 9


def test_a_box_is_asked_for_only_by_a_method_that_uses_regions(paintings, painted):
    paintings.search("discs").mark(painted / "000-disc.png")
    review = open_review(paintings)
    assert show(review).needs_box
    review.change_settings(method="whole-image")
    assert (show(review).needs_box, show(review).uses_regions) == (False, False)


def test_only_parameters_that_differ_from_the_default_are_saved(review):
    parameter = METHODS["rw-svm"].parameters[0]
    review.change_parameter("rw-svm", parameter, parameter.high)
    assert read_settings(review.search).parameters == {"rw-svm": {parameter.name: parameter.high}}
    review.change_parameter("rw-svm", parameter, parameter.default)
    assert read_settings(review.search).parameters == {"rw-svm": {}}


def test_a_filter_holds_in_every_view_until_it_is_cleared(review):
    review.change_filter(name="003")
    assert list_names(show(review)) == []
    marked = act(review, ShowView(view="marked"))
    assert (list_names(marked), marked.filter) == (["003-disc.png"], "named “003”")
    assert review.respond(ClearFilter(), marked.id) is None  # the page must empty its field
    assert len(list_names(show(review))) == 4


def test_dates_narrow_and_sort_the_page(tmp_path):
    folder = paint_folder(tmp_path / "photos", 12)
    for seed, day in enumerate([20, 5, 28, 12], 50):
        photo = dated(painting(seed, True), f"2024:05:{day:02} 10:00:00")
        (folder / f"{day}.jpg").write_bytes(photo)
    review = open_review(index_with_discs(folder))
    review.change_order("date")
    review.change_filter(until=date(2024, 5, 20))
    screen = show(review)
    assert list_names(screen) == ["5.jpg", "12.jpg", "20.jpg"]
    assert (screen.filter, list_tiles(screen)[0].taken) == (
        "taken up to 2024-05-20",
        "2024-05-05 10:00",
    )
    with pytest.raises(LcbirError, match="run backwards"):
        review.change_filter(since=date(2024, 6, 1))
    assert review.filter.since is None


def test_the_folders_on_offer_each_leave_something_out(tmp_path):
    for first, folder in enumerate(["a/x", "a/y", "b"]):
        paint_folder(tmp_path / "photos" / folder, 1, first)
    collection = Collection.named("mine", "classic")
    collection.add(tmp_path / "photos")
    review = open_review(collection)
    folders = review.collection.list_filter_folders()
    assert folders == [f"{tmp_path}/photos/{folder}" for folder in ("a", "a/x", "a/y", "b")]
    review.change_filter(folder=folders[0])
    assert sorted(list_names(show(review))) == ["000-disc.png", "001.png"]


def test_the_learners_are_compared_with_their_plots(review):
    assert review.respond(ShowView(view="compare"), show(review).id) is None
    sections = show(review).content.sections
    assert [section.title for section in sections] == ["IL-SMIL", "RW-SVM"]
    assert all(review.find_ranking(section.ranking) for section in sections)
    assert len(review.list_training_plots()) == 2
    assert review.respond(RERANK, show(review).id) is None  # the plots must go


def test_a_tab_outlives_removal_and_new_features(review, paintings):
    first, second, *_ = list_tiles(show(review))
    assert len(list_names(act(review, RemovePhoto(id=first.id)))) == 25
    review.search.mark(second.id)
    ranking_id = show(review).ranking
    paintings.redescribe()
    assert review.find_ranking(ranking_id) is None
    assert len(list_names(show(review))) == 24


def test_photos_that_are_added_are_counted_and_wait_for_a_rerank(review, paintings, tmp_path):
    before = show(review)
    paintings.add(paint_folder(tmp_path / "more", 2, first=40))
    assert (count(review).matches.unranked, show(review).id) == (2, before.id)
    assert review.respond(RERANK, before.id) is None  # the page shows that it is preparing
    assert (count(review).matches.unranked, count(review).unmarked) == (0, 28)


@pytest.mark.parametrize("view", ["browse", "results"])
def test_damaged_features_are_repaired_before_a_screen_is_drawn(review, paintings, view):
    photo = review.collection.find_photo(list_tiles(show(review))[0].id)
    damage = f"UPDATE regions SET labels = x'00' WHERE image = {photo.number}"
    execute(paintings.directory / DATABASE, damage)
    assert photo.id in [tile.id for tile in list_tiles(act(review, ShowView(view=view)))]
    execute(paintings.directory / DATABASE, damage)
    assert inspect_photo(review.collection, photo, None).regions


@pytest.mark.parametrize("change", ["rename", "delete", "replace the collection"])
def test_the_page_is_asked_for_if_its_names_no_longer_hold(review, paintings, change):
    screen = show(review)
    if change == "rename":
        paintings.search("discs").rename("circles")
    elif change == "delete":
        paintings.search("discs").delete()
    else:
        review.collection.delete()
        Collection.named("paintings", "classic")
    assert review.needs_new_page()
    assert review.respond(RERANK, screen.id) is None


def test_an_external_example_opens_once_and_is_not_added(paintings, tmp_path):
    painting(99, disc=True).save(tmp_path / "upload", "PNG")
    review = open_review(paintings)
    review.add_example(Upload(tmp_path / "upload", "mine.png"))
    update = review.render()
    assert (update.screen.view, update.photo_to_open.label) == ("results", "mine.png")
    assert (count(review).unmarked, count(review).found) == (30, 0)
    assert review.render().photo_to_open is None


def test_new_words_start_a_search_and_spare_the_marks_of_the_last(worded_paintings, painted):
    def enter(review, words):
        return open_review(worded_paintings, review.enter_words(words).name)

    red = enter(open_review(worded_paintings, "Search 1"), "red")
    assert worded_paintings.searches() == ["red"]  # the blank search took the name
    assert all("disc" in name for name in list_names(show(red))[:10])
    red.search.mark(painted / "001.png", False)
    blue = enter(red, "blue")
    assert blue.search.marks() == []
    again = enter(blue, "Red")
    assert (again.search.name, again.search.words, len(again.search.marks())) == ("red", "red", 1)
    configure(again.search, words="green")
    assert enter(blue, "red").search.name == "red (2)"


def test_blank_words_clear_the_search(worded_paintings):
    worded_paintings.search("red").words = "red"
    review = open_review(worded_paintings, "red")
    assert review.enter_words(" ") is review.search
    assert (show(review).view, show(review).words) == ("browse", None)


def test_long_words_get_a_short_name_and_a_notice(worded_paintings):
    words = "a red disc, " * 30
    search = open_review(worded_paintings).enter_words(words)
    assert search.name == f"{words[:60]}…"
    assert "64 tokens" in show(open_review(worded_paintings, search.name)).content.notices[0]


def test_compare_gives_the_notices_of_the_search(worded_paintings):
    review = open_review(worded_paintings, "long")
    review.change_settings(words="a red disc, " * 30)
    (notice, *_) = show(review).content.notices
    act(review, ShowView(view="compare"))
    assert notice in review.render().status.advice


def test_only_matches_are_outlined(review):
    assert {(tile.is_match, bool(tile.outline)) for tile in list_tiles(show(review))} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize("step", ["undo", RERANK])
def test_a_message_outlasts_a_mark_but_no_undo_or_new_screen(review, step):
    first = list_tiles(show(review))[0]
    review.shows_message = True
    send_marks(review, {first.id: True})
    assert not review.needs_new_page()
    if step == "undo":
        send_step(review, step)
    else:
        act(review, step)
    assert review.needs_new_page()


@pytest.mark.parametrize("view", ["browse", "results", "marked", "compare", "audit"])
@pytest.mark.parametrize("order", ["score", "date"])
def test_every_view_copes_with_a_filter_that_no_photo_passes(review, view, order):
    review.change_order(order)
    review.change_filter(name="no such name")
    assert list_tiles(act(review, ShowView(view=view))) == []
    assert count(review).passing == 0


def test_browsing_says_how_many_photos_a_filter_leaves_out_for_having_no_date(paintings):
    execute(
        paintings.directory / DATABASE, "UPDATE images SET taken = '2024-05-01' WHERE number > 4"
    )
    review = open_review(paintings, "blank")
    review.change_filter(since=date(2024, 1, 1))
    assert review.render().status.advice == "The dates leave out 4 photos with no date."
