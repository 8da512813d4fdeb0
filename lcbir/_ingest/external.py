"""Images as users name them: by id or by path, from inside the collection or from outside."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import Content, hash_content, load_content, pixel_limit
from lcbir._core.paths import PathLike, display_path, parse_path
from lcbir._core.siblings import Siblings, sidecar_orientation
from lcbir._core.types import IMAGE_ID, Upload
from lcbir._ingest.extract import ExtractedImage, ImageFile, can_extract, extract_features
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.store import Store
from lcbir._workers.devices import model_errors
from segmentation.models import Inference


@dataclass(frozen=True)
class ExternalImage:
    """An outside file, described but not yet stored."""

    id: str
    label: str
    content: Content
    feature_version: FeatureVersion
    record: ExtractedImage

    def store(self, store: Store) -> int:
        """Keep it without making it a member, in the transaction that marks it."""
        if (number := store.images.number_of(self.id)) is None:
            if store.feature_versions.current().number != self.feature_version.number:
                raise LcbirError("The collection has just been described anew: try again.")
            place = store.originals.keep(self.id, self.content, self.label)
            number = self.record.insert(store, self.feature_version, self.id, place)
        return number


def is_id(image: object) -> bool:
    return bool(
        isinstance(image, str) and re.fullmatch(IMAGE_ID, image) and not os.path.exists(image)
    )


def find_image_number(store: Store, image: PathLike | Upload) -> int | None:
    """Return the number of the image that an id names or a file holds, if it is stored."""
    if is_id(image):
        if (number := store.images.number_of(str(image))) is None:
            raise LcbirError(f"No image here has the id {image}: use a hit of this collection.")
        return number
    path = _file(image)[0]
    if not os.path.exists(path) and (number := store.files.number_at(path)) is not None:
        return number
    if number := store.images.number_of(hash_content(load_content(path))):
        return number
    twins = map(path.with_name, Siblings.in_folder(path.parent).twins(path.name))
    return next(filter(None, map(store.files.number_at, twins)), None)


def resolve_image(
    store: Store, inference: Inference, image: PathLike | Upload
) -> int | ExternalImage:
    """Return a stored image's number, or else describe the file."""
    if (number := find_image_number(store, image)) is not None:
        return number
    path, label = _file(image)
    return extract_external(
        store, inference, ImageFile(load_content(path), sidecar_orientation(path)), label
    )


def extract_external(
    store: Store, inference: Inference, file: ImageFile, label: str
) -> ExternalImage:
    if not can_extract(edition := store.feature_versions.current()):
        raise LcbirError(
            f"{label} cannot be compared with regions from another version of lcbir: run "
            "`lcbir redescribe` on the collection, which keeps its marks."
        )
    with model_errors():
        (record,) = extract_features([file], edition, pixel_limit(), inference)
    if isinstance(record, str):
        raise LcbirError(f"{label} cannot be an example: {record}.")
    return ExternalImage(hash_content(file.content), label, file.content, edition, record)


def _file(image: PathLike | Upload) -> tuple[Path, str]:
    if isinstance(image, Upload):
        return image.path, image.name
    return (path := parse_path(image)), display_path(path)
