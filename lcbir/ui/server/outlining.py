"""Finding and editing objects for all tabs. A tab asks for one photo's objects at a time."""

import threading
from typing import NamedTuple

from lcbir._core.types import Photo
from lcbir._review.collection import AppCollection
from lcbir._review.object_editing import ObjectEdit, ObjectInfo, apply_edit
from lcbir._review.search import ShownRanking
from lcbir._review.state import ReviewState
from lcbir._review.tiles import is_ranked
from lcbir.ui.server.jobs import JobRegistry
from lcbir.ui.server.schemas import EditReply, ObjectsReply

# Starting the networks takes about this long. A download is not waited for.
START_SECONDS = 4.0
OUT_OF_DATE = "This ranking is out of date: re-rank to see objects."


class ModelStatus(NamedTuple):
    """Whether the outlining model is still on its way, and why it cannot be used now, or ""."""

    is_loading: bool
    notice: str


class OutliningService:
    """Loads the outlining model in the background, and shares the cores among the tabs."""

    def __init__(self, jobs: JobRegistry) -> None:
        self._jobs = jobs
        self._starting_model = threading.Lock()
        # All tabs' grids outline one photo at a time, so that a photo which is open finds a core.
        self._background_turn = threading.Lock()

    def find_objects(
        self, review: ReviewState, shown: ShownRanking, photo: Photo, *, is_urgent: bool
    ) -> ObjectsReply:
        """Return a photo's objects. Unless it `is_urgent`, the review's next screen cancels it."""
        if not is_ranked(shown.ranking, photo):
            return ObjectsReply(objects=[])
        status = self._load_model(review.collection)
        if status.is_loading:
            return ObjectsReply(objects=None, notice=status.notice)
        quick = bool(status.notice)

        def find() -> ObjectsReply:
            objects = shown.finder.find_objects(photo, quick=quick)
            described = [ObjectInfo.from_object(thing) for thing in objects]
            return ObjectsReply(objects=described, notice=status.notice)

        def find_in_turn() -> ObjectsReply:
            with review.cancellation.cancellable(), self._background_turn:
                return find()
            return ObjectsReply(objects=None)  # it was cancelled

        # The quick pieces need no network, and so no turn.
        return review.collection.backend.run_maintained(
            find if is_urgent or quick else find_in_turn
        )

    def edit_object(
        self, collection: AppCollection, shown: ShownRanking | None, photo: Photo, edit: ObjectEdit
    ) -> EditReply:
        """Return the object that a click or a drag makes. Without the model, regions serve."""
        quick = bool(self._load_model(collection).notice)
        thing = apply_edit(collection, photo, shown, edit, quick=quick)
        return EditReply(object=ObjectInfo.from_object(thing) if thing else None)

    def _load_model(self, collection: AppCollection) -> ModelStatus:
        """Start loading the model, or join the job that is, and wait for it a little."""
        key = "the outlining model", collection.features
        with self._starting_model:
            running = self._jobs.list_running(key)
            job = running[0] if running else self._jobs.start(key, collection.load_outlining_model)
        is_downloading = bool(job.total)
        job.ended.wait(0 if is_downloading else START_SECONDS)
        if job.running:
            downloaded = f": {job.done} of {job.total} MB" if job.total else ""
            notice = f"Outlines follow the quick highlight until their model is ready{downloaded}."
            return ModelStatus(True, notice)
        if reason := job.error or job.result:
            return ModelStatus(False, f"Outlines follow the quick highlight. {reason}")
        return ModelStatus(False, "")
