"""No upload lost, and none in the wrong collection."""

import os
import uuid

import pytest

from lcbir import Collection
from lcbir._core.progress import no_progress
from lcbir.ui.server import uploads
from tests.helpers import paint_folder
from tests.lcbir.ui.helpers import upload, wait_for_jobs


@pytest.fixture
def collection(state):
    return state.workspace.create("mine", "classic")


@pytest.fixture
def files(tmp_path):
    return sorted(paint_folder(tmp_path / "sent", 3).iterdir())


def index_batch(client, batch, collection):
    return client.post("/_lcbir/index", json={"batch": batch, "collection": collection.key}).json()


def test_a_batch_is_indexed_once_and_then_discarded(client, state, collection, files):
    batch = upload(client, files, collection.key)
    assert state.uploads.list_waiting(collection.key) == []  # more may be on its way
    assert index_batch(client, batch, collection) == {"fileCount": 3}
    wait_for_jobs(state, collection)
    assert (len(collection), uploads.list_received(batch)) == (3, [])
    assert index_batch(client, batch, collection) == {"fileCount": 0}


def test_an_upload_for_a_collection_that_has_gone_is_refused(client, collection):
    collection.delete()
    successor = Collection.named("mine", "classic")
    query = {"batch": uuid.uuid4().hex, "name": "a.png", "collection": collection.key}
    response = client.put("/_lcbir/upload", params=query, content=b"a")
    assert (response.status_code, len(successor)) == (410, 0)
    assert "'mine' is not there any more" in response.text


def test_a_name_never_becomes_a_path_and_a_file_has_a_limit(client, home, monkeypatch):
    url = f"/_lcbir/upload?batch={uuid.uuid4().hex}&name=../../a.zip"
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 100)
    assert client.put(url, content=bytes(101)).status_code == 400
    assert client.put(url, content=iter([bytes(60), bytes(60)])).status_code == 400  # no length
    assert client.put(url, content=bytes(100)).status_code == 204
    files = [path for path in home.rglob("*") if path.is_file()]
    assert sorted(path.stat().st_size for path in files) == [11, 100]


def test_what_a_closed_tab_had_uploaded_is_offered(
    client, state, collection, files, open_tab, monkeypatch
):
    monkeypatch.setattr(uploads, "SILENT_SECONDS", 0)
    upload(client, files[:2], collection.key)
    tab = open_tab("collections")
    assert "not yet indexed: 2 files" in tab.text
    tab.click("Index them")
    wait_for_jobs(state, collection)
    tab.run()
    assert "2 added." in tab.text
    assert "not yet indexed" not in tab.text


def test_a_cancelled_upload_can_be_finished(client, state, collection, files, open_tab):
    tab = open_tab("collections")
    # While this test holds the lock, the job cannot end before it is cancelled.
    with collection.backend.store.lock_for_indexing(no_progress):
        index_batch(client, upload(client, files, collection.key), collection)
        tab.run()
        tab.click("Cancel")
        wait_for_jobs(state, collection)
    tab.run()
    assert "Stopped." in tab.text
    tab.click("Index them")
    wait_for_jobs(state, collection)
    assert len(collection) == 3


def test_old_scratch_is_deleted_unless_it_waits_for_a_collection(client, collection, files):
    waiting = upload(client, files, collection.key)
    abandoned = upload(client, files)
    for batch in (waiting, abandoned):
        os.utime(uploads.locate_batch_folder(batch), (0, 0))
    upload(client, files[:1])
    assert [len(uploads.list_received(batch)) for batch in (waiting, abandoned)] == [3, 0]
