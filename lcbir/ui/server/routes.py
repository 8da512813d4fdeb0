"""What the browser's scripts call directly, so that a round needs no rerun. Not a public API."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from lcbir._core.errors import GoneError, LcbirError, translate_disk_errors
from lcbir._core.types import Photo
from lcbir._review.large_view.clips import ClipInfo, convert_piece, describe_clip
from lcbir._review.large_view.inspection import Inspection, inspect_photo
from lcbir._review.marking import MarksReply, apply_steps
from lcbir._review.screen import BrowserModel
from lcbir._review.state import ReviewState
from lcbir.ui.server import schemas
from lcbir.ui.server.state import ServerState
from lcbir.ui.server.uploads import find_export
from segmentation.media import encode

Body = TypeVar("Body", bound=BrowserModel)

WEB_FOLDER = Path(__file__).parents[1] / "web"
# The longer side of each size of picture, in pixels. Browsers show none longer than "full".
PICTURE_SIDES = {"large": 1600, "full": 16_384}
JPEG_QUALITY = 88
OUT_OF_DATE = "This page is out of date: re-rank to see objects."
# An image's id is a hash of its content, so its picture never changes.
CACHE_FOR_EVER = {"Cache-Control": "private, max-age=31536000, immutable"}


def make_routes(server: ServerState) -> list[BaseRoute]:
    """Return the routes, which all work on one server's state."""
    return [
        Mount("/_lcbir/web", ScriptFiles(directory=WEB_FOLDER)),
        _make_route(server, "GET", "image", _send_image),
        _make_route(server, "GET", "video", _send_video),
        _make_json_route(server, "clip", schemas.InspectRequest, _describe_clip),
        _make_json_route(server, "screen", schemas.ScreenRequest, _change_screen),
        _make_json_route(server, "marks", schemas.MarksRequest, _save_marks),
        _make_json_route(server, "inspect", schemas.InspectRequest, _inspect_photo),
        _make_json_route(server, "objects", schemas.ObjectsRequest, _find_objects),
        _make_json_route(server, "outlines", schemas.OutlinesRequest, _outline_boxes),
        _make_json_route(server, "similar", schemas.SimilarRequest, _find_similar),
        _make_json_route(
            server, "object-threshold", schemas.ObjectThresholdRequest, _save_object_threshold
        ),
        _make_json_route(server, "edit", schemas.EditRequest, _edit_object),
        _make_json_route(server, "classes", schemas.ClassesRequest, _change_classes),
        _make_route(server, "PUT", "upload", _receive_upload),
        _make_json_route(server, "index", schemas.IndexRequest, _index_batch),
        _make_route(server, "GET", "download", _send_export),
        Route("/search", _redirect_to_search_page),
    ]


