"""From a file to what is stored for its image. This is what the workers run."""

import io
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from PIL import Image

from lcbir._core.files import Content, why_unreadable
from lcbir._core.threads import one_thread
from lcbir._core.types import Place
from lcbir._storage.descriptors import Description, Packed, pack_labels, unpack_labels
from lcbir._storage.feature_versions import Edition
from lcbir._storage.fingerprints import miniature
from lcbir._storage.store import Store
from lcbir._workers.passes import Passing
from segmentation.extractors import EXTRACTORS, Extractor, Outlined, Regions
from segmentation.extractors.descriptors import DESCRIPTORS, descriptors_for
from segmentation.media import NoMemoryError, Picture, UnreadableImageError, decode, encode
from segmentation.models import Model

# Enough for the network, and small enough that a 12-megapixel JPEG decodes at an eighth.
WORKING_SIDE = 448


class Sent(NamedTuple):
    """A file for a worker, and the orientation that its sidecar gives."""

    content: Content
    orientation: int | None = None

    @property
    def held(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else 0


@dataclass(frozen=True)
class Record:
    """`orientation` is the sidecar's, by which it was turned in place of the file's `own`."""

    size: tuple[int, int]
    thumbnail: bytes
    description: Description
    taken: datetime | None = None
    orientation: int | None = None
    own: int = field(default=1, compare=False)
    warning: str | None = None
    miniature: bytes | None = None

    def insert(self, store: Store, edition: Edition, image_id: str, place: Place) -> int:
        number = store.images.insert(image_id, self.size, self.thumbnail, place)
        store.images.set_dates({number: self.taken})
        store.images.set_orientation(number, self.orientation)
        store.descriptors.write(edition, number, self.description)
        if self.miniature:
            store.miniatures.keep(number, self.miniature)
        return number


def edition_of(extractor: Extractor, asked: Container[str] = ()) -> Edition:
    """Return what this lcbir makes with an extractor, and the descriptors `asked` for."""
    layers = {one.name: one.version for one in descriptors_for(extractor, asked)}
    return Edition(extractor.name, extractor.version, layers)


def can_describe(edition: Edition) -> bool:
    """Tell whether this lcbir makes the very regions and descriptors that an edition holds."""
    return all(ours == theirs for ours, theirs in _versions(edition))


def is_newer(edition: Edition) -> bool:
    """Tell whether an edition holds anything that only a later lcbir could make again."""
    return any(ours < theirs for ours, theirs in _versions(edition))


def _versions(edition: Edition) -> list[tuple[int, int]]:
    """Pair this lcbir's version of each part, or -1, with the edition's."""
    parts = [
        (EXTRACTORS.get(edition.extractor), edition.version),
        *((DESCRIPTORS.get(name), version) for name, version in edition.layers.items()),
    ]
    return [(part.version if part else -1, version) for part, version in parts]


def models_of(edition: Edition) -> list[Model]:
    own = [DESCRIPTORS[name].model for name in edition.layers]
    return [model for model in (EXTRACTORS[edition.extractor].model, *own) if model]


def describe(
    files: Sequence[Sent], edition: Edition, max_pixels: int, device: str = "cpu"
) -> list[Record | str]:
    """Return each file's record, or the reason that it has none, in the order given."""
    outcomes = [_decoded(file, max_pixels) for file in files]
    pictures = [outcome for outcome in outcomes if isinstance(outcome, Picture)]
    records = iter(_records(pictures, edition, device) if pictures else [])
    return [
        outcome
        if isinstance(outcome, str)
        else replace(next(records), orientation=file.orientation)
        for file, outcome in zip(files, outcomes, strict=True)
    ]


def _decoded(file: Sent, max_pixels: int) -> Picture | str:
    try:
        return decode(file.content, WORKING_SIDE, max_pixels, file.orientation)
    except NoMemoryError as error:
        return Passing(error)
    except OSError as error:
        return Passing(why_unreadable(error))
    except UnreadableImageError as error:
        return str(error)


def describe_kept(
    kept: Sequence[tuple[bytes, bytes]], edition: Edition, name: str, device: str = "cpu"
) -> list[Packed]:
    """Return a descriptor that needs only each image's stored thumbnail and labels."""
    tiles = EXTRACTORS[edition.extractor].tiles
    images = [
        Outlined(Image.open(io.BytesIO(jpeg)), unpack_labels(png), tiles) for jpeg, png in kept
    ]
    with one_thread():
        return _packed(name, images, device)


def _records(pictures: Sequence[Picture], edition: Edition, device: str) -> list[Record]:
    extractor = EXTRACTORS[edition.extractor]
    with one_thread():
        cuts = extractor.cut([picture.image for picture in pictures], device)
        kept = [_kept(regions, extractor.side) for regions in cuts]
        layers = {
            name: describe_kept(kept, edition, name, device)
            if DESCRIPTORS[name].model
            else _packed(name, cuts, device)
            for name in edition.layers
        }
    records = []
    for i, (one, (thumbnail, labels)) in enumerate(zip(pictures, kept, strict=True)):
        packed = {name: each[i] for name, each in layers.items()}
        description = Description(int(cuts[i].labels.max()) + 1, labels, packed)
        facts = one.taken, None, one.orientation, one.warning
        records.append(Record(one.size, thumbnail, description, *facts, miniature(one.image)))
    return records


def _packed(name: str, images: Sequence[Regions | Outlined], device: str) -> list[Packed]:
    described = DESCRIPTORS[name].describe(images, device)
    return [Packed.of(one.regions, one.whole, DESCRIPTORS[name].coarse) for one in described]


def _kept(regions: Regions, side: int) -> tuple[bytes, bytes]:
    small = regions.image.copy()
    small.thumbnail((side, side))
    thumbnail = encode(small, "JPEG", quality=68, optimize=True)
    return thumbnail, pack_labels(regions.labels)
