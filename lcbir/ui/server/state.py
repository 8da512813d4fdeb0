"""The owner of everything that the server holds in memory for all of its tabs."""

from weakref import WeakValueDictionary

from lcbir._ranking.result import Ranking
from lcbir._review.collection import AppCollection
from lcbir._review.search import AppSearch
from lcbir._review.state import ReviewState
from lcbir.ui.server.jobs import JobRegistry
from lcbir.ui.server.outlining import OutliningService
from lcbir.ui.server.uploads import UploadStore
from lcbir.ui.server.workspace import Workspace
from segmentation.models import Inference


class ServerState:
    """The server's state. `app.py` makes one, and hands it to the routes and the pages.

    Attributes
    ----------
    jobs : JobRegistry
        Background work.
    uploads : UploadStore
        The uploads that are arriving, or waiting to be indexed.
    workspace : Workspace
        The open collections, which all use the one `inference`.
    outlining : OutliningService
        What finds and edits objects.
    """

    def __init__(self, inference: Inference) -> None:
        self.jobs = JobRegistry()
        self.uploads = UploadStore()
        self.workspace = Workspace(inference, self.jobs, self.uploads)
        self.outlining = OutliningService(self.jobs)
        # A review, and with it its rankings, is here for as long as its tab's session holds it.
        self._reviews: WeakValueDictionary[str, ReviewState] = WeakValueDictionary()

    def start_review(self, collection: AppCollection, search: AppSearch) -> ReviewState:
        """Return a new review, which the routes can find while the caller holds it."""
        review = ReviewState(collection, search)
        self._reviews[review.id] = review
        return review

    def find_review(self, review_id: str) -> ReviewState | None:
        """Return a review, or None if its tab has moved on or the server has restarted."""
        return self._reviews.get(review_id)

    def find_ranking(self, review_id: str, ranking_id: str | None) -> Ranking | None:
        """Return a ranking that a tab shows, or None if it is out of date."""
        review = self.find_review(review_id)
        return review.find_ranking(ranking_id) if review and ranking_id else None