class ScriptFiles(StaticFiles):
    """Serves the scripts. The style sheets beside them reach the browser through Streamlit."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        if not path.endswith(".js"):
            return PlainTextResponse("There is no such script.", 404)
        response = await super().get_response(path, scope)
        # Or a browser would mix an earlier lcbir's modules with this one's.
        response.headers["Cache-Control"] = "no-cache"
        # Starlette asks the system, and some Windows machines call a script plain text.
        response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _make_route(
    server: ServerState,
    method: str,
    name: str,
    handle: Callable[[ServerState, Request], Awaitable[Response]],
) -> Route:
    """Return a route that answers the errors which a user can meet with a sentence."""

    async def endpoint(request: Request) -> Response:
        try:
            with translate_disk_errors():
                return await handle(server, request)
        except LcbirError as error:
            return PlainTextResponse(str(error), 410 if isinstance(error, GoneError) else 400)
        except ClientDisconnect:  # the tab was closed, and nobody reads this
            return Response(status_code=400)
        except ValidationError:
            return PlainTextResponse("The request is malformed: reload the page.", 422)

    return Route(f"/_lcbir/{name}", endpoint, methods=[method], name=name)


def _make_json_route(
    server: ServerState,
    name: str,
    body_type: type[Body],
    handle: Callable[[ServerState, Body], BrowserModel],
) -> Route:
    """Return a route that takes and gives JSON, and does its work in a thread."""

    async def handle_json(server: ServerState, request: Request) -> Response:
        body = body_type.model_validate_json(await request.body())
        reply = await run_in_threadpool(handle, server, body)
        return Response(reply.model_dump_json(by_alias=True), media_type="application/json")

    return _make_route(server, "POST", name, handle_json)


async def _send_image(server: ServerState, request: Request) -> Response:
    query = schemas.ImageQuery.model_validate(dict(request.query_params))
    return await run_in_threadpool(_make_image_response, server, query)


def _make_image_response(server: ServerState, query: schemas.ImageQuery) -> Response:
    collection = server.workspace.open(query.collection)
    photo = collection.find_photo(query.id)
    respond = partial(Response, media_type="image/jpeg")
    if query.size == "small":
        return respond(collection.read_thumbnail(photo), headers=CACHE_FOR_EVER)
    try:
        picture = photo.read_picture(PICTURE_SIDES[query.size])
    except LcbirError:  # the file may come back, so its stand-in is not cached
        return respond(collection.read_thumbnail(photo))
    return respond(encode(picture, "JPEG", quality=JPEG_QUALITY), headers=CACHE_FOR_EVER)


async def _send_video(server: ServerState, request: Request) -> Response:
    query = schemas.VideoQuery.model_validate(dict(request.query_params))

    def convert() -> bytes:
        frame = server.workspace.open(query.collection).find_photo(query.id)
        return convert_piece(frame, (query.start, query.end))

    piece = await run_in_threadpool(convert)
    return Response(piece, media_type="video/webm", headers=CACHE_FOR_EVER)


def _describe_clip(server: ServerState, body: schemas.InspectRequest) -> ClipInfo:
    collection = server.workspace.open(body.collection)
    ranking = server.find_ranking(body.review, body.ranking)
    return describe_clip(collection.backend.store, collection.find_photo(body.id), ranking)


def _change_screen(server: ServerState, body: schemas.ScreenRequest) -> schemas.ScreenReply:
    review = server.find_review(body.review)
    return schemas.ScreenReply(update=review.respond(body.action, body.screen) if review else None)


def _save_marks(server: ServerState, body: schemas.MarksRequest) -> MarksReply:
    collection = server.workspace.open(body.collection)
    search = collection.open_search_by_id(body.search)
    return apply_steps(collection, search, body.steps, server.find_review(body.review))


def _save_object_threshold(server: ServerState, body: schemas.ObjectThresholdRequest) -> MarksReply:
    collection = server.workspace.open(body.collection)
    search = collection.open_search_by_id(body.search)
    search.object_threshold = body.threshold
    return apply_steps(collection, search, [], server.find_review(body.review))


def _inspect_photo(server: ServerState, body: schemas.InspectRequest) -> Inspection:
    collection = server.workspace.open(body.collection)
    ranking = server.find_ranking(body.review, body.ranking)
    return inspect_photo(collection, collection.find_photo(body.id), ranking)


def _find_objects(server: ServerState, body: schemas.ObjectsRequest) -> schemas.ObjectsReply:
    return server.outlining.find_objects(*_find_in_review(server, body), body)


def _outline_boxes(server: ServerState, body: schemas.OutlinesRequest) -> schemas.OutlinesReply:
    return server.outlining.outline_boxes(*_find_in_review(server, body), body)


def _find_similar(server: ServerState, body: schemas.SimilarRequest) -> schemas.ObjectsReply:
    return server.outlining.find_similar(*_find_in_review(server, body), body)


def _change_classes(server: ServerState, body: schemas.ClassesRequest) -> schemas.ClassesReply:
    return server.outlining.change_classes(*_find_in_review(server, body), body)


def _edit_object(server: ServerState, body: schemas.EditRequest) -> schemas.EditReply:
    collection = server.workspace.open(body.collection)
    review = server.find_review(body.review)
    return server.outlining.edit_object(collection, review, collection.find_photo(body.id), body)


def _find_in_review(server: ServerState, body: schemas.PhotoRequest) -> tuple[ReviewState, Photo]:
    photo = server.workspace.open(body.collection).find_photo(body.id)
    review = server.find_review(body.review)
    if review is None:
        raise LcbirError(OUT_OF_DATE)
    return review, photo


async def _receive_upload(server: ServerState, request: Request) -> Response:
    length = request.headers.get("content-length", 0)
    query = schemas.UploadQuery.model_validate({**request.query_params, "length": length})
    key = query.collection
    if key:  # this raises if the collection has gone, and follows a rename
        key = (await run_in_threadpool(server.workspace.open, key)).key
    await server.uploads.receive(query.batch.hex, key, query.name, query.length, request.stream())
    return Response(status_code=204)


def _index_batch(server: ServerState, body: schemas.IndexRequest) -> schemas.IndexReply:
    collection = server.workspace.open(body.collection)
    files = server.uploads.finish_batch(body.batch.hex, collection.key)
    if files:
        server.workspace.start_adding(collection, files)
    return schemas.IndexReply(file_count=len(files))


async def _send_export(server: ServerState, request: Request) -> Response:
    query = schemas.DownloadQuery.model_validate(dict(request.query_params))
    path = find_export(query.batch.hex)
    if path is None:
        raise LcbirError("That export is no longer kept: export again.")
    return FileResponse(path, filename=path.name)


async def _redirect_to_search_page(request: Request) -> Response:
    """Send /search to the root, which is the only place where Streamlit serves its first page."""
    return RedirectResponse(f"./?{request.url.query}")
