"""The app's screens in a large collection, each beside a page of results by score."""

import timeit
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import count

import numpy as np

from benchmarks.rounds import make_marked_search
from benchmarks.synthetic import DATE_STEP, FIRST_DATE
from lcbir import Collection
from lcbir._review import actions
from lcbir._review.collection import AppCollection
from lcbir._review.state import ReviewState

# The seed, and so the name, of the search. No other benchmark has it.
SEED = 9
# Each screen is shown this many times. The first finds nothing cached.
N_TRIALS = 5
# A low threshold makes this share of the photos matches.
MANY_MATCHES = 0.05


def time_screens(collection: Collection) -> dict[str, list[float]]:
    """Return the seconds that the server takes for each trial of each screen."""
    opened = AppCollection(collection._backend)
    review = ReviewState(opened, opened.search(make_marked_search(collection, SEED).name))
    review.render()
    middle = (FIRST_DATE + len(collection) // 2 * DATE_STEP).date()
    trials = count(1)

    def time_screen(change: Callable[[int], object]) -> list[float]:
        def show() -> None:
            change(next(trials))
            review.render()

        return _time_trials(show)

    def act(action: actions.Action) -> None:
        review.respond(action, review.render().screen.id)

    def time_filter(field: str, make_value: Callable[[int], object]) -> list[float]:
        seconds = time_screen(lambda trial: review.change_filter(**{field: make_value(trial)}))
        act(actions.ClearFilter())
        return seconds

    def turn_page(_: int) -> None:
        act(actions.TurnPage(page=review.render().screen.page + 1))

    def find_score(share: float) -> float:
        ranking = review.search.backend.rank()
        scores = ranking.score(ranking.unmarked[::100]).scores
        return float(np.quantile(scores, 1 - share))

    seconds = {"results": time_screen(lambda _: review.refresh())}
    seconds["status"] = _time_trials(review.read_status)
    seconds["folders"] = _time_trials(opened.list_filter_folders)
    seconds["folder_filter"] = time_filter("folder", "synthetic/{:03}".format)
    seconds["parent_folder_filter"] = time_filter("folder", lambda _: "synthetic")
    seconds["name_filter"] = time_filter("name", "{:03}.".format)
    seconds["date_filter"] = time_filter("since", lambda trial: middle + timedelta(trial))

    seconds["next_page"] = time_screen(turn_page)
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


def _time_trials(work: Callable[[], object]) -> list[float]:
    return timeit.repeat(work, number=1, repeat=N_TRIALS)
