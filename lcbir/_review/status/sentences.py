"""What the page says of a review's numbers. No sentence says that all has been found."""

from lcbir._core.reports import describe_contents, pluralize
from lcbir._review.audit import AUDIT_SIZES, AuditCounts, bound_missed
from lcbir._review.screen import PAGE_SIZE, BrowserModel, Screen
from lcbir._review.search import AppSearch
from lcbir._review.status.counts import MatchCounts, ReviewCounts, count_review
from lcbir._review.status.shown_page import ShownPage

# After this many photos in a row with no find, the ranking has little more to give.
ENOUGH_WITHOUT_FINDS = 2 * PAGE_SIZE


class AuditOffer(BrowserModel):
    """A button that draws an audit sample of some `size`."""

    size: int
    label: str


class ReviewStatus(BrowserModel):
    """A review's `counts`, and all that the grid says of them.

    Attributes
    ----------
    screen : str
        The id of the screen that it is about.
    sequence : int
        Of two statuses of one review, the one with the higher number is the later.
    summary, advice : str
        The status line: how many photos are left, and what to do next.
    threshold_label : str
        What the threshold's bar says.
    empty_text : str
        What stands in place of the tiles if there are none.
    is_audit_due : bool
        Whether the advice is to check what is left.
    audit_statement, audit_offers
        What heads the audit sample, and the new samples that can be drawn.
    """

    screen: str
    sequence: int
    counts: ReviewCounts
    summary: str
    advice: str
    threshold_label: str
    empty_text: str
    is_audit_due: bool
    audit_statement: str
    audit_offers: list[AuditOffer]


def make_status(search: AppSearch, shown: ShownPage, sequence: int) -> ReviewStatus:
    """Count a review, and put it into words."""
    counts, screen = count_review(search, shown), shown.screen
    is_audit = screen.view == "audit"
    has_no_match = counts.matches is not None and not counts.matches.count and counts.unmarked > 0
    is_exhausted = has_no_match and counts.reviewed_since_find >= ENOUGH_WITHOUT_FINDS
    return ReviewStatus(
        screen=screen.id,
        sequence=sequence,
        counts=counts,
        summary=_summarize(counts, screen),
        advice=_advise(search, shown, counts),
        threshold_label=_label_threshold(counts.matches, screen) if counts.matches else "",
        empty_text=_explain_empty(counts, screen),
        is_audit_due=is_exhausted and _find_bound(counts) is None,
        audit_statement=_describe_audit(counts, screen) if is_audit else "",
        audit_offers=_offer_audits(counts) if is_audit else [],
    )


def _summarize(counts: ReviewCounts, screen: Screen) -> str:
    if not counts.passing:
        return "No photo passes the filter." if screen.filter else "The collection is empty."
    if screen.view == "list":
        return f"{pluralize(counts.listed, 'photo')}."
    if not counts.unmarked:
        return f"Every photo{' that passes the filter' if screen.filter else ''} is marked."
    n_photos, n_frames = counts.unmarked - counts.unmarked_frames, counts.unmarked_frames
    unmarked = describe_contents(n_photos, n_frames, "frame", "unmarked")
    if counts.matches is None:
        return f"{unmarked}."
    about = "" if counts.matches.is_exact else "About "
    return f"{about}{pluralize(counts.matches.count, 'match', 'matches')} among {unmarked}."


def _label_threshold(matches: MatchCounts, screen: Screen) -> str:
    label = f"{pluralize(matches.count, 'unmarked match', 'unmarked matches')} above the threshold"
    return f"{label}, by date" if screen.is_by_date and matches.count else label


def _explain_empty(counts: ReviewCounts, screen: Screen) -> str:
    if screen.view == "list":
        return "No photo of this list passes the filter." if screen.filter else "There are none."
    if screen.view == "marked" and counts.passing:
        if counts.unmarked < counts.passing:
            return "Choose Marked to see the latest marks."
        if screen.filter:
            return "No marked photo passes the filter."
        return "Nothing is marked yet. Browse, and mark what you want."
    if not counts.unmarked:
        return _summarize(counts, screen)
    if screen.view != "audit":
        return "Re-rank to see the photos that are unmarked now."
    if counts.shows_audit_sample:
        return "No photo of the sample passes the filter."
    return "Some photos are unmarked again. Choose above how many of them to check."


def _advise(search: AppSearch, shown: ShownPage, counts: ReviewCounts) -> str:
    """Return what the user should do next."""
    screen = shown.screen
    if not search.backend.read_settings().gives_same_matches(shown.settings):
        return "This search was changed in another tab: re-rank to follow it."
    if screen.view == "list" and (photo_list := shown.view.context.photo_list):
        return photo_list.advice
    if screen.view == "browse" and screen.content.notices:
        return " ".join(screen.content.notices)
    if screen.view == "audit" or not counts.passing:
        return ""
    if not search.backend.can_rank():
        if screen.can_use_words:
            return "Type what you want above, or mark a photo that shows it."
        return "Mark a photo that shows what you want as relevant."
    if screen.view == "marked":
        if screen.uses_regions:
            return "Outlines show what was understood. If one is wrong, open it and correct it."
        return "Whole image learns from whole photos, and not from their objects."
    if not counts.unmarked:
        return "Clear the filter to go on." if screen.filter else "Export them, or add more photos."
    if screen.view == "browse":
        return "Mark a few photos, since one seldom says enough, then choose Find similar."
    if counts.matches is None:
        compared = "These are the two learners' best photos, from the same marks."
        return " ".join(screen.content.notices) or compared
    return _advise_on_results(counts, counts.matches, screen)


