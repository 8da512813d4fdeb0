"""What one browser tab is looking at."""

import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from lcbir._api.validation import parse_filter
from lcbir._core.errors import GoneError, LcbirError, StaleError
from lcbir._core.filters import NO_FILTER
from lcbir._core.text import normalize_words
from lcbir._core.types import Mark, Upload
from lcbir._objects.finder import ObjectFinder
from lcbir._ranking.methods import METHODS, Parameter, TrainingPlot
from lcbir._ranking.result import Ranking
from lcbir._review import actions
from lcbir._review.audit import AUDIT_SIZES
from lcbir._review.collection import AppCollection
from lcbir._review.finders import LiveFinders
from lcbir._review.photo_lists import PhotoList
from lcbir._review.screen import BrowserModel, PhotoInfo, Screen, ViewName
from lcbir._review.search import AppSearch
from lcbir._review.status.sentences import ReviewStatus, make_status
from lcbir._review.status.shown_page import PageVisit, ShownPage
from lcbir._review.tiles import outline_highlights
from lcbir._review.views import VIEWS, GridView, ResultsView, ViewContext
from segmentation.models import Cancellation

# The strip of marks above the grid outlines this many of the latest relevant photos.
STRIP_OUTLINES = 30


class GridUpdate(BrowserModel):
    """A screen with its latest status, and any photo to open in the large view."""

    screen: Screen
    status: ReviewStatus
    photo_to_open: PhotoInfo | None


