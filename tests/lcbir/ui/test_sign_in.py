"""The guard. Every request here goes to an app in this process."""

import pytest
from starlette.websockets import WebSocketDisconnect

from lcbir import LcbirError
from lcbir.ui.server import sign_in
from lcbir.ui.server.access import parse_readable_path
from tests.helpers import paint_folder, photos
from tests.lcbir.ui.helpers import make_client, wait_for_jobs

SCRIPT = "/_lcbir/web/grid/grid.js"
PASSWORD = "sésame ouvre-toi"


def assert_socket_is_refused(client, **headers):
    with pytest.raises(WebSocketDisconnect) as refusal:
        client.websocket_connect("ws://localhost:8501/_stcore/stream", headers=headers).__enter__()
    assert refusal.value.code == 1008


@pytest.mark.parametrize(
    "headers", [{"host": "lcbir.invalid"}, {"host": "["}, {"origin": "http://lcbir.invalid"}]
)
def test_only_loopback_hosts_and_the_apps_own_origin_are_served(client, headers):
    assert client.get(SCRIPT, headers={"origin": "http://localhost:8501"}).status_code == 200
    assert client.get(SCRIPT, headers=headers).status_code == 403
    assert client.post("/_lcbir/marks", json={}, headers=headers).status_code == 403
    assert_socket_is_refused(client, **headers)


def test_without_a_password_no_other_machine_is_served(state):
    assert make_client(state, peer="192.0.2.1").get(SCRIPT).status_code == 403


def test_a_password_guards_everything(state, paintings, monkeypatch):
    monkeypatch.setenv("LCBIR_PASSWORD", PASSWORD)
    monkeypatch.setattr(sign_in, "WRONG_GUESS_SECONDS", 0)
    image = f"/_lcbir/image?collection=paintings&id={photos(paintings)[0].id}"
    with make_client(state, peer="192.0.2.1") as client:
        for path in ("/", image, SCRIPT, "/_lcbir/download", "/media/a.jpg"):
            assert client.get(path).status_code == 401
        assert_socket_is_refused(client)
        assert "not the password" in client.post("/", data={"password": "wrong"}).text
        assert client.get(image).status_code == 401
        client.post("/", data={"password": PASSWORD})
        assert client.get(image).status_code == 200


def test_a_server_with_a_password_reads_only_the_allowed_folders(state, tmp_path, monkeypatch):
    allowed = paint_folder(tmp_path / "open", 2)
    (allowed / "way out").symlink_to(paint_folder(tmp_path / "closed", 2, first=200))
    monkeypatch.setenv("LCBIR_PASSWORD", PASSWORD)
    with pytest.raises(LcbirError, match=r"may read \(none\)"):
        parse_readable_path(str(allowed))
    monkeypatch.setenv("LCBIR_ALLOWED_FOLDERS", str(allowed))
    for path in ("open/../closed", "open/way out"):
        with pytest.raises(LcbirError, match="is outside the folders"):
            parse_readable_path(f"{tmp_path}/{path}")
    collection = state.workspace.create("mine", "classic")
    state.workspace.start_adding(collection, [parse_readable_path(str(allowed))])
    wait_for_jobs(state, collection)
    (job,) = state.jobs.list_all(collection.directory)
    assert str(job.result) == "2 added, 1 skipped."