def _advise_on_results(counts: ReviewCounts, matches: MatchCounts, screen: Screen) -> str:
    notices = screen.content.notices
    if matches.unranked:
        photos = pluralize(matches.unranked, "image" if counts.unmarked_frames else "photo")
        return f"Re-rank to take in {photos} that you have unmarked or added since."
    if matches.dropped:
        dropped = (
            f"{pluralize(matches.dropped, 'photo')} fell below your threshold in this ranking."
        )
        return " ".join([dropped, *notices])
    if sentences := [*_advise_on_stopping(counts, matches), *notices]:
        return " ".join(sentences)
    if screen.needs_box:
        return "To say which thing you mean, open a relevant photo and click it."
    return "Mark what is right and wrong, then re-rank."


def _advise_on_stopping(counts: ReviewCounts, matches: MatchCounts) -> list[str]:
    """Return whether to go on, or nothing while there are unmarked matches, which come first."""
    fruitless = counts.reviewed_since_find
    no_finds = f"last {pluralize(fruitless, 'photo')} had no new finds"
    if matches.count:
        return []
    if fruitless >= ENOUGH_WITHOUT_FINDS:
        bound = _find_bound(counts)
        if bound is None:
            return [f"The {no_finds}, but some may remain: check what is left."]
        return [
            f"The {no_finds}. By your check, at most {bound:,} may remain, with 95% confidence."
        ]
    if not counts.found:
        return []
    reason = "more may lie below the threshold"
    if counts.pages and counts.pages[-1].finds:
        reason = f"the last page had {pluralize(counts.pages[-1].finds, 'new find')}"
    elif fruitless:
        reason = f"the {no_finds}; try {ENOUGH_WITHOUT_FINDS}"
    return [f"Keep reviewing: {reason}. Mark this page, then re-rank."]


def _find_bound(counts: ReviewCounts) -> int | None:
    """Return the audit's bound, if it covers every unmarked photo and nothing was found since."""
    audit = counts.audit
    if audit is None or audit.relevant or audit.found_outside or audit.uncovered:
        return None
    return None if audit.bound is None else min(audit.bound, counts.unmarked)


def _describe_audit(counts: ReviewCounts, screen: Screen) -> str:
    audit = counts.audit
    if audit is None:
        return ""
    if not counts.shows_audit_sample:
        return "Another tab has drawn a new sample: choose Check what is left to see it."
    scope = f" {audit.scope or 'from the whole collection'}" if screen.filter else ""
    sample = f"a random sample of {pluralize(audit.size, 'photo')}{scope}"
    if audit.to_go:
        statement = (
            f"This is {sample}. To learn how many relevant photos may be left, mark every one: "
            f"{audit.to_go:,} to go."
        )
        if counts.hidden_to_go:
            statement += f" The filter hides {counts.hidden_to_go:,} of those: clear it to finish."
        return statement
    if audit.is_whole:
        sample = f"all that was unmarked, which was {pluralize(audit.size, 'photo')}{scope}"
    return " ".join([f"You found {audit.relevant or 'none'} in {sample}.", *_conclude(audit)])


def _conclude(audit: AuditCounts) -> list[str]:
    """Return what a sample that is fully marked says of the other photos."""
    sentences = []
    if audit.bound is None:
        sentences.append("You have since found more than it allowed for, so draw a new one.")
    elif audit.covered:
        others = pluralize(audit.covered, "other unmarked photo")
        at_most = f"at most {audit.bound:,}" if audit.bound else "none"
        verb = "show" if audit.bound > 1 else "shows"
        sentences.append(f"With 95% confidence, {at_most} of the {others} {verb} it.")
    elif not audit.is_whole:
        sentences.append("Every photo that could have been drawn is marked now.")
    if audit.uncovered:
        uncovered = pluralize(audit.uncovered, "photo")
        sentences.append(f"That leaves out {uncovered} that you unmarked or added after the draw.")
    if (audit.relevant or audit.found_outside) and audit.covered:
        sentences.append("Re-rank and go on from your finds. When they run out, draw a new sample.")
    elif audit.uncovered:
        sentences.append("Results shows what is unmarked.")
    return sentences


def _offer_audits(counts: ReviewCounts) -> list[AuditOffer]:
    """Return the samples that can be drawn. One that is under way gives way only to a larger."""
    unmarked, audit = counts.unmarked, counts.audit
    under_way = audit.size if audit and audit.to_go > counts.hidden_to_go else 0
    offers = []
    for size in AUDIT_SIZES:
        if under_way < size < unmarked:
            best = bound_missed(unmarked, size, 0)
            label = f"New sample of {size}, for a bound as low as {best:,}"
            offers.append(AuditOffer(size=size, label=label))
    if under_way < unmarked <= AUDIT_SIZES[-1]:
        is_finished = audit is not None and not audit.to_go
        label = f"Check the other {unmarked}" if is_finished else f"Check all {unmarked}"
        offers.append(AuditOffer(size=unmarked, label=label))
    return offers
