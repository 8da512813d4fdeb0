"""Images, highlights and regions in the form that the board's script draws."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lcbir._hit import Hit
from lcbir._store import Photo, Store

if TYPE_CHECKING:
    from lcbir._retrieval.ranking import Ranking

RESEMBLANCES = 4


def tile(photo: Photo) -> dict[str, Any]:
    return {
        "id": photo.id,
        "label": photo.place.label,
        "size": photo.size,
        "missing": photo.missing,
    }


def hit_tile(hit: Hit) -> dict[str, Any]:
    mask = hit.mask()
    outline = None if mask.all() else svg_path(mask)
    return tile(hit._photo) | {"score": hit.score, "outline": outline}


def svg_path(mask: np.ndarray) -> str:
    """Return a mask's outline in a 1000 x 1000 frame."""
    from lcbir._retrieval.highlight import outlines

    rings = (np.rint(1000 * ring[::2]).astype(int).ravel().tolist() for ring in outlines(mask))
    return "".join(f"M{' '.join(map(str, ring))}Z" for ring in rings)


def inspection(store: Store, ranking: "Ranking | None", number: int) -> dict[str, Any]:
    """Return all that the large view shows of an image."""
    from lcbir._inspect import region_facts
    from lcbir._retrieval.highlight import highlight

    labels, facts = store.labels(number), region_facts(store, number)
    regions: list[dict[str, Any]] = [
        {**fact, "outline": svg_path(labels == i), "box": highlight(labels, alone)[1][0]}
        for i, (fact, alone) in enumerate(zip(facts, np.eye(len(facts)), strict=True))
    ]
    if ranking is None or number > len(ranking.index):
        return tile(store.photos([number])[0]) | {"regions": regions, "resembles": []}
    resembles = []
    if ranking.model.regions is not None:
        for region, score in zip(regions, ranking.region_scores(number).tolist(), strict=True):
            region["score"] = score
        for other, part, likeness in ranking.resemblances(number)[:RESEMBLANCES]:
            outline = svg_path(store.labels(other) == part)
            resembles.append(
                tile(store.photos([other])[0]) | {"outline": outline, "score": likeness}
            )
    return hit_tile(ranking.hits([number])[0]) | {"regions": regions, "resembles": resembles}
