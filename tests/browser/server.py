"""A real server on loopback, and a browser to look at it."""

import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress

import psutil
from playwright.sync_api import sync_playwright

from tests.helpers import free_port

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
LCBIR = "-m lcbir serve --no-browser --port"


class Server:
    """A Python `command` that takes a free port, and then `more` arguments.

    It runs within a `with` block, and a second block restarts it on the same port.
    """

    def __init__(self, command=LCBIR, *more, **options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [sys.executable, *command.split(), str(self.port), *map(str, more)]
        self._options = options

    def __enter__(self):
        self.process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, **self._options)
        for _ in range(600):
            assert self.process.poll() is None, "The server stopped."
            with suppress(OSError):
                try:
                    urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=5).close()
                except urllib.error.HTTPError as refusal:
                    if refusal.code != 401:
                        raise
                return self
            time.sleep(0.1)
        self.process.kill()
        raise TimeoutError("The server did not start.")

    def list_addresses(self):
        sockets = psutil.Process(self.process.pid).net_connections()
        return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
