"""Starting the server, and saying where it is."""

import socket
import threading
import time
import webbrowser

from streamlit.web.cli import main

from lcbir._core.paths import bundled_path

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def launch(host: str, port: int, browser: bool) -> None:
    # Flags outrank any Streamlit settings of the user's; the rest is in .streamlit/ beside app.py.
    # Streamlit's welcome advertises, and may ask an outside service for this machine's address.
    flags = [f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
    flags += ["--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    threading.Thread(target=_announce, args=[host, port, browser], daemon=True).start()
    main(["run", str(bundled_path("app.py")), *flags], prog_name="streamlit")


def _announce(host: str, port: int, browser: bool) -> None:
    here = EVERY_ADDRESS.get(host, host)
    while not _answers(here, port):
        time.sleep(0.1)
    url = f"http://{f'[{here}]' if ':' in here else here}:{port}"
    others = f", and for other machines at http://{socket.gethostname()}:{port}"
    print(f"lcbir is at {url}{others * (host != here)}  (Ctrl-C stops it)", flush=True)
    if browser:
        webbrowser.open(url)


def _answers(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True
