"""Feature extraction: from a file to all that is stored for its image. The workers run this."""

import io
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from lcbir._core.files import Content, explain_read_error
from lcbir._core.threads import single_threaded
from lcbir._core.types import Location, Photo
from lcbir._storage.descriptors import ImageFeatures, PackedDescriptor, pack_labels, unpack_labels
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.fingerprints import compute_fingerprint
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import TransientReason
from segmentation.changes import find_repeats
from segmentation.extractors import EXTRACTORS, Extractor, Regions, StoredRegions
from segmentation.extractors.descriptors import DESCRIPTORS, select_descriptors
from segmentation.media import NoMemoryError, Picture, UnreadableImageError, decode, encode
from segmentation.models import Inference, ModelFiles

if TYPE_CHECKING:
    from segmentation.video import FrameCursor

# Images are decoded at this size. It is enough for the network, and small enough that a
# 12-megapixel JPEG decodes at an eighth.
WORKING_SIDE = 448
# The JPEG quality of thumbnails. Some descriptors are computed from them, so it affects scores.
THUMBNAIL_QUALITY = 68
# The version that this lcbir has of an extractor or a descriptor that it does not know.
UNKNOWN_VERSION = -1


class ImageFile(NamedTuple):
    """A file for a worker, and the orientation that its sidecar gives."""

    content: Content
    orientation: int | None = None

    @property
    def bytes_in_memory(self) -> int:
        """How much memory it holds while it waits for a worker."""
        return len(self.content) if isinstance(self.content, bytes) else 0


class DecodedFrame(NamedTuple):
    """A clip's frame for a worker, which then needs no access to the clip."""

    picture: Picture
    orientation: None = None

    @property
    def bytes_in_memory(self) -> int:
        """How much memory it holds while it waits for a worker."""
        return 4 * self.picture.image.width * self.picture.image.height


ImageSource = ImageFile | DecodedFrame


class StoredImageLoader:
    """Loads stored images for the workers of `options`, or for this process, to see at `side`.

    It reads on within a clip, so frames are quick if they are asked for in order.
    """

    def __init__(self, options: WorkerOptions | None = None, side: int = WORKING_SIDE) -> None:
        self._options = options
        self._side = side
        self._clip_id = ""
        self._cursor: FrameCursor | None = None

    def load(self, photo: Photo) -> ImageSource:
        """Return a photo's file, or a frame's pixels."""
        from segmentation.video import ClipReader, FrameCursor  # the workers need none of it

        if not photo.frame:
            content = photo.read_original()
            sendable = self._options.make_sendable(content) if self._options else content
            return ImageFile(sendable, photo.orientation)
        with photo.open_clip() as path:
            if self._cursor is None or self._clip_id != photo.frame.clip_id:
                self._cursor, self._clip_id = FrameCursor(ClipReader(path)), photo.frame.clip_id
            return DecodedFrame(self._cursor.read_picture(photo.frame.time, self._side))


class ThumbnailAndLabels(NamedTuple):
    """An image's thumbnail as a JPEG, and its region labels as a PNG."""

    thumbnail: bytes
    labels: bytes


@dataclass(frozen=True)
class ExtractedImage:
    """All that is stored for one image.

    Attributes
    ----------
    size : (int, int)
        The upright original's width and height.
    thumbnail, fingerprint : bytes
        The upright picture as a small JPEG, and as a few pixels.
    features : ImageFeatures
        Its regions and their descriptors.
    taken : datetime or None
        When it was taken, if the file says.
    orientation : int or None
        The orientation from a sidecar, by which it was turned in place of `file_orientation`.
    file_orientation : int
        The orientation that the file itself gives.
    warning : str or None
        What part of the picture is lost, if the file is damaged.
    """

    size: tuple[int, int]
    thumbnail: bytes
    features: ImageFeatures
    fingerprint: bytes
    taken: datetime | None = None
    orientation: int | None = None
    file_orientation: int = field(default=1, compare=False)
    warning: str | None = None

    def insert(
        self, store: Store, version: FeatureVersion, image_id: str, location: Location
    ) -> int:
        """Store it as a new image, in the caller's transaction, and return its number."""
        number = store.images.insert(image_id, self.size, self.thumbnail, location)
        store.images.set_dates({number: self.taken})
        store.images.set_orientation(number, self.orientation)
        store.descriptors.write(version, number, self.features)
        store.fingerprints.write(number, self.fingerprint)
        return number


def make_feature_version(extractor: Extractor, optional: Container[str] = ()) -> FeatureVersion:
    """Return the version that this lcbir makes with an extractor and these optional descriptors."""
    descriptors = {
        descriptor.name: descriptor.version
        for descriptor in select_descriptors(extractor, optional)
    }
    return FeatureVersion(extractor.name, extractor.version, descriptors)


def can_extract(version: FeatureVersion) -> bool:
    """Tell whether this lcbir makes the very regions and descriptors of a feature version."""
    return all(ours == stored for ours, stored in _pair_versions(version))


def is_newer(version: FeatureVersion) -> bool:
    """Tell whether a feature version has anything that only a later lcbir could make again."""
    return any(ours < stored for ours, stored in _pair_versions(version))


