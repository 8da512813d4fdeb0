"""Who may use the web app, and which folders it may read. Both are set in the environment."""

import ipaddress
import os
from pathlib import Path

PASSWORD = "LCBIR_PASSWORD"
FOLDERS = "LCBIR_ALLOWED_FOLDERS"


def is_loopback(host: str | None) -> bool:
    """Tell whether a name or an address can only mean this machine.

    >>> [is_loopback(host) for host in ("localhost", "::1", "127.0.0.1.example.com", "0.0.0.0")]
    [True, True, False, False]
    """
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def allowed_folders() -> list[Path] | None:
    """Return the only folders that the app may read, or None if it may read any."""
    listed = [
        Path(path).resolve() for path in os.environ.get(FOLDERS, "").split(os.pathsep) if path
    ]
    return listed if listed or os.environ.get(PASSWORD) else None
