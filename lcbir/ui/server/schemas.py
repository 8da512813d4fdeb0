"""What each route expects, and the replies that `lcbir._review` does not define.

A `collection` is a collection's key. Images are named by id alone, so no request can name a file.
"""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from pydantic import FiniteFloat, NonNegativeInt

from lcbir._review.actions import Action
from lcbir._review.large_view.classes import ClassChange, ClassObjects
from lcbir._review.large_view.object_editing import ObjectEdit, ObjectInfo, SentObject
from lcbir._review.marking import MarkStep
from lcbir._review.screen import BrowserModel, ImageId
from lcbir._review.state import GridUpdate


class ImageQuery(BrowserModel):
    """Asks for a photo as a JPEG."""

    collection: str
    id: ImageId
    size: Literal["small", "large", "full"] = "small"


class VideoQuery(BrowserModel):
    """Asks for a piece of a frame's clip, from a `start` to an `end` in seconds."""

    collection: str
    id: ImageId
    start: FiniteFloat
    end: FiniteFloat


class ScreenRequest(BrowserModel):
    """Asks a tab's `review` for an `action`, while the grid shows the `screen` with that id."""

    review: str
    screen: str
    action: Action


class ScreenReply(BrowserModel):
    """The next screen, or None if the grid should ask its page to rerun, which will bring it."""

    update: GridUpdate | None


class MarksRequest(BrowserModel):
    """Saves a tab's steps in a search. They are saved even if its `review` is gone."""

    collection: str
    search: int
    review: str = ""
    steps: list[MarkStep]


class ObjectThresholdRequest(BrowserModel):
    """Saves the lowest score of a search's objects, or None to have it learned."""

    collection: str
    search: int
    review: str = ""
    threshold: float | None


class PhotoRequest(BrowserModel):
    """Asks about a photo in a tab's `review`, as a `method` of the Compare view may see it."""

    collection: str
    id: ImageId
    review: str = ""
    method: str | None = None


class InspectRequest(PhotoRequest):
    """Asks how a photo or its clip scores in a `ranking` on the screen, if there is one."""

    ranking: str | None = None


class ObjectsRequest(PhotoRequest):
    """Asks for a photo's proposals. It is urgent if the photo is open in the large view."""

    is_urgent: bool = False


class ObjectsReply(BrowserModel):
    """A photo's `Proposals`, with None for `objects` if the tab should ask again.

    It has a `learned_threshold` if the detector found them, or else a `notice` that says why not.
    """

    objects: list[ObjectInfo] | None
    best_guess: Sequence[ObjectInfo] = ()
    learned_threshold: float | None = None
    notice: str = ""


class OutlinesRequest(ObjectsRequest):
    """Asks for the outlines of some bare boxes in a photo."""

    objects: list[SentObject]


class OutlinesReply(BrowserModel):
    """Their outlines, or None if the tab should ask again, and any `notice` about the model."""

    outlines: list[str] | None
    notice: str = ""


class SimilarRequest(PhotoRequest):
    """Asks for the objects that are like an `example`, beside those that are `shown`."""

    example: SentObject
    shown: list[SentObject]


class EditRequest(PhotoRequest):
    """Asks for the object that a click or a drag makes."""

    edit: ObjectEdit


class EditReply(BrowserModel):
    """The object that an edit made, or None if it left nothing."""

    object: ObjectInfo | None


class ClassesRequest(PhotoRequest):
    """Makes any `change`, and unless the tab `is_leaving` asks for all classes' objects."""

    change: ClassChange | None = None
    is_leaving: bool = False


class ClassesReply(BrowserModel):
    """Those objects, or None if the tab should ask again."""

    found: ClassObjects | None


class UploadQuery(BrowserModel):
    """Announces one file of a batch. Only a batch that is to be indexed has a `collection`."""

    batch: UUID
    name: str
    length: NonNegativeInt
    collection: str = ""


class IndexRequest(BrowserModel):
    """Says that all of a batch has been sent, and can be indexed."""

    batch: UUID
    collection: str


class IndexReply(BrowserModel):
    """How many of a batch's files are being indexed."""

    file_count: int


class DownloadQuery(BrowserModel):
    """Asks for the export in a batch's scratch folder."""

    batch: UUID
