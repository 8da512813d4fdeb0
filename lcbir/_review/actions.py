"""Everything that a tab's grid can ask its review to do."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt

from lcbir._review.screen import ImageId, ViewName


class ShowView(BaseModel):
    """Rank by the latest marks, and show the first page of a view."""

    kind: Literal["view"] = "view"
    view: ViewName


class TurnPage(BaseModel):
    """Show another page of the present view. The first is 0."""

    kind: Literal["page"] = "page"
    page: NonNegativeInt


class MoveThreshold(BaseModel):
    """End the matches at a score, or with None where the marks suggest."""

    kind: Literal["threshold"] = "threshold"
    score: FiniteFloat | None


class Shuffle(BaseModel):
    """Put the photos of the Browse view in another order."""

    kind: Literal["shuffle"] = "shuffle"


class ClearFilter(BaseModel):
    """Show all photos again."""

    kind: Literal["clear-filter"] = "clear-filter"


class DrawAuditSample(BaseModel):
    """Draw and show a new random sample of the unmarked photos."""

    kind: Literal["audit-sample"] = "audit-sample"
    size: PositiveInt


class RemovePhoto(BaseModel):
    """Remove a photo from the collection."""

    kind: Literal["remove"] = "remove"
    id: ImageId


Action = Annotated[
    ShowView | TurnPage | MoveThreshold | Shuffle | ClearFilter | DrawAuditSample | RemovePhoto,
    Field(discriminator="kind"),
]
