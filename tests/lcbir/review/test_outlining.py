"""Objects for the tiles of a screen."""

from lcbir._objects import embeddings
from lcbir._review.state import ReviewState
from lcbir._review.tiles import object_tile
from lcbir.ui.server import outlining
from lcbir.ui.server.schemas import ObjectsBody
from segmentation.models.networks import _sam
from tests.helpers import windmills


def test_objects_give_way_to_a_new_screen_unless_their_photo_is_open(samples, monkeypatch):
    review, encode = ReviewState(samples, windmills(samples)), _sam.Sam.encode
    screen = review.data()
    first, second = (tile["id"] for tile in screen["sections"][0]["tiles"][:2])
    another_tab = ReviewState(samples, review.search)

    def ask(image_id, urgent):
        named = {"collection": screen["collection"], "ranking": screen["ranking"]}
        return outlining.objects(ObjectsBody(id=image_id, urgent=urgent, **named))

    def disturbed(*arguments):
        another_tab.refresh()
        another_tab.data()
        return encode(*arguments)

    monkeypatch.setattr(embeddings, "_kept", type(embeddings._kept)())
    monkeypatch.setattr(outlining, "START_SECONDS", 100)
    with monkeypatch.context() as patch:
        patch.setattr(_sam.Sam, "encode", disturbed)
        assert ask(first, True)["objects"]
        assert ask(second, False) == {"objects": None, "notice": ""}
    later = ask(second, False)["objects"]
    embeddings._kept.clear()
    assert later == [object_tile(one) for one in review.search.rank(limit=2)[1].objects()]
