"""Images as users name them, by id or by path, and external images, which are not yet stored."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import Content, hash_content, load_content, read_pixel_limit
from lcbir._core.paths import PathLike, display_path, is_image_id, parse_path
from lcbir._core.siblings import Siblings
from lcbir._core.sidecars import read_sidecars
from lcbir._core.types import Upload, hash_clip
from lcbir._ingest.edits import find_edited_in_place
from lcbir._ingest.extract import (
    ExtractedImage,
    ImageFile,
    ImageSource,
    can_extract,
    extract_features,
)
from lcbir._ingest.pairs import list_true_twins
from lcbir._ingest.skip_reasons import holds_clip
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.store import Store
from lcbir._workers.devices import translate_model_errors
from segmentation.models import Inference


@dataclass(frozen=True)
class ExternalImage:
    """A file that is not in the collection, with its features extracted."""

    id: str
    label: str
    content: Content
    feature_version: FeatureVersion
    extracted: ExtractedImage

    def store(self, store: Store) -> int:
        """Store it as an example, and return its number. Call it in the transaction that marks it.

        An example that nothing has marked may be deleted at any time.
        """
        number = store.images.find_number(self.id)
        if number is not None:
            return number
        if store.feature_versions.read_current().number != self.feature_version.number:
            raise LcbirError("The collection has just been given new features: try again.")
        location = store.originals.save_copy(self.id, self.content, self.label)
        return self.extracted.insert(store, self.feature_version, self.id, location)


def find_image_number(store: Store, image: PathLike | Upload) -> int | None:
    """Return the number of the image that an id names or a file holds, if it is stored.

    A file that has gone means the image that it held. A RAW or a JPEG means its indexed twin. A
    clip gives its first frame.
    """
    if is_image_id(image):
        number = store.images.find_number(str(image))
        if number is None:
            raise LcbirError(f"No image here has the id {image}: use a hit of this collection.")
        return number
    path, _ = _get_path_and_label(image)
    if not os.path.exists(path) and (number := store.files.find_number(path)):
        return number
    if _is_clip(image):
        return _find_first_frame(store, path)
    if number := store.images.find_number(hash_content(load_content(path))):
        return number
    for twin in list_true_twins(path, Siblings.in_folder(path.parent)):
        if number := store.files.find_number(twin):
            return number
    return None


def resolve_image(
    store: Store, inference: Inference, image: PathLike | Upload
) -> int | ExternalImage:
    """Return a stored image's number, or else the file as an external image."""
    number = find_image_number(store, image)
    if number is not None:
        return number
    path, label = _get_path_and_label(image)
    if _is_clip(image):
        raise LcbirError(
            f"{label} is a clip that this collection lacks, or that has changed: add it first."
        )
    outside = read_sidecars(path, Siblings.in_folder(path.parent))
    file = ImageFile(load_content(path), outside.orientation)
    external = extract_external(store, inference, file, label)
    extracted = external.extracted
    # Its metadata may have been edited since the last rescan.
    edited = find_edited_in_place(store, path, extracted)
    if edited and edited.turn != 1:
        raise LcbirError(f"{label} has been turned since it was indexed: rescan it first.")
    if edited:
        return edited.photo.number
    extracted = replace(extracted, taken=outside.choose_date(extracted.taken))
    return replace(external, extracted=extracted)


def extract_external(
    store: Store, inference: Inference, file: ImageFile, label: str
) -> ExternalImage:
    """Extract one file's features in this process, to match the collection's. Nothing is stored."""
    version = store.feature_versions.read_current()
    extracted = extract_here(version, inference, file, label)
    return ExternalImage(hash_content(file.content), label, file.content, version, extracted)


def extract_here(
    version: FeatureVersion, inference: Inference, file: ImageSource, label: str
) -> ExtractedImage:
    """Extract one image's features in this process, or raise an error that names its label."""
    if not can_extract(version):
        raise LcbirError(
            f"{label} cannot be compared with regions from another version of lcbir: run "
            "`lcbir redescribe` on the collection, which keeps its marks."
        )
    with translate_model_errors():
        (outcome,) = extract_features([file], version, read_pixel_limit(), inference)
    if isinstance(outcome, str):
        raise LcbirError(f"{label} cannot be an example: {outcome}.")
    return outcome


def _is_clip(image: PathLike | Upload) -> bool:
    path, label = _get_path_and_label(image)
    return os.path.isfile(path) and holds_clip(
        SourceFile(label, lambda: path.open("rb"), 0, is_named=True)
    )


def _find_first_frame(store: Store, path: Path) -> int | None:
    for photo in store.images.read_photos(filter(None, [store.files.find_number(path)])):
        if any(each.path == path and each.is_unchanged() for each in photo.locations):
            return photo.number
    return next(iter(store.clips.list_frames(hash_clip(path))), None)


def _get_path_and_label(image: PathLike | Upload) -> tuple[Path, str]:
    if isinstance(image, Upload):
        return image.path, image.name
    path = parse_path(image)
    return path, display_path(path)
