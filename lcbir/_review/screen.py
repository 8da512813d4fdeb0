"""What a tab's grid is sent to draw. An outline is an SVG path in a 1000 x 1000 frame."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

from lcbir._core.types import IMAGE_ID, Box, Photo

# The number of tiles on a page.
PAGE_SIZE = 36

# Requests name images by id alone, so that none can name a file.
ImageId = Annotated[str, StringConstraints(pattern=IMAGE_ID)]
ViewName = Literal["browse", "results", "marked", "compare", "audit", "list"]


class BrowserModel(BaseModel):
    """A value that travels to or from the browser's scripts, which name fields in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)

    def to_json_data(self) -> dict[str, Any]:
        """Return it as the scripts read it."""
        return self.model_dump(mode="json", by_alias=True)


class FrameInfo(BrowserModel):
    """A kept frame's `clip`, and the seconds of that which it stands for."""

    clip: str
    time: float
    end: float


class PhotoInfo(BrowserModel):
    """What the browser needs to fetch and label a photo, or a `frame` of a clip."""

    id: str
    label: str
    size: tuple[int, int]
    orientation: int
    is_missing: bool
    taken: str | None
    frame: FrameInfo | None

    @classmethod
    def from_photo(cls, photo: Photo, **fields: Any) -> Self:
        """Describe a photo. `fields` are those that a subclass adds."""
        frame = photo.frame
        return cls(
            id=photo.id,
            label=photo.location.label,
            size=photo.size,
            orientation=photo.orientation or 0,
            is_missing=photo.missing,
            taken=photo.taken.isoformat(" ", "minutes") if photo.taken else None,
            frame=FrameInfo(clip=frame.clip_id, time=frame.time, end=frame.end) if frame else None,
            **fields,
        )


class PartOutline(BrowserModel):
    """The highlight of one part of the words. `part` is its place among the wanted ones."""

    part: int
    outline: str


class Tile(PhotoInfo):
    """A photo in the grid, with the `outline` of its highlight and the rest of its `burst`.

    The tile of a span has its best frame on top, and the others as its `burst`.

    If the words want several things, `part_outlines` has the highlight of each. In a list, it has a
    `note`, and perhaps a `doubted` box.
    """

    score: float | None = None
    is_match: bool = False
    outline: str | None = None
    part_outlines: list[PartOutline] = []
    note: str | None = None
    doubted: Box | None = None
    burst: list["Tile"] = []


class GridSection(BrowserModel):
    """A run of tiles. In the Compare view, each has a `method`, its `title` and a `ranking`."""

    tiles: list[Tile]
    title: str | None = None
    method: str | None = None
    ranking: str | None = None


class ThresholdBar(BrowserModel):
    """Where the threshold lies in the Results view.

    Attributes
    ----------
    tiles_above : int or None
        How many tiles lie above it, or None if it falls on another page.
    user_score : float or None
        The score that would move it to where it is, or None if it is automatic.
    """

    tiles_above: int | None
    user_score: float | None


class GridPage(BrowserModel):
    """One of the `page_count` pages of a view, with any `notices` about its ranking."""

    sections: list[GridSection]
    page_count: int
    threshold: ThresholdBar | None = None
    notices: list[str] = []


class Screen(BrowserModel):
    """The tiles that the grid draws. Marks do not change it, so it holds no count of them.

    Attributes
    ----------
    id : str
        A name for these tiles. The grid is laid out again only when it changes.
    review, collection, search
        What the grid's requests name: the tab's review, the collection's key and the search's id.
    ranking : str or None
        The id of the ranking, if the search can rank.
    view, page, content
        Which page of which view this is, and what is on it.
    filter : str
        The filter in words, or "" if there is none.
    is_by_date : bool
        Whether the matches are in order of date.
    words : str or None
        The search's words.
    wanted_parts : list of str
        The parts of those that are not ruled out. Each has a colour of its own.
    can_use_words : bool
        Whether the collection can be searched by words.
    uses_regions : bool
        False if the method looks at whole images alone.
    needs_box : bool
        Whether a box would help, because the relevant photos are few or disagree.
    witnesses : dict
        The outline of what was learned from each of the latest relevant photos, by their ids.
    list_title : str or None
        The title of the tab's list of photos, if it has one.
    shows_all_classes : bool
        Whether the large view should start with the objects of all classes.
    """

    id: str
    review: str
    collection: str
    search: int
    ranking: str | None
    view: ViewName
    page: int
    content: GridPage
    filter: str
    is_by_date: bool
    words: str | None
    wanted_parts: list[str]
    can_use_words: bool
    uses_regions: bool
    needs_box: bool
    witnesses: dict[str, str | None]
    list_title: str | None
    shows_all_classes: bool
