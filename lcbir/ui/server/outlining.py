"""Objects for the browser, which asks for one photo's at a time, the most wanted first."""

import threading
from typing import Any

from lcbir import Collection, Hit
from lcbir._core.types import Object, check_box
from lcbir._review.tiles import object_tile
from lcbir.ui.server import jobs, rankings, workspace
from lcbir.ui.server.schemas import ObjectsBody, PointBody
from segmentation.models import cancellable

MODEL = "the outlining model"
# Starting the networks takes about this long. A download is not waited for.
START_SECONDS = 4.0

# All tabs' screens share one worker, so that an open photo finds a core.
_worker, _starting = threading.Lock(), threading.Lock()


def objects(body: ObjectsBody) -> dict[str, Any]:
    """Return a photo's objects, or none yet, with a `notice` if they wait for their model."""
    collection, results = workspace.collection(body.collection), rankings.named(body.ranking)
    if results is None:
        return {"objects": [], "notice": "This ranking is out of date: re-rank to see objects."}
    if not (hits := results.hits(collection.photos([body.id]))):
        return {"objects": [], "notice": ""}
    waiting, notice = _readiness(collection)
    if waiting:
        return {"objects": None, "notice": notice}
    if body.urgent or notice:  # with a notice they are the quick pieces, which need no network
        return _found(hits[0], notice)
    with cancellable(), _worker:
        return _found(hits[0], notice)
    return {"objects": None, "notice": ""}  # a new screen was asked for


def _found(hit: Hit, notice: str) -> dict[str, Any]:
    return {"objects": list(map(object_tile, hit.objects(quick=bool(notice)))), "notice": notice}


def point(body: PointBody) -> dict[str, Any]:
    """Return the object that a click or a drag makes. Without the model, regions serve."""
    collection = workspace.collection(body.collection)
    (photo,) = collection.photos([body.id])
    quick = bool(_readiness(collection)[1])
    pointer = collection.pointer(photo, rankings.named(body.ranking), quick=quick)
    thing, box = body.thing.value() if body.thing else None, check_box(body.box)
    made: Object | None
    if thing:
        made = (
            pointer.edit_outline(thing, body.point, body.add)
            if body.point
            else pointer.move_box(thing, box)
        )
    else:
        made = pointer.segment_point(body.point, box) if body.point else pointer.segment_box(box, body.snap)
    return {"object": made and object_tile(made)}


def _readiness(collection: Collection) -> tuple[bool, str]:
    """Return whether the model is still on its way, and if it cannot be used now, why."""
    key = MODEL, collection.features
    with _starting:
        running = jobs.running(key)
        job = running[0] if running else jobs.start(key, lambda p: collection.why_quick(progress=p))
    job.ended.wait(0 if job.total else START_SECONDS)
    if job.running:
        share = f": {job.done} of {job.total} MB" * bool(job.total)
        return True, f"Outlines are the quick highlight until their model is ready{share}."
    reason = job.error or job.result
    return False, f"Outlines are the quick highlight's pieces. {reason}" if reason else ""
