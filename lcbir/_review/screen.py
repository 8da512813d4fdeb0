"""What a tab's grid is sent to draw. An outline is an SVG path in a 1000 x 1000 frame."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

from lcbir._core.types import IMAGE_ID, Photo

# Requests name images by id alone, so that none can name a file.
ImageId = Annotated[str, StringConstraints(pattern=IMAGE_ID)]
ViewName = Literal["browse", "results", "marked", "compare", "audit"]


class BrowserModel(BaseModel):
    """A value that travels to or from the browser's scripts, which name fields in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)

    def to_json_data(self) -> dict[str, Any]:
        """Return it as the scripts read it."""
        return self.model_dump(mode="json", by_alias=True)


class PhotoInfo(BrowserModel):
    """What the browser needs to fetch and label a photo."""

    id: str
    label: str
    size: tuple[int, int]
    orientation: int
    is_missing: bool
    taken: str | None

    @classmethod
    def from_photo(cls, photo: Photo, **fields: Any) -> Self:
        """Describe a photo. `fields` are those that a subclass adds."""
        return cls(
            id=photo.id,
            label=photo.location.label,
            size=photo.size,
            orientation=photo.orientation or 0,
            is_missing=photo.missing,
            taken=photo.taken.isoformat(" ", "minutes") if photo.taken else None,
            **fields,
        )


class PartOutline(BrowserModel):
    """The highlight of one part of the words. `part` is its place among the wanted ones."""

    part: int
    outline: str


class Tile(PhotoInfo):
    """A photo in the grid, with the `outline` of its highlight and the rest of its `burst`.

    If the words want several things, `part_outlines` has the highlight of each.
    """

    score: float | None = None
    is_match: bool = False
    outline: str | None = None
    part_outlines: list[PartOutline] = []
    burst: list["Tile"] = []


class GridSection(BrowserModel):
    """A run of tiles. In the Compare view, each has a `method`, its `title` and a `ranking`."""

    tiles: list[Tile]
    title: str | None = None
    method: str | None = None
    ranking: str | None = None


class MatchSummary(BrowserModel):
    """How the matches stand in the Results view.

    Attributes
    ----------
    count : int
        How many unmarked photos match.
    is_exact : bool
        False if that was estimated from a sample.
    tiles_above : int or None
        How many tiles lie above the threshold, or None if it falls on another page.
    user_threshold : float or None
        The score that would move the threshold to where it is, or None if it is automatic.
    dropped : int
        How many photos that the user had above the threshold now rank below it.
    """

    count: int
    is_exact: bool
    tiles_above: int | None
    user_threshold: float | None
    dropped: int


class AuditOption(BrowserModel):
    """A `size` of audit sample, and the bound on what is left if it holds no relevant photo."""

    size: int
    best_bound: int


class GridPage(BrowserModel):
    """One page of a view. The counts are those of the whole view."""

    sections: list[GridSection]
    photo_count: int
    page_count: int
    matches: MatchSummary | None = None
    notices: list[str] = []
    audit_options: list[AuditOption] = []


class Screen(BrowserModel):
    """All that the grid draws.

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
    settings_signature : str
        See `make_settings_signature`.
    search_name : str
        The name that the page around the grid shows.
    added_count : int
        How many photos have been added since the ranking.
    sequence : int
        It rises with each sending, so the grid hears back even if nothing else has changed, and can
        tell which of two screens is the later.
    photo_to_open : PhotoInfo or None
        A photo that the grid should open in the large view, once.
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
    settings_signature: str
    search_name: str = ""
    added_count: int = 0
    sequence: int = 0
    photo_to_open: PhotoInfo | None = None
