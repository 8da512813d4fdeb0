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
from lcbir.ui.server.access import FOLDERS, PASSWORD, is_loopback

FIRST_PORT = 8501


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
    if not is_loopback(host) and not os.environ.get(PASSWORD):
        if not sys.stdin.isatty():
            raise LcbirError(
                f"Listening on {host} lets other machines in: set {PASSWORD} to a password, or "
                "leave --host out."
            )
        os.environ[PASSWORD] = typer.prompt("Choose a password", hide_input=True, err=True)
    if allow_folder:
        os.environ[FOLDERS] = os.pathsep.join(str(folder.resolve()) for folder in allow_folder)
    port = _free_port(host, [port] if port else range(FIRST_PORT, FIRST_PORT + 100))

    from lcbir.ui.server.launch import launch

    launch(host, port, browser)


def _free_port(host: str, ports: Sequence[int]) -> int:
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
