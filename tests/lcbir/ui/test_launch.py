"""A real server, started by the command. Every request here goes to it, on loopback."""

import http.client
import os
import subprocess
import uuid

import psutil
import pytest

from tests.browser.server import Server
from tests.helpers import wait_until

pytestmark = pytest.mark.slow

SOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def get_status(server, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    try:
        connection.request(method, path, body, headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_server_says_where_it_is_and_opens_the_browser(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    options = {"env": os.environ | {"BROWSER": str(browser)}, "stdout": subprocess.PIPE}
    with Server("-m lcbir --port", text=True, **options) as server:
        wait_until(lambda: any(path.read_text() for path in tmp_path.glob("opened")))
    assert (tmp_path / "opened").read_text() == f"{server.url}\n"
    assert server.process.communicate()[0] == f"lcbir is at {server.url}  (Ctrl-C stops it)\n"


def test_the_guard_stands_before_streamlits_own_pages_and_socket():
    with Server() as server:
        assert server.list_addresses() == {"127.0.0.1"}
        assert get_status(server, "/", Host="localhost") == 200
        assert get_status(server, "/_stcore/stream", **SOCKET_HEADERS) == 101
        for headers in ({"Host": "lcbir.invalid"}, {"Origin": "http://lcbir.invalid"}):
            assert get_status(server, "/", **headers) == 403
            assert get_status(server, "/_stcore/stream", **SOCKET_HEADERS, **headers) == 403


def test_a_password_guards_streamlits_own_pages_and_socket(monkeypatch):
    monkeypatch.setenv("LCBIR_PASSWORD", "sesame")
    with Server() as server:
        assert get_status(server, "/") == 401
        assert get_status(server, "/_stcore/stream", **SOCKET_HEADERS) == 403


def test_an_upload_goes_to_disk_and_not_to_memory(home):
    path = f"/_lcbir/upload?batch={uuid.uuid4().hex}&name=a.zip"
    with Server() as server:
        assert get_status(server, path, "PUT", **{"Content-Length": str(2**40)}) == 400
        process = psutil.Process(server.process.pid)
        before = process.memory_info().rss
        assert get_status(server, path, "PUT", (bytes(2**20) for _ in range(200))) == 204
        assert process.memory_info().rss - before < 50 * 2**20
    assert max(file.stat().st_size for file in home.glob("scratch/*/*")) == 200 * 2**20
