"""The sample photos that come with lcbir, and an example search on them."""

from pathlib import Path

from lcbir._core.paths import find_bundled_path
from lcbir._review.collection import AppCollection
from lcbir._review.search import AppSearch
from lcbir.ui.server.workspace import Workspace

COLLECTION_NAME = "samples"
PHOTO_COUNT = 126

EXAMPLE_NAME = "Windmills"
EXAMPLE_WORDS = "windmill"
# For a collection without words: the numbers of some photos, and whether each shows a windmill.
EXAMPLE_MARKS = {13: True, 67: True, 115: True, 26: False, 74: False}


def open_samples(workspace: Workspace, features: str, with_words: bool) -> AppCollection:
    """Start indexing the sample photos, and return their collection."""
    name = COLLECTION_NAME if features == "deep" else f"{COLLECTION_NAME} (classic)"
    collection = workspace.open(name) if workspace.has(name) else workspace.create(name, features)
    workspace.start_adding(collection, [_locate_photos()], with_words=with_words)
    return collection


def has_samples(collection: AppCollection) -> bool:
    """Tell whether the sample photos have been added to a collection."""
    return _locate_photos() in collection.sources


def needs_example(collection: AppCollection) -> bool:
    """Tell whether a collection has the samples, and no search that has got as far as a ranking."""
    searches = (collection.search(name) for name in collection.searches())
    return has_samples(collection) and not any(search.backend.can_rank() for search in searches)


def start_example(collection: AppCollection) -> AppSearch:
    """Return the example search, by words if the collection has them and else by marks."""
    search = collection.search(EXAMPLE_NAME)
    if collection.count_with_words():
        search.words = EXAMPLE_WORDS
        return search
    for number, relevant in EXAMPLE_MARKS.items():
        search.mark(_locate_photos() / f"photo_{number:03}.jpg", relevant)
    return search


def _locate_photos() -> Path:
    return find_bundled_path("sample_images") / "images"
