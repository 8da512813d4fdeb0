"""What the browser's scripts call directly, so that a round needs no rerun. Not a public API."""

from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from lcbir._core.errors import GoneError, LcbirError, disk_errors
from lcbir._review.tiles import inspection
from lcbir.ui.server import marking, outlining, rankings, screens, uploads, workspace
from lcbir.ui.server.schemas import (
    BatchBody,
    DownloadQuery,
    ImageQuery,
    MarksBody,
    ObjectsBody,
    PhotoBody,
    PointBody,
    ScreenBody,
    UploadQuery,
)
from segmentation.media import encode

Endpoint = Callable[[Request], Awaitable[Response]]
Body = TypeVar("Body", bound=BaseModel)

# Browsers show no picture longer than the second.
SIDES = {"large": 1600, "full": 16_384}
FOR_EVER = {"Cache-Control": "private, max-age=31536000, immutable"}  # an id is a content hash
SCRIPTS = {path.name: path for path in (Path(__file__).parents[1] / "web").glob("*.js")}


def answering(endpoint: Endpoint) -> Endpoint:
    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        try:
            with disk_errors():
                return await endpoint(request)
        except LcbirError as error:
            return PlainTextResponse(str(error), 410 if isinstance(error, GoneError) else 400)
        except ClientDisconnect:  # the tab was closed, and nobody reads this
            return Response(status_code=400)
        except ValidationError:
            return PlainTextResponse("The request is malformed: reload the page.", 422)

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
    if query.size == "small":
        return Response(collection.thumbnail(photo), headers=FOR_EVER, media_type="image/jpeg")
    try:
        picture = photo.read_picture(SIDES[query.size])
    except LcbirError:
        return Response(collection.thumbnail(photo), media_type="image/jpeg")
    data = encode(picture, "JPEG", quality=88)
    return Response(data, headers=FOR_EVER, media_type="image/jpeg")


def posted(name: str, kind: type[Body], work: Callable[[Body], dict[str, Any]]) -> Route:
    """Return a route that takes and gives JSON."""

    @answering
    async def answer(request: Request) -> Response:
        body = kind.model_validate_json(await request.body())
        return JSONResponse(await run_in_threadpool(work, body))

    return Route(f"/_lcbir/{name}", answer, methods=["POST"])


def _inspect(body: PhotoBody) -> dict[str, Any]:
    collection = workspace.collection(body.collection)
    return inspection(collection, rankings.named(body.ranking), *collection.photos([body.id]))


@answering
async def upload(request: Request) -> Response:
    length = {"length": request.headers.get("content-length", 0)}
    query = UploadQuery.model_validate(dict(request.query_params) | length)
    if query.collection:
        await run_in_threadpool(workspace.collection, query.collection)
    await uploads.receive(
        query.batch.hex, query.collection, query.name, query.length, request.stream()
    )
    return Response(status_code=204)


def _index(body: BatchBody) -> dict[str, Any]:
    uploads.finished(body.batch.hex)
    waiting = set(uploads.waiting(body.collection))
    if files := [one for one in uploads.received(body.batch.hex) if one in waiting]:
        workspace.add(workspace.collection(body.collection), files)
    return {}


@answering
async def download(request: Request) -> Response:
    """Send the export that is in a scratch folder."""
    query = DownloadQuery.model_validate(dict(request.query_params))
    for path in (uploads.folder(query.batch.hex) / "export").glob("*"):
        return FileResponse(path, filename=path.name)
    raise LcbirError("That export is no longer kept: export again.")


async def search_page(request: Request) -> Response:
    """Streamlit serves its first page at the root only."""
    return RedirectResponse(f"./?{request.url.query}")


ROUTES = [
    Route("/_lcbir/web/{name}", script),
    Route("/_lcbir/image", image),
    posted("marks", MarksBody, marking.apply),
    posted("screen", ScreenBody, screens.screen),
    posted("inspect", PhotoBody, _inspect),
    posted("objects", ObjectsBody, outlining.objects),
    posted("point", PointBody, outlining.point),
    Route("/_lcbir/upload", upload, methods=["PUT"]),
    posted("index", BatchBody, _index),
    Route("/_lcbir/download", download),
    Route("/search", search_page),
]
