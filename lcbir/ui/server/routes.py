"""What the browser's scripts call directly, so that a mark needs no rerun. Not a public API."""

import shutil
import uuid
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Any

from pydantic import ValidationError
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

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._export import FORMATS
from lcbir._util.paths import safe_name
from lcbir._values import Filter, Mark
from lcbir.ui.server import uploads, workspace
from lcbir.ui.server.requests import ExportQuery, ImageQuery, MarksBody, UploadQuery
from lcbir.ui.tiles import tile
from segmentation.media import UnreadableImageError, decode, encode

Endpoint = Callable[[Request], Awaitable[Response]]

LARGE_SIDE = 1600
FOR_EVER = {"Cache-Control": "private, max-age=31536000, immutable"}  # an id is a content hash
SCRIPTS = {path.name: path for path in (Path(__file__).parents[1] / "web").glob("*.js")}


def answering(endpoint: Endpoint) -> Endpoint:
    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        try:
            with disk_errors():
                return await endpoint(request)
        except LcbirError as error:
            return PlainTextResponse(str(error), 400)
        except ValidationError:
            return PlainTextResponse("The request is malformed: reload the page.", 400)

    return answer


async def script(request: Request) -> Response:
    if (path := SCRIPTS.get(request.path_params["name"])) is None:
        return PlainTextResponse("There is no such script.", 404)
    # Or a browser would mix an earlier lcbir's modules with this one's.
    return FileResponse(path, headers={"Cache-Control": "no-cache"}, media_type="text/javascript")


@answering
async def image(request: Request) -> Response:
    return await run_in_threadpool(_image, ImageQuery.model_validate(dict(request.query_params)))


def _image(query: ImageQuery) -> Response:
    collection = workspace.collection(query.collection)
    (photo,) = collection.photos([query.id])
    if not query.large:
        return Response(collection.thumbnail(photo), headers=FOR_EVER, media_type="image/jpeg")
    try:
        picture = decode(photo.original(), LARGE_SIDE)
    except (LcbirError, UnreadableImageError):
        return Response(collection.thumbnail(photo), media_type="image/jpeg")
    data = encode(picture.image, "JPEG", quality=88)
    return Response(data, headers=FOR_EVER, media_type="image/jpeg")


@answering
async def marks(request: Request) -> Response:
    body = MarksBody.model_validate_json(await request.body())
    return JSONResponse(await run_in_threadpool(_marks, body))


def _marks(body: MarksBody) -> dict[str, Any]:
    """Apply the steps, and return the marks, the newest first, the words, and any refusal."""
    collection = workspace.collection(body.collection)
    search, refused = collection.search(body.search, create=False), ""
    for step in body.steps:
        if step == "undo":
            search.undo()
            continue
        try:
            collection.photos(step)
        except LcbirError:  # trying again would not help, and would hold up later marks
            refused = "A photo has been removed from the collection, so that mark was not saved."
            continue
        search.update(
            (image, Mark.checked(mark.relevant, mark.boxes) if mark else None)
            for image, mark in step.items()
        )
    now = {mark.image: mark for mark in reversed(search.marks())}
    tiles = [tile(photo) | vars(now[photo.id]) for photo in collection.photos(now)]
    return {"marks": tiles, "refused": refused, "words": search.words}


@answering
async def upload(request: Request) -> Response:
    length = {"length": request.headers.get("content-length", 0)}
    query = UploadQuery.model_validate(dict(request.query_params) | length)
    await uploads.receive(query.batch.hex, query.name, query.length, request.stream())
    return Response(status_code=204)


@answering
async def export(request: Request) -> Response:
    return await run_in_threadpool(_export, ExportQuery.model_validate(dict(request.query_params)))


def _export(query: ExportQuery) -> Response:
    search = workspace.collection(query.collection).search(query.search, create=False)
    check_choice("format", query.format, FORMATS)
    scratch = uploads.fresh_folder(uuid.uuid4().hex)
    out = scratch / safe_name(search.name + FORMATS[query.format].ending)
    where = Filter(query.folder, query.name)
    search.export(out, query.format, which=query.which, top=query.top, where=where)
    return FileResponse(out, filename=out.name, background=BackgroundTask(shutil.rmtree, scratch))


async def search_page(request: Request) -> Response:
    """Streamlit serves its first page at the root only."""
    return RedirectResponse(f"./?{request.url.query}")


ROUTES = [
    Route("/_lcbir/web/{name}", script),
    Route("/_lcbir/image", image),
    Route("/_lcbir/marks", marks, methods=["POST"]),
    Route("/_lcbir/upload", upload, methods=["PUT"]),
    Route("/_lcbir/export", export),
    Route("/search", search_page),
]
