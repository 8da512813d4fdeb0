"""Images, highlights and regions in the form that the board's script draws."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from lcbir import Collection, Hit, Search
from lcbir._api.results import Results
from lcbir._core.types import Mark, Object, Photo, Settings
from lcbir._review.region_facts import region_facts
from segmentation.outlines import mask_to_rings

RESEMBLANCES = 4


def tile(photo: Photo) -> dict[str, Any]:
    return {
        "id": photo.id,
        "label": photo.location.label,
        "size": photo.size,
        "orientation": photo.orientation or 0,
        "missing": photo.missing,
        "taken": photo.taken and photo.taken.isoformat(" ", "minutes"),
    }


def object_tile(one: Object) -> dict[str, Any]:
    return {key: getattr(one, key) for key in ("box", "outline", "source", "quick", "score")}


def mark_tile(photo: Photo, mark: Mark) -> dict[str, Any]:
    return tile(photo) | {
        "relevant": mark.relevant,
        "outside": photo.external,
        "objects": list(map(object_tile, mark.objects)),
    }


def progress(search: Search) -> dict[str, Any]:
    """Return [looks, finds] for each page so far, and how the latest check stands."""
    check = search.tally.check()
    facts = check and vars(check) | {"sample": len(check.sample), "left": check.most_left}
    return {"pages": search.tally.pages(), "check": facts}


def settings_stamp(settings: Settings) -> str:
    """Return what a tab compares to learn that another has changed how its search ranks."""
    return repr(replace(settings, above=None, marked=None, later=0))


def hit_tile(hit: Hit, *, lit: bool = True) -> dict[str, Any]:
    highlight = outline(hit) if lit else None
    return tile(hit.photo) | {"score": hit.score, "match": hit.is_match, "outline": highlight}


def outline(hit: Hit) -> str | None:
    """Return a highlight at the size of a tile, or None if all of the image is lit."""
    mask = hit.mask()[::2, ::2]
    return None if mask.all() else _small_outline(mask.tobytes(), len(mask))


@lru_cache(maxsize=500)  # from one round to the next, most highlights stay the same
def _small_outline(mask: bytes, rows: int) -> str:
    return svg_path(np.frombuffer(mask, bool).reshape(rows, -1))


def svg_path(mask: np.ndarray) -> str:
    """Return a mask's outline in a 1000 x 1000 frame."""
    rings = (np.rint(1000 * ring[::2]).astype(int).ravel().tolist() for ring in mask_to_rings(mask))
    return "".join(f"M{' '.join(map(str, ring))}Z" for ring in rings)


def inspection(collection: Collection, results: Results | None, photo: Photo) -> dict[str, Any]:
    """Return what the large view says of an image: its regions, and what the best resembles."""
    labels = collection.regions(photo)
    facts = region_facts(labels, collection.thumbnail(photo))
    regions: list[dict[str, Any]] = [
        {**fact, "outline": svg_path(labels == i)} for i, fact in enumerate(facts)
    ]
    if results is None or not (hits := results.hits([photo])):
        return {"regions": regions, "resembles": []}
    (hit,) = hits
    if (scores := results.region_scores(hit)) is not None:
        for region, score in zip(regions, scores.tolist(), strict=True):
            region["score"] = score
    resembles = [
        tile(other) | {"outline": svg_path(part), "score": likeness}
        for other, part, likeness in results.resemblances(hit, RESEMBLANCES)
    ]
    return {"regions": regions, "resembles": resembles, "score": hit.score}
