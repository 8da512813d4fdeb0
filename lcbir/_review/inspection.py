"""Regions put into words, for the large view."""

import io

import numpy as np
from PIL import Image
from skimage.filters import scharr
from skimage.measure import regionprops


def region_facts(labels: np.ndarray, thumbnail: bytes) -> list[dict[str, str]]:
    """Return each region's mean colour, and its texture and shape in plain words."""
    image = Image.open(io.BytesIO(thumbnail)).resize(labels.shape[::-1])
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
