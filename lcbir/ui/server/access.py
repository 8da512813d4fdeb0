"""Who may use the web app, and which folders it may read. Both are set in the environment."""

import ipaddress
import os
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.paths import is_allowed, parse_path

PASSWORD_VARIABLE = "LCBIR_PASSWORD"
FOLDERS_VARIABLE = "LCBIR_ALLOWED_FOLDERS"


def is_loopback(host: str | None) -> bool:
    """Tell whether a name or an address can only mean this machine.

    >>> [is_loopback(host) for host in ("localhost", "::1", "127.0.0.1.example.com", "0.0.0.0")]
    [True, True, False, False]
    """
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def list_allowed_folders() -> list[Path] | None:
    """Return the only folders that the app may read, or None if it may read any.

    A server with a password may have other users, so it reads no folder that is not listed.
    """
    listed = os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep)
    folders = [Path(path).resolve() for path in listed if path]
    return folders if folders or os.environ.get(PASSWORD_VARIABLE) else None


def parse_readable_path(text: str) -> Path:
    """Return a path that was typed on a page, or raise unless it exists and may be read."""
    path = parse_path(text)
    allowed = list_allowed_folders()
    if not is_allowed(path, allowed):
        folders = ", ".join(map(str, allowed or ())) or "none"
        raise LcbirError(
            f"{text} is outside the folders that this server may read ({folders}): upload the "
            "files, or start lcbir with --allow-folder."
        )
    if not path.exists():
        raise LcbirError(f"There is no file or folder {text}: check the path.")
    return path
