"""The guard in front of every page, image, download and socket."""

import asyncio
import os
import secrets
from urllib.parse import parse_qs, urlsplit

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Receive, Scope, Send

from lcbir.ui.server.access import PASSWORD_VARIABLE, is_loopback

SIGN_IN_PAGE = """\
<!doctype html><meta name="viewport" content="width=device-width"><title>lcbir</title>
<body style="color-scheme: light dark; background: Canvas; color: CanvasText; font: 1rem sans-serif;
 display: grid; place-content: center; height: 90vh"><h1>lcbir</h1><form method="post">
<label>Password <input name="password" type="password" autofocus></label> <button>Open</button>
</form><p>{message}</p>"""
# The body of a request from someone who has not signed in is read only if it is shorter than this.
MAX_FORM_BYTES = 4096
# A wrong password holds up all guesses for this long, however many ask at once.
WRONG_GUESS_SECONDS = 1


class Guard:
    """Middleware that serves this machine alone, or with a password those who have given it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._password = os.environ.get(PASSWORD_VARIABLE, "")
        self._token = secrets.token_hex(32)
        self._guessing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = None if scope["type"] == "lifespan" else await self._intercept(scope, receive)
        if response is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})
        else:
            await response(scope, receive, send)

    async def _intercept(self, scope: Scope, receive: Receive) -> Response | None:
        """Return the guard's own answer to a request, or None if the app may have it."""
        connection = HTTPConnection(scope)
        if _is_cross_origin(connection):
            return PlainTextResponse("Other sites may not use this server.", 403)
        if not self._password:
            if _is_local(connection):
                return None
            return PlainTextResponse("Open lcbir as localhost, or start it with --host.", 403)
        cookie_name = f"lcbir-{scope['server'][1]}"  # browsers do not keep cookies apart by port
        if _is_same_secret(connection.cookies.get(cookie_name, ""), self._token):
            return None
        if scope.get("method") == "POST":
            return await self._sign_in(Request(scope, receive), cookie_name)
        return HTMLResponse(SIGN_IN_PAGE.format(message=""), 401)

    async def _sign_in(self, request: Request, cookie_name: str) -> Response:
        length = request.headers.get("content-length", "")
        is_small = length.isdecimal() and int(length) < MAX_FORM_BYTES
        form = await request.body() if is_small else b""
        guess = parse_qs(form.decode(errors="replace")).get("password", [""])[0]
        async with self._guessing:
            if not _is_same_secret(guess, self._password):
                await asyncio.sleep(WRONG_GUESS_SECONDS)
                return HTMLResponse(SIGN_IN_PAGE.format(message="That is not the password."), 401)
        response = RedirectResponse(f"?{request.url.query}", 303)
        is_https = request.url.scheme == "https"
        response.set_cookie(
            cookie_name, self._token, httponly=True, samesite="lax", secure=is_https
        )
        return response


def _is_cross_origin(connection: HTTPConnection) -> bool:
    origin = connection.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != connection.headers.get("host", "")


def _is_local(connection: HTTPConnection) -> bool:
    """Tell whether a request comes from this machine, and names this machine as its host.

    The host stops DNS rebinding. The peer matters if the server listens on more than loopback.
    """
    try:
        host = urlsplit(f"//{connection.headers.get('host', '')}").hostname
    except ValueError:
        return False
    peer = connection.client.host if connection.client else None
    return is_loopback(host) and is_loopback(peer)


def _is_same_secret(given: str, expected: str) -> bool:
    """Compare two secrets in a time that tells nothing of where they differ."""
    return secrets.compare_digest(given.encode(), expected.encode())
