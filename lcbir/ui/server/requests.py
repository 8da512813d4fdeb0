"""What each route expects. Images are named by id alone, so that no request can name a file."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, NonNegativeInt, StringConstraints

ImageId = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class ImageQuery(BaseModel):
    collection: str
    id: ImageId
    large: bool = False


class SentMark(BaseModel):
    relevant: bool
    boxes: list[list[float]]


class MarksBody(BaseModel):
    """A step is an undo, or gives some images each a mark or none."""

    collection: str
    search: str
    steps: list[Literal["undo"] | dict[ImageId, SentMark | None]]


class UploadQuery(BaseModel):
    batch: UUID
    name: str
    length: NonNegativeInt


class ExportQuery(BaseModel):
    collection: str
    search: str
    format: str
    which: str
    top: NonNegativeInt
    folder: str
    name: str
