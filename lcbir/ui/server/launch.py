"""Starting the server, and saying where it is."""

import socket
import threading
import time
import webbrowser

from streamlit.web.cli import main as run_streamlit

from lcbir._core.paths import find_bundled_path

# A server that listens on every address is reached from this machine at these.
LOCAL_ADDRESSES = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# How often to ask whether the server has started.
POLL_SECONDS = 0.1


def launch(host: str, port: int, open_browser: bool) -> None:
    """Run the web app until the process is stopped."""
    # Flags outrank any Streamlit settings of the user's; the rest is in .streamlit/ beside app.py.
    flags = [
        f"--server.address={host}",
        f"--server.port={port}",
        "--server.headless=true",
        "--browser.gatherUsageStats=false",
        # Streamlit's welcome advertises, and may ask another service for this machine's address.
        "--logger.hideWelcomeMessage=true",
    ]
    threading.Thread(target=_announce, args=[host, port, open_browser], daemon=True).start()
    run_streamlit(["run", str(find_bundled_path("app.py")), *flags], prog_name="streamlit")


def _announce(host: str, port: int, open_browser: bool) -> None:
    """Wait for the server to listen, and then print its address."""
    address = LOCAL_ADDRESSES.get(host, host)
    while not _is_listening(address, port):
        time.sleep(POLL_SECONDS)
    url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    message = f"lcbir is at {url}"
    if host in LOCAL_ADDRESSES:
        message += f", and for other machines at http://{socket.gethostname()}:{port}"
    print(f"{message}  (Ctrl-C stops it)", flush=True)
    if open_browser:
        webbrowser.open(url)


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True
