"""Finding, outlining and editing objects for all tabs. A tab asks about one photo at a time."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from lcbir._core.errors import LcbirError
from lcbir._core.types import Object, Photo
from lcbir._objects.finder import ObjectFinder
from lcbir._objects.networks import load_detection, load_outlining
from lcbir._objects.outlines import outline_object
from lcbir._review.collection import AppCollection
from lcbir._review.large_view.classes import change_class_objects, find_class_objects
from lcbir._review.large_view.object_editing import ObjectInfo, apply_edit
from lcbir._review.state import ReviewState
from lcbir._review.tiles import is_ranked
from lcbir.ui.server import schemas
from lcbir.ui.server.jobs import JobRegistry

Result = TypeVar("Result")

# Starting a network takes about this long. A download is not waited for.
START_SECONDS = 4.0


class Model(NamedTuple):
    """What loads a model, and the start of the sentence that says what stands in for it."""

    load: Callable[..., str | None]
    stand_in: str


DETECTION = Model(load_detection, "Objects are the pieces of the quick highlight")
OUTLINING = Model(load_outlining, "Outlines follow the photo's regions")


class ModelStatus(NamedTuple):
    """Whether a model is still on its way, and why it cannot be used now, or ""."""

    is_loading: bool
    notice: str


class OutliningService:
    """Loads the models in the background, and shares the cores among the tabs."""

    def __init__(self, jobs: JobRegistry) -> None:
        self._jobs = jobs
        self._starting_model = threading.Lock()
        # All tabs' grids work on one photo at a time, so that a photo which is open finds a core.
        self._background_turn = threading.Lock()

    def find_objects(
        self, review: ReviewState, photo: Photo, request: schemas.ObjectsRequest
    ) -> schemas.ObjectsReply:
        """Return a photo's proposals, as boxes."""
        status = self._load_model(review.collection, DETECTION)
        if status.is_loading:
            return schemas.ObjectsReply(objects=None, notice=status.notice)
        quick = bool(status.notice)

        def find() -> schemas.ObjectsReply:
            finder = _get_finder(review, photo, request.method)
            if finder is None:
                return schemas.ObjectsReply(objects=[], notice=status.notice)
            proposals = finder.propose(photo, quick=quick)
            return schemas.ObjectsReply(
                objects=[ObjectInfo.from_object(thing) for thing in proposals.objects],
                best_guess=[ObjectInfo.from_object(thing) for thing in proposals.best_guess],
                learned_threshold=None if quick else finder.get_learned_threshold(),
                notice=status.notice,
            )

        # The quick pieces need no network, and so no turn.
        reply = self._run(review, find, is_urgent=request.is_urgent or quick)
        return reply or schemas.ObjectsReply(objects=None)

    def outline_boxes(
        self, review: ReviewState, photo: Photo, request: schemas.OutlinesRequest
    ) -> schemas.OutlinesReply:
        """Return the outlines of some proposed or confirmed boxes in a photo."""
        status = self._load_model(review.collection, OUTLINING)
        if status.is_loading:
            return schemas.OutlinesReply(outlines=None)
        backend = review.collection.backend
        outline = partial(
            outline_object, backend.store, backend.inference, photo, quick=bool(status.notice)
        )
        objects = [sent.to_object() for sent in request.objects]
        outlines = self._run(
            review, lambda: list(map(outline, objects)), is_urgent=request.is_urgent
        )
        return schemas.OutlinesReply(outlines=outlines, notice=status.notice)

    def find_similar(
        self, review: ReviewState, photo: Photo, request: schemas.SimilarRequest
    ) -> schemas.ObjectsReply:
        """Return the objects in a photo that are like one of them, other than those on show."""
        if notice := self._load_model(review.collection, DETECTION).notice:
            raise LcbirError(f"That needs the detector. {notice}")

        def find() -> list[Object]:
            finder = _get_finder(review, photo, request.method)
            if finder is None:
                raise LcbirError("This photo is not in the search yet: re-rank, and try again.")
            shown = [sent.to_object() for sent in request.shown]
            return finder.find_similar(photo, request.example.to_object(), shown)

        similar = review.collection.backend.run_maintained(find)
        return schemas.ObjectsReply(objects=[ObjectInfo.from_object(thing) for thing in similar])

    def change_classes(
        self, review: ReviewState, photo: Photo, request: schemas.ClassesRequest
    ) -> schemas.ClassesReply:
        """Make any change to a photo's objects of all classes, and return them."""
        searches = review.list_classes()
        if request.change:
            change_class_objects(searches, review.search, photo, request.change)
        status = self._load_model(review.collection, DETECTION)
        if request.is_leaving or status.is_loading:
            return schemas.ClassesReply(found=None)
        find = partial(
            find_class_objects, searches, review.get_finder, photo, quick=bool(status.notice)
        )
        return schemas.ClassesReply(found=review.collection.backend.run_maintained(find))

    def edit_object(
        self,
        collection: AppCollection,
        review: ReviewState | None,
        photo: Photo,
        request: schemas.EditRequest,
    ) -> schemas.EditReply:
        """Return the object that a click or a drag makes. Without the model, regions serve."""
        edit = request.edit
        quick = bool(self._load_model(collection, OUTLINING).notice)
        finder = None
        is_new_click = edit.point and not edit.target
        if review and is_new_click and not self._load_model(collection, DETECTION).notice:
            finder = _get_finder(review, photo, request.method)
        thing = apply_edit(collection, photo, finder, edit, quick=quick)
        return schemas.EditReply(object=ObjectInfo.from_object(thing) if thing else None)

    def _run(
        self, review: ReviewState, work: Callable[[], Result], *, is_urgent: bool
    ) -> Result | None:
        """Do some work. Unless it is urgent, it waits its turn, and a new screen cancels it."""

        def work_in_turn() -> Result | None:
            with review.cancellation.cancellable(), self._background_turn:
                return work()
            return None  # it was cancelled

        return review.collection.backend.run_maintained(work if is_urgent else work_in_turn)

    def _load_model(self, collection: AppCollection, model: Model) -> ModelStatus:
        """Start loading a model, or join the job that is, and wait for it a little."""
        key = model, collection.features
        load = partial(model.load, collection.backend.store, collection.backend.inference)
        with self._starting_model:
            running = self._jobs.list_running(key)
            job = running[0] if running else self._jobs.start(key, load)
        is_downloading = bool(job.total)
        job.ended.wait(0 if is_downloading else START_SECONDS)
        if job.running:
            downloaded = f": {job.done} of {job.total} MB" if job.total else ""
            return ModelStatus(True, f"{model.stand_in} until their model is ready{downloaded}.")
        if reason := job.error or job.result:
            return ModelStatus(False, f"{model.stand_in}. {reason}")
        return ModelStatus(False, "")


def _get_finder(review: ReviewState, photo: Photo, method: str | None) -> ObjectFinder | None:
    finder = review.finders.get(method)
    return finder if finder and is_ranked(finder.ranking, photo) else None
