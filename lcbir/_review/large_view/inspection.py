"""Why one photo scores as it does, for the large view: its regions, and what they resemble."""

import io
from typing import Any

import numpy as np
from PIL import Image
from skimage.filters import scharr
from skimage.measure import regionprops

from lcbir._core.types import Photo
from lcbir._ranking.result import Ranking
from lcbir._review.collection import AppCollection
from lcbir._review.screen import BrowserModel, PhotoInfo
from lcbir._review.tiles import is_ranked, outline_mask
from lcbir._storage.store import Store

# The large view shows this many regions of relevant photos.
SHOWN_SIMILAR_REGIONS = 4
# The words for a region's texture, from the weakest edges to the strongest.
TEXTURES = "smooth", "soft", "textured", "busy"
# The mean strengths of edge, in grey levels, at which each of those words gives way to the next.
TEXTURE_BOUNDS = 4, 10, 22
# A region whose ellipse is less eccentric than this is called compact.
MAX_COMPACT_ECCENTRICITY = 0.85


class RegionInfo(BrowserModel):
    """One region: its outline, its mean colour as "#rrggbb", and its texture and shape in words."""

    outline: str
    colour: str
    texture: str
    shape: str
    score: float | None


class SimilarPart(PhotoInfo):
    """A relevant photo, with the region of it that is most like the inspected photo's best."""

    outline: str
    similarity: float


class Inspection(BrowserModel):
    """What the large view says of a photo. Without a ranking, it has only unscored regions."""

    regions: list[RegionInfo]
    similar: list[SimilarPart]
    score: float | None = None


def inspect_photo(collection: AppCollection, photo: Photo, ranking: Ranking | None) -> Inspection:
    """Return a photo's regions, and how a ranking scores them."""
    store = collection.backend.store

    def inspect() -> Inspection:
        if ranking is None or not is_ranked(ranking, photo):
            return Inspection(regions=_describe_regions(store, photo, None), similar=[])
        region_scores = ranking.highlights.score_regions(photo.number)
        return Inspection(
            regions=_describe_regions(store, photo, region_scores),
            similar=_find_similar_parts(store, photo, ranking),
            score=float(ranking.score(np.array([photo.number])).scores[0]),
        )

    return collection.backend.run_maintained(inspect)


def _describe_regions(store: Store, photo: Photo, scores: np.ndarray | None) -> list[RegionInfo]:
    labels = store.descriptors.read_labels(store.feature_versions.read_current(), photo.number)
    thumbnail = Image.open(io.BytesIO(store.images.read_thumbnail(photo.number)))
    image = thumbnail.resize(labels.shape[::-1])
    edges = scharr(np.asarray(image.convert("L"), float))
    channels = np.dstack([np.asarray(image), edges])
    regions = []
    for index, region in enumerate(regionprops(labels.astype(int) + 1, channels)):
        *colour, edge_strength = region.intensity_mean
        regions.append(
            RegionInfo(
                outline=outline_mask(labels == index),
                colour="#" + bytes(round(value) for value in colour).hex(),
                texture=TEXTURES[np.digitize(edge_strength, TEXTURE_BOUNDS)],
                shape=f"{_name_shape(region)}, {region.area / labels.size:.0%}",
                score=None if scores is None else float(scores[index]),
            )
        )
    return regions


def _name_shape(region: Any) -> str:
    """Return the word for the shape of one of scikit-image's regions."""
    if region.eccentricity < MAX_COMPACT_ECCENTRICITY:
        return "compact"
    return "tall" if abs(region.orientation) < np.pi / 4 else "wide"


def _find_similar_parts(store: Store, photo: Photo, ranking: Ranking) -> list[SimilarPart]:
    similar = ranking.highlights.find_similar_regions(photo.number)[:SHOWN_SIMILAR_REGIONS]
    return [
        SimilarPart.from_photo(
            relevant_photo,
            outline=outline_mask(ranking.index.read_region_map(number).labels == region),
            similarity=cosine,
        )
        for number, region, cosine in similar
        for relevant_photo in store.images.read_photos([number])
    ]
