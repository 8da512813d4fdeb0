"""The routes that the browser's scripts call."""

import io
import mimetypes
import uuid

import pytest
from PIL import Image

from lcbir import Collection
from lcbir.ui.server.routes import WEB_FOLDER
from tests.helpers import DISC, discs, iou, paint_folder, photos
from tests.lcbir.review.helpers import show
from tests.lcbir.ui.helpers import start_review


@pytest.fixture
def review(state, paintings, painted):
    discs(paintings, painted)
    return start_review(state, paintings)


def send_action(client, review, **action):
    body = {"review": review.id, "screen": show(review).id, "action": action}
    return client.post("/_lcbir/screen", json=body)


def name_best_photo(review):
    """Return what a request says to name the first tile of a review's ranking."""
    screen = show(review)
    return {
        "collection": screen.collection,
        "review": screen.review,
        "ranking": screen.ranking,
        "id": screen.content.sections[0].tiles[0].id,
    }


def test_every_kind_of_action_travels_by_the_route(client, review):
    def get_update(**action):
        return send_action(client, review, **action).raise_for_status().json()["update"]

    def get_screen(**action):
        update = get_update(**action)
        return update and update["screen"]

    assert get_update(kind="threshold", score=-5)["status"]["counts"]["matches"]["count"] == 26
    assert get_screen(kind="page", page=1)["page"] == 0  # there is only one
    assert get_update(kind="audit-sample", size=5)["status"]["counts"]["audit"]["size"] == 5
    browsed = get_screen(kind="view", view="browse")["content"]
    assert get_screen(kind="shuffle")["content"] != browsed
    assert get_screen(kind="remove", id=name_best_photo(review)["id"]) is None
    assert len(review.collection) == 29
    review.change_filter(name="disc")
    assert (get_screen(kind="clear-filter"), bool(review.filter)) == (None, False)


def test_an_action_that_is_not_well_formed_is_refused(client, review, painted):
    for action in (
        {"kind": "name"},
        {"kind": "view", "view": "all"},
        {"kind": "page", "page": -1},
        {"kind": "threshold", "score": "NaN"},
        {"kind": "audit-sample", "size": 0},
        {"kind": "remove", "id": str(painted / "002.png")},
    ):
        assert send_action(client, review, **action).status_code == 422
    assert len(review.collection) == 30


def test_a_review_that_the_server_has_forgotten_is_sent_back_to_its_page(client, review):
    body = {"review": "forgotten", "screen": "", "action": {"kind": "shuffle"}}
    assert client.post("/_lcbir/screen", json=body).json() == {"update": None}
    body = name_best_photo(review) | {"review": "forgotten"}
    assert "out of date" in client.post("/_lcbir/objects", json=body).text


def test_a_malformed_request_is_refused_and_can_name_no_file(client, paintings, painted):
    assert client.get("/_lcbir/image?collection=paintings").status_code == 422
    assert client.get(f"/_lcbir/image?collection=paintings&id={painted}/001.png").status_code == 422
    assert client.post("/_lcbir/marks", content="[").status_code == 422
    assert client.get("/_lcbir/download?batch=../collections").status_code == 422
    assert "no longer kept" in client.get(f"/_lcbir/download?batch={uuid.uuid4()}").text


def test_marks_follow_their_search_through_a_rename_until_it_is_deleted(client, review, paintings):
    body = {
        "collection": review.collection.key,
        "search": review.search.id,
        "review": review.id,
        "steps": [{name_best_photo(review)["id"]: {"relevant": True, "objects": []}}],
    }
    paintings.search("discs").rename("circles")
    successor = paintings.search("discs")
    reply = client.post("/_lcbir/marks", json=body).json()
    assert (reply["needsNewPage"], len(reply["marks"]), successor.marks()) == (True, 5, [])
    paintings.search("circles").delete()
    assert client.post("/_lcbir/marks", json=body).status_code == 410


def test_no_request_reaches_a_later_collection_of_the_same_name(client, review, paintings):
    body = name_best_photo(review)
    paintings.delete()
    Collection.named("paintings", "classic")
    response = client.post("/_lcbir/inspect", json=body)
    assert (response.status_code, "not there any more" in response.text) == (410, True)


def test_a_missing_photo_is_stood_in_for_by_its_thumbnail_which_is_not_cached(client, tmp_path):
    collection = Collection.named("mine", "classic")
    collection.add(paint_folder(tmp_path / "photos", 1))
    url = f"/_lcbir/image?collection=mine&id={photos(collection)[0].id}&size=large"
    assert "immutable" in client.get(url).headers["cache-control"]
    (tmp_path / "photos" / "000-disc.png").unlink()
    response = client.get(url)
    assert Image.open(io.BytesIO(response.content)).format == "JPEG"
    assert "cache-control" not in response.headers


def test_the_inspection_explains_a_hit(client, review):
    inspection = client.post("/_lcbir/inspect", json=name_best_photo(review)).json()
    best = max(inspection["regions"], key=lambda region: region["score"])
    red, green, _ = bytes.fromhex(best["colour"][1:])
    assert red > 2 * green
    assert len(inspection["similar"]) == 3
    assert inspection["score"] == show(review).content.sections[0].tiles[0].score


def test_with_classic_features_objects_are_regions(client, review):
    photo = name_best_photo(review)
    reply = client.post("/_lcbir/objects", json=photo).json()
    assert "Classic features use no model" in reply["notice"]
    assert reply["objects"][0]["quick"]
    clicked = client.post("/_lcbir/edit", json=photo | {"edit": {"point": [0.75, 0.4]}}).json()
    assert iou(clicked["object"]["box"], DISC) > 0.5


def test_scripts_are_served_as_scripts_and_never_from_a_stale_cache(client, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")  # as on some Windows machines
    for path in WEB_FOLDER.rglob("*.js"):
        response = client.get(f"/_lcbir/web/{path.relative_to(WEB_FOLDER).as_posix()}")
        assert response.content == path.read_bytes()
        assert response.headers["content-type"].startswith("text/javascript")
        assert response.headers["cache-control"] == "no-cache"
    for name in ("common/common.css", "missing.js", "%2E%2E/server/routes.py"):
        assert client.get(f"/_lcbir/web/{name}").status_code == 404


def test_the_search_pages_own_address_leads_to_the_root(client):
    response = client.get("/search?collection=a", follow_redirects=False)
    assert response.headers["location"] == "./?collection=a"
