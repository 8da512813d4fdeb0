"""Looking at images: a varied overview, the original file, and regions put into words."""

import io

import numpy as np
from PIL import Image
from skimage.filters import scharr
from skimage.measure import regionprops

from lcbir._errors import LcbirError
from lcbir._indexing.sources import content_id, read_image
from lcbir._storage.images import Photo, Store
from mil._embedding import unit

# The varied images are chosen among this many, so that a large collection is not read whole.
OVERVIEW_POOL = 400


def overview(store: Store, numbers: np.ndarray, varied: int, seed: int) -> np.ndarray:
    """Shuffle images, leading with `varied` of them that are unlike each other."""
    from sklearn.cluster import kmeans_plusplus

    order = np.random.default_rng(seed).permutation(numbers)
    if len(order) <= varied:
        return order
    wholes = unit(store.descriptors(order[:OVERVIEW_POOL].tolist(), "appearance")[1])
    leading = np.unique(kmeans_plusplus(wholes, varied, random_state=seed)[1])
    return np.append(order[leading], np.delete(order, leading))


def original(photo: Photo) -> bytes:
    """Return the image's file, if it is still the file that was indexed."""
    data = read_image(photo.place.path)
    if content_id(data) != photo.id:
        raise LcbirError(f"{photo.place.label} has changed since it was indexed: rescan it.")
    return data


def region_facts(store: Store, number: int) -> list[dict[str, str]]:
    """Return each region's mean colour, and its texture and shape in plain words."""
    labels = store.labels(number)
    image = Image.open(io.BytesIO(store.thumbnail(number))).resize(labels.shape[::-1])
    channels = np.dstack([np.asarray(image), scharr(np.asarray(image.convert("L"), float))])
    facts = []
    for region in regionprops(labels.astype(int) + 1, channels):
        *colour, edges = region.intensity_mean
        texture = ("smooth", "soft", "textured", "busy")[np.digitize(edges, (4, 10, 22))]
        upright = abs(region.orientation) < np.pi / 4
        form = "compact" if region.eccentricity < 0.85 else "tall" if upright else "wide"
        facts.append(
            {
                "colour": "#" + bytes(round(value) for value in colour).hex(),
                "texture": texture,
                "shape": f"{form}, {region.area / labels.size:.0%}",
            }
        )
    return facts
