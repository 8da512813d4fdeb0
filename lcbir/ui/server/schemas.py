"""What each route expects. Images are named by id alone, so that no request can name a file."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, StringConstraints

from lcbir._core.types import (
    IMAGE_ID,
    OUTLINE,
    Box,
    Mark,
    Object,
    ObjectSource,
    check_box,
    make_mark,
)

ImageId = Annotated[str, StringConstraints(pattern=IMAGE_ID)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class ImageQuery(BaseModel):
    collection: str
    id: ImageId
    size: Literal["small", "large", "full"] = "small"


class PhotoBody(BaseModel):
    """A photo as it stands in the `ranking` on someone's screen, if there is one."""

    collection: str
    id: ImageId
    ranking: str | None = None


class ObjectsBody(PhotoBody):
    urgent: bool = False


class View(BaseModel):
    kind: Literal["view"]
    value: Literal["browse", "results", "marked", "compare", "check"]


class Page(BaseModel):
    kind: Literal["page"]
    value: NonNegativeInt


class Cut(BaseModel):
    kind: Literal["cut"]
    value: FiniteFloat | None


class ScreenBody(BaseModel):
    """What a tab's `review` should do next, as asked on a `screen` of a `search`."""

    review: str
    search: tuple[str, int]
    screen: str
    asked: View | Page | Cut


class SentObject(BaseModel):
    box: Box
    outline: Annotated[str, StringConstraints(pattern=OUTLINE)] = ""
    source: ObjectSource = "drawn"
    quick: bool = False

    def value(self) -> Object:
        return Object(check_box(self.box), self.outline, self.source, self.quick)


class PointBody(PhotoBody):
    """A `point` in the view `box`, or a `box` alone, makes an object or changes a `thing`."""

    box: Box = (0, 0, 1, 1)
    snap: bool = False
    point: tuple[Fraction, Fraction] | None = None
    thing: SentObject | None = None
    add: bool = True


class SentMark(BaseModel):
    """`seen` are the boxes that the mark had when its tab changed it.

    A `sweeping` mark goes to many photos at once, and is meant only for those that have none.
    """

    relevant: bool
    objects: list[SentObject]
    seen: list[Box] = []
    sweeping: bool = False

    def over(self, saved: Mark | None) -> Mark:
        """Return the mark, with what another tab has meanwhile added or removed."""
        theirs = saved.objects if saved else ()
        removed = set(self.seen) - {one.box for one in theirs}
        ours = [one.value() for one in self.objects if one.box not in removed]
        known = {*self.seen, *(one.box for one in ours)}
        return make_mark(self.relevant, [*(one for one in theirs if one.box not in known), *ours])


class MarksBody(BaseModel):
    """A step is an undo, or gives some images each a mark or none."""

    collection: str
    search: int
    steps: list[Literal["undo"] | dict[ImageId, SentMark | None]]


class UploadQuery(BaseModel):
    batch: UUID
    name: str
    length: NonNegativeInt
    collection: str = ""


class BatchBody(BaseModel):
    batch: UUID
    collection: str


class DownloadQuery(BaseModel):
    batch: UUID
