"""The command that starts the web app."""

import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lcbir._core.errors import LcbirError
from lcbir.ui.server.access import FOLDERS_VARIABLE, PASSWORD_VARIABLE, is_loopback

# Streamlit's usual port.
FIRST_PORT = 8501
# Without --port, this many are tried in turn.
TRIED_PORTS = 100


def serve(
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default 8501, or the next free one.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs LCBIR_PASSWORD.")
    ] = "127.0.0.1",
    allow_folder: Annotated[
        list[Path] | None,
        Option(exists=True, file_okay=False, help="Confine the app to these folders; repeatable."),
    ] = None,
) -> None:
    """Start the web app."""
    if not is_loopback(host):
        _require_password(host)
    if allow_folder:
        folders = (str(folder.resolve()) for folder in allow_folder)
        os.environ[FOLDERS_VARIABLE] = os.pathsep.join(folders)
    port = _find_free_port(host, [port] if port else range(FIRST_PORT, FIRST_PORT + TRIED_PORTS))

    from lcbir.ui.server.launch import launch  # so that the other commands load no Streamlit

    launch(host, port, browser)


def _require_password(host: str) -> None:
    """Ask for a password if the environment has none, or raise if there is nobody to ask."""
    if os.environ.get(PASSWORD_VARIABLE):
        return
    if not sys.stdin.isatty():
        raise LcbirError(
            f"Listening on {host} lets other machines in: set {PASSWORD_VARIABLE} to a password, "
            "or leave --host out."
        )
    os.environ[PASSWORD_VARIABLE] = typer.prompt("Choose a password", hide_input=True, err=True)


def _find_free_port(host: str, ports: Sequence[int]) -> int:
    """Return the first of some ports that can be listened on."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
        else:
            return port
    raise LcbirError(
        f"Cannot listen on {host}, port {ports[0]} ({cause}): choose another with --port or --host."
    )
