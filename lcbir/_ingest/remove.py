"""Taking photos out of a collection. No file of the user's is touched."""

import os
from collections.abc import Iterable

from lcbir._core.errors import LcbirError
from lcbir._core.filters import Filter
from lcbir._core.paths import PathLike, display_path, parse_path
from lcbir._ingest.external import find_image_number, is_id
from lcbir._storage.store import Store


def remove(store: Store, images: Iterable[PathLike], folder: PathLike | None, missing: bool) -> int:
    """Return how many members left. Nothing is removed unless all that is named is found."""
    if missing not in (True, False):
        raise LcbirError(f"missing is {missing!r}: pass True or False.")
    numbers = [_number(store, image) for image in images]
    shown = None if folder is None else resolve_folder(store, folder)
    if folder is not None and shown is None:
        raise LcbirError(
            f"No photo of this collection is under {display_path(folder)}: check the folder's path."
        )
    known = [*store.images.indexed().tolist(), *store.images.replaced()] if missing else []
    gone = [photo.number for photo in store.images.photos(known) if photo.missing]
    with store.transaction():
        named, edited = store.files.paths_of(numbers), store.images.photos(store.images.replaced())
        earlier = [photo.number for photo in edited if photo.location.path in named]
        store.images.exclude(numbers)
        left = store.files.unlink([*named, *store.files.paths_of(gone)])
        store.images.withdraw([*numbers, *gone, *earlier])
        if shown is not None:
            left += _remove_folder(store, shown)
    store.free()
    return left


def _number(store: Store, image: PathLike) -> int:
    """A path means the image that was indexed there, whatever the file holds now."""
    if os.path.isdir(image):
        raise LcbirError(f"{display_path(image)} is a folder: give it as the folder (--folder).")
    indexed = None if is_id(image) else store.files.number_at(parse_path(image))
    if (number := indexed or find_image_number(store, image)) is None:
        raise LcbirError(
            f"{display_path(image)} is not in this collection, or was removed already."
        )
    return number


def resolve_folder(store: Store, folder: PathLike) -> str | None:
    """Return a folder as the collection shows it: a path, or the name of an upload or a zip."""
    sources = [f"{display_path(source)}/" for source in store.sources.all()]
    path = parse_path(folder)
    zips = [display_path(path.name)] if path.suffix.lower() == ".zip" else []
    for shown in (display_path(path), display_path(folder).strip(), *zips):
        prefix = f"{shown.rstrip('/')}/"
        if store.files.paths_under(shown) or any(one.startswith(prefix) for one in sources):
            return shown
    return None


def _remove_folder(store: Store, shown: str) -> int:
    """An image that also has a file elsewhere stays."""
    prefix, paths = f"{shown.rstrip('/')}/", store.files.paths_under(shown)
    under = [one for one in store.sources.all() if f"{display_path(one)}/".startswith(prefix)]
    store.sources.discard(under)
    store.skipped.note([], tried=[shown])
    # Adding the folder again brings back the folders in it too.
    store.excluded.discard(p for p in store.excluded.all() if display_path(p).startswith(prefix))
    folders = {parent for path in [*paths, *under] for parent in (path, *path.parents)}
    sources = set(store.sources.all())
    store.excluded.add(
        one for one in folders if f"{display_path(one)}/" == prefix and sources & set(one.parents)
    )
    edited = store.images.photos(store.images.replaced())
    store.images.withdraw(p.number for p in edited if p.location.label.startswith(prefix))
    # Where a photo was before it moved here is not elsewhere.
    others = store.files.paths_of(store.files.matching(Filter(shown)))
    return store.files.unlink([*(path for path in others if not os.path.exists(path)), *paths])
