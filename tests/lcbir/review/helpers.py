"""Opening a review as a browser tab does, and reading its screens."""

from pathlib import PurePosixPath

from lcbir import Collection
from lcbir._review.collection import AppCollection
from lcbir._review.marking import SentMark, apply_steps
from lcbir._review.state import ReviewState
from tests.helpers import discs

MARKED_DISCS = ["000-disc.png", "003-disc.png", "006-disc.png"]


def open_review(collection, search="discs"):
    """Return a new tab's review of a search of a public `Collection`."""
    opened = AppCollection(collection._backend)
    return ReviewState(opened, opened.search(search))


def index_with_discs(folder, name="mine"):
    """Return a classic collection of some paintings, with the search "discs" marked."""
    collection = Collection.named(name, "classic")
    collection.add(folder)
    discs(collection, folder)
    return collection


def act(review, action):
    """Send an action from the present screen, and return the next, from the page if need be."""
    return (review.respond(action, show(review).id) or review.render()).screen


def show(review):
    """Return the screen that the page would draw."""
    return review.render().screen


def count(review):
    """Return the numbers that the page would show."""
    return review.render().status.counts


def send_marks(review, marks):
    """Mark photos, by their ids, as the grid does. None unmarks one."""
    step = {
        image: None if relevant is None else SentMark(relevant=relevant)
        for image, relevant in marks.items()
    }
    return send_step(review, step)


def send_step(review, step):
    """Send one step of the history, and return the status that the grid gets back."""
    return apply_steps(review.collection, review.search, [step], review).status


def list_tiles(screen):
    return [tile for section in screen.content.sections for tile in section.tiles]


def get_name(tile):
    return PurePosixPath(tile.label).name


def list_names(screen):
    return [get_name(tile) for tile in list_tiles(screen)]


def list_matches(screen):
    """Return the names above the threshold."""
    return list_names(screen)[: screen.content.threshold.tiles_above]
