"""Taking photos out of a collection. No file of the user's is touched."""

import os
from collections.abc import Iterable
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.paths import PathLike, display_path, is_image_id, parse_path
from lcbir._ingest.external import find_image_number
from lcbir._storage.store import Store


def remove(store: Store, images: Iterable[PathLike], folder: PathLike | None, missing: bool) -> int:
    """Remove some images, a folder's, and those whose files are missing. Return how many left.

    Nothing is removed unless all that is named is found. A frame takes its whole clip along.
    """
    if missing not in (True, False):
        raise LcbirError(f"missing is {missing!r}: pass True or False.")
    timeline = store.clips.read_timeline()
    named = [
        number
        for image in images
        for number in timeline.list_frames(_find_named_image(store, image))
    ]
    folder_label = None if folder is None else resolve_folder(store, folder)
    if folder is not None and folder_label is None:
        raise LcbirError(
            f"No photo of this collection is under {display_path(folder)}: check the folder's path."
        )
    if not store.database.is_stored:
        return 0
    without_files = _list_missing(store) if missing else []
    with store.transaction():
        count = _remove_images(store, named, without_files)
        if folder_label is not None:
            count += _remove_folder(store, folder_label)
    store.delete_unused()
    return count


def resolve_folder(store: Store, folder: PathLike) -> str | None:
    """Return a folder's label in the collection: a path, or the name of an upload or a zip."""
    sources = store.sources.read_all()
    path = parse_path(folder)
    labels = [display_path(path), display_path(folder).strip()]
    if path.suffix.lower() == ".zip":
        labels.append(display_path(path.name))
    for label in labels:
        has_source = any(_is_within(source, label) for source in sources)
        if has_source or store.files.list_paths_under(label):
            return label
    return None


def _find_named_image(store: Store, image: PathLike) -> int:
    """Return an image's number. A path means what was indexed there, whatever it holds now."""
    if os.path.isdir(image):
        raise LcbirError(f"{display_path(image)} is a folder: give it as the folder (--folder).")
    number = None if is_image_id(image) else store.files.find_number(parse_path(image))
    number = number or find_image_number(store, image)
    if number is None:
        raise LcbirError(
            f"{display_path(image)} is not in this collection, or was removed already."
        )
    return number


def _list_missing(store: Store) -> list[int]:
    numbers = [*store.images.list_indexed().tolist(), *store.images.list_replaced()]
    return [photo.number for photo in store.images.read_photos(numbers) if photo.missing]


def _remove_images(store: Store, named: list[int], missing: list[int]) -> int:
    """Remove images, and return how many were indexed. A rescan may bring back missing ones."""
    named_paths = store.files.list_paths_of(named)
    # What those files held before they were edited goes too, or it would stay in exports.
    replaced = store.images.read_photos(store.images.list_replaced())
    earlier = [photo.number for photo in replaced if photo.location.path in named_paths]
    store.images.exclude(named)
    count = store.files.unlink([*named_paths, *store.files.list_paths_of(missing)])
    store.images.remove_unindexed([*named, *missing, *earlier])
    return count


def _remove_folder(store: Store, label: str) -> int:
    """Remove a folder's files, and return how many images that left with no file elsewhere."""
    paths = store.files.list_paths_under(label)
    _stop_scanning(store, label, paths)
    store.skipped.forget([label])
    replaced = store.images.read_photos(store.images.list_replaced())
    store.images.remove_unindexed(
        photo.number for photo in replaced if photo.location.label.startswith(_add_slash(label))
    )
    # A path that a photo had before it was moved to this folder must not keep it indexed.
    all_paths = store.files.list_paths_of(store.files.find_images(label))
    vanished = [path for path in all_paths if not os.path.exists(path)]
    return store.files.unlink([*vanished, *paths])


def _stop_scanning(store: Store, label: str, file_paths: list[Path]) -> None:
    """Keep rescans out of a folder, until the user adds it again."""
    prefix = _add_slash(label)
    inner_sources = [source for source in store.sources.read_all() if _is_within(source, label)]
    store.sources.discard(inner_sources)
    # Adding the folder again brings back the folders in it too.
    store.excluded_folders.discard(
        path for path in store.excluded_folders.read_all() if display_path(path).startswith(prefix)
    )
    # A label is only text, so the real paths that it stands for are found among the files' parents.
    # They need excluding only where they lie inside a source that remains.
    parents = {parent for path in [*file_paths, *inner_sources] for parent in (path, *path.parents)}
    sources = set(store.sources.read_all())
    store.excluded_folders.add(
        path
        for path in parents
        if f"{display_path(path)}/" == prefix and sources & set(path.parents)
    )


def _is_within(path: Path, folder_label: str) -> bool:
    """Tell whether a path is the folder with that label, or lies in it."""
    return f"{display_path(path)}/".startswith(_add_slash(folder_label))


def _add_slash(folder_label: str) -> str:
    return f"{folder_label.rstrip('/')}/"
