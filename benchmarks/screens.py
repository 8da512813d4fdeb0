"""The app's screens in a large collection, each beside a page of results by score."""

import statistics
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import count

from benchmarks.rounds import make_marked_search
from benchmarks.synthetic import DATE_STEP, FIRST_DATE
from benchmarks.timing import time_median
from lcbir import Collection
from lcbir._review import actions
from lcbir._review.collection import AppCollection
from lcbir._review.state import ReviewState

# The seed, and so the name, of the search. No other benchmark has it.
SEED = 9
# Each time is the median of this many screens, of which no two have the same filter.
N_TRIALS = 5
# A low threshold makes this share of the photos matches.
MANY_MATCHES = 0.05


def time_screens(collection: Collection) -> dict[str, float]:
    """Return the seconds that the server takes for each screen, from the request to the reply."""
    opened = AppCollection(collection._backend)
    review = ReviewState(opened, opened.search(make_marked_search(collection, SEED).name))
    review.render()
    middle = (FIRST_DATE + len(collection) // 2 * DATE_STEP).date()
    trials = count(1)

    def time_screen(change: Callable[[int], object]) -> float:
        def show() -> None:
            change(next(trials))
            review.render()

        return time_median(show, N_TRIALS)

    def act(action: actions.Action) -> None:
        review.respond(action, review.render().screen.id)

    def time_filter(field: str, make_value: Callable[[int], object]) -> float:
        seconds = time_screen(lambda trial: review.change_filter(**{field: make_value(trial)}))
        act(actions.ClearFilter())
        return seconds

    def turn_page(_: int) -> None:
        act(actions.TurnPage(page=review.render().screen.page + 1))

    def find_score(share: float) -> float:
        ranking = review.search.backend.rank()
        scores = ranking.score(ranking.unmarked[::100]).scores
        return statistics.quantiles(scores.tolist(), n=round(1 / share))[-1]

    seconds = {"results": time_screen(lambda _: review.refresh())}
    seconds["status"] = time_median(review.read_status, N_TRIALS)
    seconds["folders"] = time_median(opened.list_filter_folders, N_TRIALS)
    seconds["folder_filter"] = time_filter("folder", "synthetic/{:03}".format)
    seconds["name_filter"] = time_filter("name", "{:03}.".format)
    seconds["date_filter"] = time_filter("since", lambda trial: middle + timedelta(trial))

    last_score = review.render().screen.content.sections[0].tiles[-1].score
    move_threshold = partial(act, actions.MoveThreshold(score=last_score))
    seconds["move_threshold"] = time_screen(lambda _: move_threshold())
    seconds["by_date"] = time_screen(lambda _: review.change_order("date"))
    review.search.threshold = find_score(MANY_MATCHES)
    seconds["by_date_many_matches"] = time_screen(lambda _: review.change_order("date"))
    seconds["by_date_next_page"] = time_screen(turn_page)

    review.refresh("browse")
    seconds["browse"] = time_screen(lambda _: act(actions.Shuffle()))
    seconds["browse_next_page"] = time_screen(turn_page)
    return seconds