class ReviewState:
    """One tab's review of one search. It changes only when asked, so marking never moves the grid.

    The tab's page and the grid's routes use it from different threads.

    Attributes
    ----------
    id : str
        What the grid's requests name it by.
    view, filter, order
        Which view is on show, of which photos, and whether by "score" or by "date".
    settings : Settings
        The settings that are on the screen, whatever another tab has saved since.
    has_stale_controls : bool
        Whether the widgets around the grid show something other than what is in use.
    shows_message : bool
        Whether the page shows a message. It goes with the next screen or undo, which may make it
        untrue, and not with a mark, as the tiles would move up under the pointer.
    finders : LiveFinders
        What proposes objects. Unlike the ranking on the screen, they follow every saved change.
    cancellation : Cancellation
        Stops the work on the objects of this tab's last screen when it asks for a new one.
    """

    def __init__(self, collection: AppCollection, search: AppSearch) -> None:
        self.id = uuid.uuid4().hex
        self.collection = collection
        self.search = search
        self.view: ViewName = "results" if search.backend.can_rank() else "browse"
        self.filter = NO_FILTER
        self.order = "score"
        self.settings = search.backend.read_settings()
        self.has_stale_controls = False
        self.shows_message = False
        self.finders = LiveFinders(search.backend)
        self._other_finders: dict[int, LiveFinders] = {}
        self._photo_list: PhotoList | None = None
        self.cancellation = Cancellation()

        # Each of these three is made from the one before, when a screen is next asked for.
        self._ranking: Ranking | None = None
        self._grid_view: GridView | None = None
        self._screen: Screen | None = None

        # What the tab has on its screen, which stays until the next screen has been made.
        self._shown_page: ShownPage | None = None
        self._visit = PageVisit()
        self._page = 0
        self._shuffle_seed = 0
        self._ranked_photo_count = 0
        self._image_to_open: str | None = None
        self._sequence = count()
        self._lock = threading.RLock()

    # What the page's widgets change.

    def refresh(self, view: ViewName | None = None) -> None:
        """Take in the latest marks, photos and settings, and go to the first page of a view."""
        with self._lock:
            earlier = self.settings
            self.settings = self.search.backend.read_settings()
            if not self.settings.gives_same_scores(earlier):
                self._ranked_photo_count = 0  # the new settings may need another index
                self.has_stale_controls = True
            self.view = view or self.view
            self._page, self._visit = 0, PageVisit()
            self._ranking = self._grid_view = self._screen = None
            self._other_finders = {}

    def change_settings(self, **changes: Any) -> None:
        """Save some of the search's `Settings`. New words lead to their results."""
        self.search.backend.change_settings(**changes)
        self.refresh("results" if "words" in changes else None)

    def change_parameter(self, method: str, parameter: Parameter, value: float) -> None:
        """Save one parameter of a method. Only values that differ from the default are stored."""
        saved = self.search.backend.read_settings().parameters
        overrides = dict(saved.get(method, {}))
        overrides.pop(parameter.name, None)
        if value != parameter.default:
            overrides[parameter.name] = value
        self.change_settings(parameters={**saved, method: overrides})

    def change_filter(self, **changes: Any) -> None:
        """Change some fields of the `Filter`."""
        changed = replace(self.filter, **changes)
        # This raises if the dates or the counts run backwards.
        parse_filter(
            self.collection.backend.store,
            since=changed.since,
            until=changed.until,
            min_count=changed.min_count,
            max_count=changed.max_count,
        )
        self.filter = changed
        self.refresh()

    def change_order(self, order: str) -> None:
        """Order the matches by "score" or by "date"."""
        self.order = order
        self.refresh()

    def enter_words(self, text: str) -> AppSearch:
        """Return the search that the tab should show once the user has entered some text.

        New words get a search of their own, so that they never spoil the marks of this one.
        """
        words = normalize_words(text)
        search = self.search
        if words is not None and words != self.settings.words:
            search = self.collection.open_search_for_words(words, self.search)
        if (search.words or "").casefold() != (words or "").casefold():
            search.words = words
        if search.id == self.search.id:
            self.refresh("results")
        return search

    def add_example(self, upload: Upload) -> None:
        """Mark a photo from elsewhere as relevant, and open it so that a box can be drawn."""
        self.search.backend.change_marks([(upload, Mark(True))])
        self.refresh("results")
        self._image_to_open = self.search.marks()[-1].image

    def show_list(self, photo_list: PhotoList) -> None:
        """Show all the photos of a list, which stays as a tab beside the other views."""
        self._photo_list = photo_list
        self.filter = NO_FILTER
        self.refresh("list")

    # What the grid asks for.

    def list_classes(self) -> list[AppSearch]:
        """Return the searches whose objects the large view shows together, this one among them."""
        collection, photo_list = self.collection, self._photo_list
        if self.view == "list" and photo_list and photo_list.classes:
            ids = set(photo_list.classes) & set(collection.map_search_ids().values())
        else:  # a search that is only words is most often a passing one
            ids = {
                each.id for each in collection.list_classes() if each.backend.saved.read_feedback()
            }
        return [collection.open_search_by_id(each) for each in sorted({*ids, self.search.id})]

    def get_finder(self, search: AppSearch) -> ObjectFinder | None:
        """Return what proposes the objects of this search or another, if that can rank."""
        if search.id == self.search.id:
            return self.finders.get()
        return self._other_finders.setdefault(search.id, LiveFinders(search.backend)).get()

    def respond(self, action: actions.Action, screen_id: str) -> GridUpdate | None:
        """Do what the grid asked for while it showed a screen, and return the next screen.

        It returns None if the page around the grid must be redrawn, which then calls `render`.
        """
        with self._lock:
            had_plots = self.view == "compare"
            with suppress(GoneError):  # the page will say that
                if not self.collection.is_gone():
                    self._apply(action, screen_id)
            has_plots = self.view == "compare"
            self.has_stale_controls |= self.shows_message
            if had_plots or has_plots or self.needs_new_page() or self.needs_preparing():
                return None
            try:
                return self.render()
            except LcbirError:  # the page will meet it too, and has room to explain it
                return None

    def find_ranking(self, ranking_id: str | None = None) -> Ranking | None:
        """Return the ranking on the screen that has an id, unless it is out of date.

        Without an id, it returns the main one. This never waits for a screen that is being made.
        """
        shown, grid_view = self._ranking, self._grid_view
        if ranking_id is not None:
            on_screen = [*([shown] if shown else []), *(grid_view.compared if grid_view else [])]
            shown = next((each for each in on_screen if each.id == ranking_id), None)
        return None if shown is None or self._is_out_of_date(shown) else shown

    def record_marks(self, new_marks: Mapping[int, bool]) -> None:
        """Count some marks that the tab has made, each relevant or not, for the page on show."""
        if shown := self._shown_page:
            shown.record_marks(self.search.backend.saved.history, new_marks)

    def read_status(self) -> ReviewStatus | None:
        """Count the page on show, if there is one. This never waits for the next screen."""
        shown = self._shown_page
        return make_status(self.search, shown, next(self._sequence)) if shown else None

    # What the page draws.

    def needs_new_page(self) -> bool:
        """Tell whether the page around the grid is wrong, in its widgets, messages or names."""
        if self.has_stale_controls or self.collection.is_gone():
            return True
        try:
            return self.search.backend.saved.read_name() != self.search.name
        except GoneError:
            return True

    def needs_preparing(self) -> bool:
        """Tell whether the next screen may have to wait for the search index, or for counts."""
        has_to_count = self.filter.needs_counts and self._grid_view is None
        is_behind = self._ranked_photo_count != len(self.collection)
        return self._screen is None and (is_behind or has_to_count)

    def list_training_plots(self) -> list[TrainingPlot]:
        """Return how each learner of the Compare view reached its result."""
        compared = self._grid_view.compared if self._grid_view else []
        return [plot for ranking in compared if (plot := ranking.parts[0].scorer.model.plot)]

    def render(self) -> GridUpdate:
        """Return what the grid should draw. The screen is made anew only if that was asked for."""
        with self._lock:
            if self._ranking and self._is_out_of_date(self._ranking):
                self.refresh()
            screen = self._screen = self._screen or self._make_screen_maintained()
            photo_to_open = None
            if image_id := self._image_to_open:
                self._image_to_open = None
                photo_to_open = PhotoInfo.from_photo(self.collection.find_photo(image_id))
            status = self.read_status()
            assert status
            return GridUpdate(screen=screen, status=status, photo_to_open=photo_to_open)

    def _apply(self, action: actions.Action, screen_id: str) -> None:
        # An action on a screen's own photos or pages is dropped if that screen has been replaced.
        is_current = self._screen is not None and self._screen.id == screen_id
        match action:
            case actions.ShowView():
                if action.view == "audit" and not self.search.audits.has_sample(self.filter):
                    self._draw_audit_sample(AUDIT_SIZES[0])
                self.refresh(action.view)
            case actions.Shuffle():
                self._shuffle_seed += 1
                self.refresh()
            case actions.ClearFilter():
                self.filter = NO_FILTER
                self.has_stale_controls = True
                self.refresh()
            case actions.DrawAuditSample():
                self._draw_audit_sample(action.size)
                self.refresh("audit")
            case actions.RemovePhoto() if is_current:
                self.collection.remove(action.id)
                self.refresh()
            case actions.TurnPage() if is_current:
                self._turn_to(action.page)
            case actions.MoveThreshold() if is_current:
                self._move_threshold(action.score)

    def _draw_audit_sample(self, size: int) -> None:
        backend = self.collection.backend
        images = backend.run_maintained(self._find_images, where=self.filter)
        self.search.audits.draw(size, images, self.filter)

    def _find_images(self) -> np.ndarray:
        """Return the images that pass the filter."""
        backend = self.collection.backend
        images = backend.store.find_images(self.filter)
        if not self.filter.needs_counts:
            return images
        ranking = self._get_ranking()
        return (
            backend.make_finder(ranking).filter_by_count(images, self.filter)
            if ranking
            else images[:0]
        )

    def _get_ranking(self) -> Ranking | None:
        """Return the ranking, which is made now if there is none and the search can rank."""
        if self._ranking is None and self.search.backend.can_rank():
            self._ranked_photo_count = len(self.collection)
            self._ranking = self.finders.rank_for_screen()
            self.settings = self._ranking.query.settings
        return self._ranking

    def _turn_to(self, page: int) -> None:
        if self._shown_page and page > self._page:
            self._shown_page.record_turn(self.search.backend.saved.history)
        self._page, self._visit = page, PageVisit()
        self._screen = None

    def _move_threshold(self, score: float | None) -> None:
        if not (self._ranking and isinstance(self._grid_view, ResultsView)):
            return
        self._ranking = self._ranking.with_threshold(score, self._grid_view.paginator.list_tiles())
        self.settings = self._ranking.query.settings
        self._grid_view = self._screen = None
        # If another tab has changed how the search scores, this threshold would mean nothing there.
        if self.settings.gives_same_scores(self.search.backend.read_settings()):
            self.search.backend.change_settings(threshold=self.settings.threshold)

    def _is_out_of_date(self, ranking: Ranking) -> bool:
        """Tell whether the photos have new features since a ranking, and so other regions."""
        current = self.collection.backend.store.feature_versions.read_current()
        return ranking.index.feature_version != current.number

    def _make_screen_maintained(self) -> Screen:
        """Make a screen, from a new ranking if the features prove damaged or replaced."""

        def make_screen() -> Screen:
            try:
                return self._make_screen()
            except StaleError:
                self.refresh()
                raise

        self.cancellation.cancel()  # outlining the last screen's photos would take the cores
        # A view applies the filter when it is made. Its later pages need no more dates.
        where = self.filter if self._grid_view is None else NO_FILTER
        try:
            return self.collection.backend.run_maintained(make_screen, where=where)
        except StaleError:
            return self.collection.backend.run_maintained(make_screen, where=self.filter)

    def _make_screen(self) -> Screen:
        ranking, photo_list = self._get_ranking(), self._photo_list
        if self.view == "list" and photo_list is None:
            self.view = "results"
        if ranking is None and self.view in ("results", "compare"):
            self.view = "browse"
        if self._grid_view is None:
            self._grid_view = self._make_view()
            self._page = self._page or self._grid_view.find_first_page()
        view = self._grid_view
        page = view.make_page(self._page)
        if self._page >= page.content.page_count:  # bursts have joined, and left fewer pages
            self._page = page.content.page_count - 1
            page = view.make_page(self._page)
        reading = ranking.query.reading if ranking else None
        screen = Screen(
            id=uuid.uuid4().hex,
            review=self.id,
            collection=self.collection.key,
            search=self.search.id,
            ranking=ranking.id if ranking else None,
            view=self.view,
            page=self._page,
            content=page.content,
            filter=str(self.filter),
            is_by_date=view.context.by_date,
            words=self.settings.words,
            wanted_parts=reading.wanted if reading else [],
            can_use_words=bool(self.collection.count_with_words()),
            uses_regions=METHODS[self.settings.method].uses_regions,
            needs_box=ranking is not None and ranking.highlights.needs_box(),
            witnesses=self._outline_witnesses(ranking) if ranking else {},
            list_title=photo_list.title if photo_list else None,
            shows_all_classes=bool(
                self.view == "list" and photo_list and photo_list.classes is not None
            ),
        )
        self._shown_page = ShownPage(screen, self.settings, view, page, self._visit)
        return screen

    def _make_view(self) -> GridView:
        context = ViewContext(
            search=self.search,
            ranking=self._ranking,
            where=self.filter,
            collection_images=self.collection.backend.store.images.list_indexed(),
            images=self._find_images(),
            by_date=self.order == "date",
            shuffle_seed=self._shuffle_seed,
            photo_list=self._photo_list,
        )
        return VIEWS[self.view](context)

    def _outline_witnesses(self, ranking: Ranking) -> dict[str, str | None]:
        store, query = self.collection.backend.store, ranking.query
        relevant = [number for number, mark in query.marks.items() if mark.relevant]
        stills = set(store.clips.read_timeline().select_photos(relevant).tolist())
        shown = [number for number in relevant if number in stills or query.training_marks[number]]
        photos = store.images.read_photos(shown[-STRIP_OUTLINES:])
        return outline_highlights(ranking, photos)
