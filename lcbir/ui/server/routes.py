"""What the board's script calls directly, so that a mark needs no rerun. Not a public API."""

import shutil
import uuid
from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any

from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from lcbir._errors import LcbirError, disk_errors
from lcbir._indexing.records import encode
from lcbir._retrieval.overview import original
from lcbir._storage.images import Store
from lcbir._storage.searches import check_mark
from lcbir._util.paths import safe_name
from lcbir.ui.server import uploads, workspace
from lcbir.ui.tiles import tile
from segmentation import UnreadableImageError, decode

Endpoint = Callable[[Request], Awaitable[Response]]

LARGE_SIDE = 1600
FOR_EVER = {"Cache-Control": "private, max-age=31536000, immutable"}  # an id is a content hash


def answering(endpoint: Endpoint) -> Endpoint:
    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        try:
            with disk_errors():
                return await endpoint(request)
        except LcbirError as error:
            return PlainTextResponse(str(error), 400)
        except (KeyError, TypeError, ValueError):
            return PlainTextResponse("The request is malformed: reload the page.", 400)

    return answer


@answering
async def image(request: Request) -> Response:
    query = request.query_params
    return await run_in_threadpool(_image, query["collection"], query["id"], "large" in query)


def _image(collection: str, image_id: str, large: bool) -> Response:
    store = workspace.collection(collection)._store
    number = _number(store, image_id)
    if not large:
        return Response(store.thumbnail(number), headers=FOR_EVER, media_type="image/jpeg")
    try:
        picture = decode(original(store.photos([number])[0]), LARGE_SIDE)
    except (LcbirError, UnreadableImageError):
        return Response(store.thumbnail(number), media_type="image/jpeg")
    data = encode(picture.image, "JPEG", quality=88)
    return Response(data, headers=FOR_EVER, media_type="image/jpeg")


@answering
async def marks(request: Request) -> Response:
    return JSONResponse(await run_in_threadpool(_marks, **await request.json()))


def _marks(collection: str, search: str, steps: list[Any]) -> list[dict[str, Any]]:
    """Apply steps, each "undo" or a map of ids to marks, and return all marks, the newest first."""
    opened = workspace.collection(collection)
    store, saved = opened._store, opened.search(search, create=False)._marks
    for step in steps:
        if step == "undo":
            saved.undo()
        else:
            saved.change(
                {
                    _number(store, image_id): mark and check_mark(mark["relevant"], mark["box"])
                    for image_id, mark in dict(step).items()
                }
            )
    now = saved.all()
    return [tile(photo) | vars(now[photo.number]) for photo in store.photos(list(now)[::-1])]


def _number(store: Store, image_id: str) -> int:
    if (number := store.number_of(image_id)) is None:
        raise LcbirError("That image is not in this collection: reload the page.")
    return number


@answering
async def upload(request: Request) -> Response:
    query, length = request.query_params, int(request.headers.get("content-length", 0))
    await uploads.receive(query["batch"], query["name"], length, request.stream())
    return Response(status_code=204)


@answering
async def export(request: Request) -> Response:
    return await run_in_threadpool(_export, request.query_params)


def _export(query: Mapping[str, str]) -> Response:
    from lcbir._export.entries import select
    from lcbir._export.write import EXTENSIONS, write

    search = workspace.collection(query["collection"]).search(query["search"], create=False)
    wanted = query["folder"], query["name"]
    among = search._store.filter(*wanted) if any(wanted) else None
    entries = select(search, query["which"], int(query["top"]), among)
    kind, scratch = query["format"], uploads.fresh_folder(uuid.uuid4().hex)
    told = "" if kind in ("csv", "json") else f" {kind}"
    name = safe_name(f"{search.name}{told}{EXTENSIONS[kind]}")
    write(entries, search.name, scratch / name, kind)
    return FileResponse(
        scratch / name, filename=name, background=BackgroundTask(shutil.rmtree, scratch)
    )


async def search_page(request: Request) -> Response:
    """Streamlit serves its first page at the root only."""
    return RedirectResponse(f"./?{request.url.query}")


ROUTES = [
    Route("/_lcbir/image", image),
    Route("/_lcbir/marks", marks, methods=["POST"]),
    Route("/_lcbir/upload", upload, methods=["PUT"]),
    Route("/_lcbir/export", export),
    Route("/search", search_page),
]