def list_required_models(version: FeatureVersion) -> list[ModelFiles]:
    """Return the networks that extracting features of that version needs."""
    models = [EXTRACTORS[version.extractor].model]
    models += [DESCRIPTORS[name].model for name in version.descriptors]
    return [model for model in models if model]


def extract_features(
    files: Sequence[ImageSource], version: FeatureVersion, max_pixels: int, inference: Inference
) -> list[ExtractedImage | str]:
    """Return what to store for each file, or the reason that it gives nothing, in order."""
    decoded = [decode_file(file, max_pixels) for file in files]
    pictures = [outcome for outcome in decoded if isinstance(outcome, Picture)]
    extracted = iter(_extract_from_pictures(pictures, version, inference) if pictures else [])
    outcomes: list[ExtractedImage | str] = []
    for file, outcome in zip(files, decoded, strict=True):
        if isinstance(outcome, str):
            outcomes.append(outcome)
        else:
            outcomes.append(replace(next(extracted), orientation=file.orientation))
    return outcomes


def extract_from_thumbnails(
    images: Sequence[ThumbnailAndLabels], version: FeatureVersion, name: str, inference: Inference
) -> list[PackedDescriptor]:
    """Return, for each image, a descriptor that needs only its thumbnail and labels."""
    tiles = EXTRACTORS[version.extractor].tiles
    regions = [
        StoredRegions(Image.open(io.BytesIO(thumbnail)), unpack_labels(labels), tiles)
        for thumbnail, labels in images
    ]
    with single_threaded():
        return _extract_descriptor(name, regions, inference)


def _pair_versions(version: FeatureVersion) -> list[tuple[int, int]]:
    """Return this lcbir's version and the stored one, of the extractor and of each descriptor."""
    parts = [
        (EXTRACTORS.get(version.extractor), version.version),
        *((DESCRIPTORS.get(name), stored) for name, stored in version.descriptors.items()),
    ]
    return [(part.version if part else UNKNOWN_VERSION, stored) for part, stored in parts]


def decode_file(file: ImageSource, max_pixels: int, side: int = WORKING_SIDE) -> Picture | str:
    """Return a file's reduced, upright picture, or the reason that it has none."""
    if isinstance(file, DecodedFrame):
        return file.picture
    try:
        return decode(file.content, side, max_pixels, file.orientation)
    except NoMemoryError as error:
        return TransientReason(error)
    except OSError as error:
        return TransientReason(explain_read_error(error))
    except UnreadableImageError as error:
        return str(error)


def _extract_from_pictures(
    pictures: Sequence[Picture], version: FeatureVersion, inference: Inference
) -> list[ExtractedImage]:
    """Return what to store for each picture. One that repeats another takes its features."""
    side = EXTRACTORS[version.extractor].thumbnail_side
    images = [picture.image for picture in pictures]
    thumbnails = [_make_thumbnail(image, side) for image in images]
    originals = find_repeats(images) if images[1:] else [0]
    distinct = sorted(set(originals))
    features = _describe(
        [images[i] for i in distinct], [thumbnails[i] for i in distinct], version, inference
    )
    features_of = dict(zip(distinct, features, strict=True))
    return [
        ExtractedImage(
            size=picture.size,
            thumbnail=thumbnail,
            features=features_of[original],
            fingerprint=compute_fingerprint(picture.image),
            taken=picture.taken,
            file_orientation=picture.orientation,
            warning=picture.warning,
        )
        for picture, thumbnail, original in zip(pictures, thumbnails, originals, strict=True)
    ]


def _describe(
    images: Sequence[Image.Image],
    thumbnails: Sequence[bytes],
    version: FeatureVersion,
    inference: Inference,
) -> list[ImageFeatures]:
    extractor = EXTRACTORS[version.extractor]
    descriptors = {}
    with single_threaded():
        segmented = extractor.segment(images, inference)
        packed = [
            ThumbnailAndLabels(thumbnail, pack_labels(regions.labels))
            for thumbnail, regions in zip(thumbnails, segmented, strict=True)
        ]
        for name in version.descriptors:
            # A descriptor with a network of its own may be added later, from the thumbnails. It is
            # computed from them now too, so that it is the same whenever it comes.
            if DESCRIPTORS[name].model:
                descriptors[name] = extract_from_thumbnails(packed, version, name, inference)
            else:
                descriptors[name] = _extract_descriptor(name, segmented, inference)
    return [
        ImageFeatures(
            count=int(regions.labels.max()) + 1,
            labels=packed[i].labels,
            descriptors={name: by_image[i] for name, by_image in descriptors.items()},
        )
        for i, regions in enumerate(segmented)
    ]


def _extract_descriptor(
    name: str, images: Sequence[Regions | StoredRegions], inference: Inference
) -> list[PackedDescriptor]:
    descriptor = DESCRIPTORS[name]
    return [
        PackedDescriptor.pack(vectors.regions, vectors.whole, descriptor.coarse)
        for vectors in descriptor.extract(images, inference)
    ]


def _make_thumbnail(image: Image.Image, side: int) -> bytes:
    reduced = image.copy()
    reduced.thumbnail((side, side))
    return encode(reduced, "JPEG", quality=THUMBNAIL_QUALITY, optimize=True)
