"""The marks that a tab sends, while other tabs change the same search."""

import pytest

from lcbir._review.large_view.object_editing import SentObject
from lcbir._review.marking import PHOTO_REMOVED, SentMark, apply_steps
from tests.helpers import find_photo, photos
from tests.lcbir.review.helpers import open_review, send_step

FIRST_BOX = (0.1, 0.2, 0.3, 0.5)
SECOND_BOX = (0.5, 0.4, 0.7, 0.7)


@pytest.fixture
def send(paintings):
    """Apply a tab's steps to the search "discs", which starts with no marks."""
    review = open_review(paintings)
    return lambda *steps: apply_steps(review.collection, review.search, steps)


def make_mark(relevant=True, boxes=(), **fields):
    return SentMark(relevant=relevant, objects=[SentObject(box=box) for box in boxes], **fields)


def reject_all(collection):
    return {photo.id: make_mark(False, only_if_unmarked=True) for photo in photos(collection)}


def test_steps_are_saved_in_order_and_undone_one_at_a_time(send, paintings):
    first, second = (photo.id for photo in photos(paintings)[:2])
    reply = send({first: make_mark()}, {second: make_mark()}, {first: None}, "undo")
    assert [mark.id for mark in reply.marks] == [first, second]
    assert (reply.undone.ids, reply.undone.changed_words) == ([first], False)
    assert send("undo", "undo", "undo").undone.ids == []


def test_a_refused_mark_holds_up_no_other(send, paintings, painted):
    step = reject_all(paintings)
    paintings.remove(painted / "001.png")
    reply = send(step)
    (removed,) = set(step) - {mark.id for mark in reply.marks}
    assert (len(reply.marks), reply.refusals) == (29, {removed: PHOTO_REMOVED})
    kept = reply.marks[0].id
    assert "is no box" in send({kept: make_mark(boxes=[(0.5, 0.5, 0.5, 0.5)])}).refusals[kept]


def test_rejecting_the_rest_spares_what_was_marked_elsewhere(send, paintings, painted):
    paintings.search("discs").mark(painted / "001.png")
    marks = send(reject_all(paintings)).marks
    assert [mark.relevant for mark in marks] == [False] * 29 + [True]


def test_objects_that_another_tab_added_stay_and_those_it_removed_stay_away(
    send, paintings, painted
):
    image_id = find_photo(paintings, painted / "001.png").id
    search = paintings.search("discs")
    search.mark(image_id, box=SECOND_BOX)
    (mark,) = send({image_id: make_mark(boxes=[FIRST_BOX])}).marks
    assert [thing.box for thing in mark.objects] == [SECOND_BOX, FIRST_BOX]
    search.mark(image_id, box=FIRST_BOX)
    both = [SECOND_BOX, FIRST_BOX]
    (mark,) = send({image_id: make_mark(False, both, earlier_boxes=both)}).marks
    assert (mark.relevant, [thing.box for thing in mark.objects]) == (False, [FIRST_BOX])


def test_the_reply_tells_of_settings_that_another_tab_changed(review, paintings):
    review.render()
    assert "another tab" not in send_step(review, {}).advice
    open_review(paintings).change_settings(method="rw-svm")
    assert "changed in another tab" in send_step(review, {}).advice


def test_undo_says_if_it_took_back_words(worded_paintings):
    review = open_review(worded_paintings)
    review.change_settings(words="red")
    review.change_settings(words="blue")
    reply = apply_steps(review.collection, review.search, ["undo"])
    assert (reply.undone.changed_words, review.search.words) == (True, "red")
