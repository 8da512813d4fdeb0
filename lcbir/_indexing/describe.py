"""From a file's bytes to what is stored for its image. This is what the workers run."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from lcbir._storage.descriptors import Description, Packed
from lcbir._storage.editions import Edition
from lcbir._util.threads import one_thread
from segmentation.extractors import EXTRACTORS, Extractor
from segmentation.extractors.descriptors import DESCRIPTORS, descriptors_for
from segmentation.media import Picture, UnreadableImageError, decode, encode
from segmentation.models import Model

# Enough for the network, and small enough that a 12-megapixel JPEG decodes at an eighth.
WORKING_SIDE = 448
THUMBNAIL_SIDE = 360


@dataclass(frozen=True)
class Record:
    size: tuple[int, int]
    thumbnail: bytes
    description: Description


def edition_of(extractor: Extractor) -> Edition:
    """Return the edition that this lcbir makes with an extractor."""
    layers = {one.name: one.version for one in descriptors_for(extractor)}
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
    return [model] if (model := EXTRACTORS[edition.extractor].model) else []


def describe(
    files: Sequence[bytes], edition: Edition, max_pixels: int, device: str = "cpu"
) -> list[Record | str]:
    """Return each file's record, or the reason that it has none, in the order given."""
    outcomes = [_decoded(data, max_pixels) for data in files]
    pictures = [outcome for outcome in outcomes if isinstance(outcome, Picture)]
    records = iter(_records(pictures, edition, device) if pictures else [])
    return [outcome if isinstance(outcome, str) else next(records) for outcome in outcomes]


def _decoded(data: bytes, max_pixels: int) -> Picture | str:
    try:
        return decode(data, WORKING_SIDE, max_pixels=max_pixels)
    except UnreadableImageError as error:
        return str(error)


def _records(pictures: Sequence[Picture], edition: Edition, device: str) -> list[Record]:
    with one_thread():
        cuts = EXTRACTORS[edition.extractor].cut([picture.image for picture in pictures], device)
        layers = {name: DESCRIPTORS[name].describe(cuts, device) for name in edition.layers}
    records = []
    for i, (picture, regions) in enumerate(zip(pictures, cuts, strict=True)):
        packed = {name: Packed.of(each[i].regions, each[i].whole) for name, each in layers.items()}
        labels = encode(Image.fromarray(regions.labels), "PNG")
        description = Description(int(regions.labels.max()) + 1, labels, packed)
        records.append(Record(picture.size, _thumbnail(picture.image), description))
    return records


def _thumbnail(image: Image.Image) -> bytes:
    small = image.copy()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return encode(small, "JPEG", quality=68, optimize=True)
