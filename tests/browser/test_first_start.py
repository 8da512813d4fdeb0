import os
import subprocess

import pytest

from tests.browser.server import Server
from tests.helpers import wait_until


@pytest.mark.slow
def test_the_server_says_where_it_is_and_opens_the_browser(tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    options = {"env": os.environ | {"BROWSER": str(browser)}, "stdout": subprocess.PIPE}
    with Server("-m lcbir --port", text=True, **options) as server:
        wait_until(lambda: any(path.read_text() for path in tmp_path.glob("opened")))
    assert (tmp_path / "opened").read_text() == f"{server.url}\n"
    assert server.process.communicate()[0] == f"lcbir is at {server.url}  (Ctrl-C stops it)\n"
