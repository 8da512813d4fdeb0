"""The gate in front of every page, image, download and socket."""

import asyncio
import os
import secrets
from urllib.parse import parse_qs, urlsplit

from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lcbir.ui.server.access import PASSWORD, is_loopback

LOGIN = """<!doctype html><meta name="viewport" content="width=device-width"><title>lcbir</title>
<body style="color-scheme: light dark; background: Canvas; color: CanvasText; font: 1rem sans-serif;
 display: grid; place-content: center; height: 90vh"><h1>lcbir</h1><form method="post">
<label>Password <input name="password" type="password" autofocus></label> <button>Open</button>
</form><p>{}</p>"""


class Guard:
    """Without a password, serve this machine alone. With one, serve those who have given it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._password = os.environ.get(PASSWORD)
        self._token = secrets.token_hex(32)
        self._guessing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else await self._refusal(scope, receive)
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refusal(scope, receive, send)

    async def _refusal(self, scope: Scope, receive: Receive) -> Response | None:
        connection = HTTPConnection(scope)
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return PlainTextResponse("Other sites may not use this server.", 403)
        if not self._password:
            # The Host check stops DNS rebinding; the peer check, a server bound to more addresses.
            if _names_loopback(host) and connection.client and is_loopback(connection.client.host):
                return None
            return PlainTextResponse("Open lcbir as localhost, or start it with --host.", 403)
        cookie = f"lcbir-{scope['server'][1]}"  # cookies are not kept apart by port
        if _same(connection.cookies.get(cookie, ""), self._token):
            return None
        if scope.get("method") == "POST":
            return await self._log_in(Request(scope, receive), cookie)
        return HTMLResponse(LOGIN.format(""), 401)

    async def _log_in(self, request: Request, cookie: str) -> Response:
        length = request.headers.get("content-length", "")
        form = await request.body() if length.isdecimal() and int(length) < 4096 else b""
        given = parse_qs(form.decode(errors="replace")).get("password", [""])[0]
        async with self._guessing:  # one wrong guess a second, however many ask
            if not _same(given, self._password or ""):
                await asyncio.sleep(1)
                return HTMLResponse(LOGIN.format("That is not the password."), 401)
        response = RedirectResponse(f"?{request.url.query}", 303)
        secure = request.url.scheme == "https"
        response.set_cookie(cookie, self._token, httponly=True, samesite="lax", secure=secure)
        return response


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        return False


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


MIDDLEWARE = [Middleware(Guard)]
