"""Taking photos out of a collection. No file of the user's is touched."""

from collections.abc import Iterable
from pathlib import Path

from lcbir._errors import LcbirError
from lcbir._indexing.examples import is_id, known_number
from lcbir._storage.store import Store
from lcbir._util.paths import PathLike, readable, typed_path


def remove(store: Store, images: Iterable[PathLike], folder: PathLike | None, missing: bool) -> int:
    """Return how many members left. Nothing is removed unless all that is named is found."""
    numbers = [_number(store, image) for image in images]
    shown = None if folder is None else _shown(store, folder)
    known = [*store.images.members().tolist(), *store.images.replaced()] if missing else []
    gone = [photo.number for photo in store.images.photos(known) if photo.missing]
    with store.transaction():
        named = store.files.paths_of(numbers)
        _exclude(store, named)
        left = store.files.unlink([*named, *store.files.paths_of(gone)])
        store.images.withdraw([*numbers, *gone])
        if shown is not None:
            left += _remove_folder(store, shown)
    store.free()
    return left


def _number(store: Store, image: PathLike) -> int:
    """A path means the image that was indexed there, whatever the file holds now."""
    indexed = None if is_id(image) else store.files.number_at(typed_path(image))
    if (number := indexed or known_number(store, image)) is None:
        raise LcbirError(f"{readable(image)} is not in this collection: check the path.")
    return number


def _shown(store: Store, folder: PathLike) -> str:
    """Return a folder as the collection shows it: a path, or the name of an upload or a zip."""
    sources = [f"{readable(source)}/" for source in store.sources.all()]
    for shown in (readable(typed_path(folder)), readable(folder).strip()):
        prefix = f"{shown.rstrip('/')}/"
        if store.files.paths_under(shown) or any(one.startswith(prefix) for one in sources):
            return shown
    raise LcbirError(
        f"No photo of this collection is under {readable(folder)}: check the folder's path."
    )


def _remove_folder(store: Store, shown: str) -> int:
    """An image that also has a file elsewhere stays."""
    prefix, paths = f"{shown.rstrip('/')}/", store.files.paths_under(shown)
    under = [one for one in store.sources.all() if f"{readable(one)}/".startswith(prefix)]
    store.sources.discard(under)
    # Adding the folder again brings all of it back.
    store.excluded.discard(p for p in store.excluded.all() if readable(p).startswith(prefix))
    folders = {parent for path in [*paths, *under] for parent in (path, *path.parents)}
    _exclude(store, (one for one in folders if f"{readable(one)}/" == prefix))
    edited = store.images.photos(store.images.replaced())
    store.images.withdraw(p.number for p in edited if p.place.label.startswith(prefix))
    return store.files.unlink(paths)


def _exclude(store: Store, paths: Iterable[Path]) -> None:
    """Keep a rescan of the folders that are still sources from bringing these back."""
    sources = set(store.sources.all())
    store.excluded.add(path for path in paths if sources.intersection(path.parents))
