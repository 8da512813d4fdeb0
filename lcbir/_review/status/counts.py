"""The numbers of a review, counted from a shown page and the marks as they are now."""

from itertools import takewhile

import numpy as np

from lcbir._core.ascending import Numbers, leave_out, select_among
from lcbir._core.clip_marks import group_marks
from lcbir._core.timeline import Timeline
from lcbir._review.audit import AuditCounts, count_audit
from lcbir._review.screen import BrowserModel
from lcbir._review.search import AppSearch
from lcbir._review.status.shown_page import ShownPage


class PageYield(BrowserModel):
    """How many tiles of a page were marked or passed, and how many photos were found relevant."""

    reviewed: int
    finds: int


class MatchCounts(BrowserModel):
    """How the unmarked photos stand in the ranking on the screen.

    Attributes
    ----------
    count : int
        How many lie above the threshold. A span counts once.
    is_exact : bool
        False if that was estimated from a sample.
    dropped : int
        How many the user had above the threshold, and now rank below it.
    unranked : int
        How many the ranking lacks, because they were unmarked or added later.
    """

    count: int
    is_exact: bool
    dropped: int
    unranked: int


class ReviewCounts(BrowserModel):
    """Every number of a review.

    Attributes
    ----------
    passing, unmarked : int
        How many photos pass the filter, and how many of those have no mark.
    unmarked_frames : int
        How many of the unmarked ones are frames of clips.
    listed : int
        How many of those that pass are in the list, in a view of one.
    found : int
        How many of the collection's photos and spans are marked relevant, whatever the filter.
    matches : MatchCounts or None
        The matches, in the Results view.
    pages : list of PageYield
        The pages that have been reviewed, in order.
    audit : AuditCounts or None
        The audit under the filter, or else the one of all photos, if there is one.
    hidden_to_go : int
        How many unmarked photos of that audit's sample the filter hides.
    shows_audit_sample : bool
        Whether the view has the photos of that sample which pass the filter, and no others.
    """

    passing: int
    unmarked: int
    unmarked_frames: int
    listed: int
    found: int
    matches: MatchCounts | None
    pages: list[PageYield]
    audit: AuditCounts | None
    hidden_to_go: int
    shows_audit_sample: bool

    @property
    def reviewed_since_find(self) -> int:
        """How many tiles have been reviewed since the last page that had a find."""
        fruitless = takewhile(lambda page: not page.finds, reversed(self.pages))
        return sum(page.reviewed for page in fruitless)


def count_review(search: AppSearch, shown: ShownPage) -> ReviewCounts:
    """Count a review. This reads no descriptor and scores no photo, so every mark can afford it."""
    store, saved = search.backend.collection.store, search.backend.saved
    saved_marks = saved.read_marks()
    marks = {number: mark.relevant for number, mark in saved_marks.items()}
    images = store.images.list_indexed()
    timeline = store.clips.read_timeline()
    groups = [group.images for group in group_marks(timeline, saved_marks)]
    passing = shown.view.list_passing()
    unmarked = leave_out(list(marks), passing)

    audit, hidden_to_go, shows_sample = None, 0, False
    if sample := search.audits.find(shown.view.context.where):
        in_scope = unmarked if sample.scope else leave_out(list(marks), images)
        # A relevant span is sure to have one such frame, and no more.
        unsure = {frame for _, *others in groups for frame in others if marks[frame]} - {
            *sample.images
        }
        audit = count_audit(sample, in_scope, {n: marks[n] for n in marks if n not in unsure})
        hidden_to_go = audit.to_go - _count_common(unmarked, sample.images)
        shows_sample = shown.screen.view == "audit" and np.array_equal(
            select_among(sample.images, passing), select_among(shown.view.listed, passing)
        )
    return ReviewCounts(
        passing=len(passing),
        unmarked=len(unmarked),
        unmarked_frames=int(timeline.has(unmarked).sum()) if timeline else 0,
        listed=_count_common(passing, shown.view.listed) if shown.screen.view == "list" else 0,
        found=_count_common(images, [first for first, *_ in groups if marks[first]]),
        matches=_count_matches(shown, unmarked, timeline),
        pages=[
            PageYield(reviewed=reviewed, finds=finds)
            for reviewed, finds in saved.history.count_by_page()
        ],
        audit=audit,
        hidden_to_go=hidden_to_go,
        shows_audit_sample=shows_sample,
    )


def _count_matches(
    shown: ShownPage, unmarked: np.ndarray, timeline: Timeline
) -> MatchCounts | None:
    if (matches := shown.page.matches) is None:
        return None
    context = shown.view.context
    assert context.ranking
    is_unchanged = shown.view.list_passing() is context.images
    added = 0 if is_unchanged else len(unmarked) - _count_common(unmarked, context.images)
    marked_then = select_among(list(context.ranking.query.marks), context.images)
    known = select_among(matches.images, unmarked)
    return MatchCounts(
        count=len(timeline.group(known.tolist())) + (matches.estimated_others or 0),
        is_exact=matches.estimated_others is None,
        dropped=_count_common(unmarked, matches.dropped),
        unranked=added + _count_common(unmarked, marked_then),
    )


def _count_common(images: np.ndarray, others: Numbers) -> int:
    return len(select_among(others, images))
