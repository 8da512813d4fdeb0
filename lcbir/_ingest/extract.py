"""From a file to what is stored for its image. This is what the workers run."""

import io
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from PIL import Image

from lcbir._core.files import Content, explain_read_error
from lcbir._core.threads import single_threaded
from lcbir._core.types import Location
from lcbir._storage.descriptors import ImageFeatures, PackedDescriptor, pack_labels, unpack_labels
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.fingerprints import compute_fingerprint
from lcbir._storage.store import Store
from lcbir._workers.passes import TransientReason
from segmentation.extractors import EXTRACTORS, Extractor, Regions, StoredRegions
from segmentation.extractors.descriptors import DESCRIPTORS, select_descriptors
from segmentation.media import NoMemoryError, Picture, UnreadableImageError, decode, encode
from segmentation.models import Inference, ModelFiles

# Enough for the network, and small enough that a 12-megapixel JPEG decodes at an eighth.
WORKING_SIDE = 448


class ImageFile(NamedTuple):
    """A file for a worker, and the orientation that its sidecar gives."""

    content: Content
    orientation: int | None = None

    @property
    def held(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else 0


@dataclass(frozen=True)
class ExtractedImage:
    """`orientation` is the sidecar's, by which it was turned in place of the file's `own`."""

    size: tuple[int, int]
    thumbnail: bytes
    description: ImageFeatures
    taken: datetime | None = None
    orientation: int | None = None
    own: int = field(default=1, compare=False)
    warning: str | None = None
    miniature: bytes | None = None

    def insert(self, store: Store, edition: FeatureVersion, image_id: str, place: Location) -> int:
        number = store.images.insert(image_id, self.size, self.thumbnail, place)
        store.images.set_dates({number: self.taken})
        store.images.set_orientation(number, self.orientation)
        store.descriptors.write(edition, number, self.description)
        if self.miniature:
            store.fingerprints.keep(number, self.miniature)
        return number


def make_feature_version(extractor: Extractor, asked: Container[str] = ()) -> FeatureVersion:
    """Return what this lcbir makes with an extractor, and the descriptors `asked` for."""
    layers = {one.name: one.version for one in select_descriptors(extractor, asked)}
    return FeatureVersion(extractor.name, extractor.version, layers)


def can_extract(edition: FeatureVersion) -> bool:
    """Tell whether this lcbir makes the very regions and descriptors that an edition holds."""
    return all(ours == theirs for ours, theirs in _versions(edition))


def is_newer(edition: FeatureVersion) -> bool:
    """Tell whether an edition holds anything that only a later lcbir could make again."""
    return any(ours < theirs for ours, theirs in _versions(edition))


def _versions(edition: FeatureVersion) -> list[tuple[int, int]]:
    """Pair this lcbir's version of each part, or -1, with the edition's."""
    parts = [
        (EXTRACTORS.get(edition.extractor), edition.version),
        *((DESCRIPTORS.get(name), version) for name, version in edition.descriptors.items()),
    ]
    return [(part.version if part else -1, version) for part, version in parts]


def required_models(edition: FeatureVersion) -> list[ModelFiles]:
    own = [DESCRIPTORS[name].model for name in edition.descriptors]
    return [model for model in (EXTRACTORS[edition.extractor].model, *own) if model]


def extract_features(
    files: Sequence[ImageFile], edition: FeatureVersion, max_pixels: int, inference: Inference
) -> list[ExtractedImage | str]:
    """Return each file's record, or the reason that it has none, in the order given."""
    outcomes = [_decoded(file, max_pixels) for file in files]
    pictures = [outcome for outcome in outcomes if isinstance(outcome, Picture)]
    records = iter(_records(pictures, edition, inference) if pictures else [])
    return [
        outcome
        if isinstance(outcome, str)
        else replace(next(records), orientation=file.orientation)
        for file, outcome in zip(files, outcomes, strict=True)
    ]


def _decoded(file: ImageFile, max_pixels: int) -> Picture | str:
    try:
        return decode(file.content, WORKING_SIDE, max_pixels, file.orientation)
    except NoMemoryError as error:
        return TransientReason(error)
    except OSError as error:
        return TransientReason(explain_read_error(error))
    except UnreadableImageError as error:
        return str(error)


def extract_from_thumbnails(
    kept: Sequence[tuple[bytes, bytes]], edition: FeatureVersion, name: str, inference: Inference
) -> list[PackedDescriptor]:
    """Return a descriptor that needs only each image's stored thumbnail and labels."""
    tiles = EXTRACTORS[edition.extractor].tiles
    images = [
        StoredRegions(Image.open(io.BytesIO(jpeg)), unpack_labels(png), tiles) for jpeg, png in kept
    ]
    with single_threaded():
        return _packed(name, images, inference)


def _records(
    pictures: Sequence[Picture], edition: FeatureVersion, inference: Inference
) -> list[ExtractedImage]:
    extractor = EXTRACTORS[edition.extractor]
    with single_threaded():
        cuts = extractor.segment([picture.image for picture in pictures], inference)
        kept = [_kept(regions, extractor.thumbnail_side) for regions in cuts]
        layers = {
            name: extract_from_thumbnails(kept, edition, name, inference)
            if DESCRIPTORS[name].model
            else _packed(name, cuts, inference)
            for name in edition.descriptors
        }
    records = []
    for i, (one, (thumbnail, labels)) in enumerate(zip(pictures, kept, strict=True)):
        packed = {name: each[i] for name, each in layers.items()}
        description = ImageFeatures(int(cuts[i].labels.max()) + 1, labels, packed)
        facts = one.taken, None, one.orientation, one.warning
        records.append(
            ExtractedImage(one.size, thumbnail, description, *facts, compute_fingerprint(one.image))
        )
    return records


def _packed(
    name: str, images: Sequence[Regions | StoredRegions], inference: Inference
) -> list[PackedDescriptor]:
    described = DESCRIPTORS[name].extract(images, inference)
    return [
        PackedDescriptor.of(one.regions, one.whole, DESCRIPTORS[name].coarse) for one in described
    ]


def _kept(regions: Regions, side: int) -> tuple[bytes, bytes]:
    small = regions.image.copy()
    small.thumbnail((side, side))
    thumbnail = encode(small, "JPEG", quality=68, optimize=True)
    return thumbnail, pack_labels(regions.labels)
