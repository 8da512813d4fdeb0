"""Images, highlights and regions in the form that the board's script draws."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from lcbir._hit import Hit
from lcbir._retrieval.highlight import Layout, highlight, lit_regions, outlines
from lcbir._retrieval.overview import region_facts
from lcbir._storage.images import Photo, Store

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
    return tile(hit._photo) | {
        "score": hit.score,
        "outline": outline(hit._ranking, hit._photo.number),
    }


def outline(ranking: "Ranking", number: int) -> str | None:
    """Return an image's highlight at the size of a tile, or None if all of it is lit."""
    lit = lit_regions(ranking.heat(number))
    return None if lit.all() else _small_outline(ranking.index.layout(number), lit.tobytes())


@lru_cache(maxsize=500)  # from one round to the next, most highlights stay the same
def _small_outline(layout: Layout, lit: bytes) -> str:
    return svg_path(highlight(layout.labels[::2, ::2], 1.0 * np.frombuffer(lit, bool))[0])


def svg_path(mask: np.ndarray) -> str:
    """Return a mask's outline in a 1000 x 1000 frame."""
    rings = (np.rint(1000 * ring[::2]).astype(int).ravel().tolist() for ring in outlines(mask))
    return "".join(f"M{' '.join(map(str, ring))}Z" for ring in rings)


def inspection(store: Store, ranking: "Ranking | None", number: int) -> dict[str, Any]:
    """Return all that the large view shows of an image."""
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
            path = svg_path(store.labels(other) == part)
            resembles.append(tile(store.photos([other])[0]) | {"outline": path, "score": likeness})
    (hit,) = ranking.hits([number])
    full = {} if hit.mask().all() else {"outline": svg_path(hit.mask())}
    return hit_tile(hit) | full | {"regions": regions, "resembles": resembles}
