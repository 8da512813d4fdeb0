"""What one tab has on its screen, and recording that the user has reviewed it."""

from collections.abc import Mapping
from dataclasses import dataclass

from lcbir._core.types import Settings
from lcbir._review.screen import Screen
from lcbir._review.views import GridView, ViewPage
from lcbir._storage.searches.review_history import ReviewHistory

# In the other views, a page without finds says nothing of what the ranking has left to give.
REVIEWED_VIEWS = "results", "audit"


@dataclass
class PageVisit:
    """One stay on a page. It gets a `number` in the history once something is done there."""

    number: int | None = None


@dataclass(frozen=True)
class ShownPage:
    """A screen, with what is needed to count it again as the marks change.

    Attributes
    ----------
    screen : Screen
        What was sent to the tab.
    settings : Settings
        The settings that it was made with.
    view, page
        The view that it is a page of, and that page's photos and matches.
    visit : PageVisit
        The stay on this page, which outlasts a move of the threshold.
    """

    screen: Screen
    settings: Settings
    view: GridView
    page: ViewPage
    visit: PageVisit

    def map_tiles(self) -> dict[int, int]:
        """Map each image on the page to the one on top of its tile."""
        return {photo.number: burst[0].number for burst in self.page.bursts for photo in burst}

    def record_marks(self, history: ReviewHistory, new_marks: Mapping[int, bool]) -> None:
        """Count some marks, each relevant or not, for this page. A find counts wherever it lies."""
        is_reviewed = self.screen.view in REVIEWED_VIEWS
        on_page = self.map_tiles()
        timeline = self.view.context.search.backend.collection.store.clips.read_timeline()
        first_of = {image: run[0] for run in timeline.group(new_marks) for image in run}
        tile_of = {
            image: first_of[image]
            if relevant and timeline.get_clip(image)
            else on_page.get(image, image)
            for image, relevant in new_marks.items()
            if relevant or (is_reviewed and image in on_page)
        }
        self.visit.number = history.record_marked(self.visit.number, tile_of)

    def record_turn(self, history: ReviewHistory) -> None:
        """Count this page's unmarked photos as reviewed, since the user has gone on from it."""
        if self.screen.view == "results":
            self.visit.number = history.record_paged_past(self.visit.number, self.map_tiles())
