"""Making the grid's tiles from photos, their scores and their highlights."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from lcbir._core.types import Photo
from lcbir._ranking.result import Ranking
from lcbir._review.screen import PartOutline, Tile
from segmentation.outlines import mask_to_rings

# The photos of each tile of a page, with the one on top first.
Bursts = Sequence[Sequence[Photo]]

# The side of the square frame that outlines are given in.
FRAME_SIZE = 1000
# From one ranking to the next most highlights stay the same, so this many are remembered.
CACHED_OUTLINES = 500


def make_unscored_tiles(
    bursts: Bursts, ranking: Ranking | None = None, outlines: Mapping[str, str | None] | None = None
) -> list[Tile]:
    """Return tiles without scores. `outlines` gives some photos, by their ids, a highlight.

    A tile does not show whether it is a match of the `ranking`, but the grid asks before it rejects
    such photos wholesale.
    """
    outlines = outlines or {}
    numbers = np.array([photo.number for burst in bursts for photo in burst], int)
    matches = set(ranking.select_matches(numbers).tolist()) if ranking else set()

    def make_tile(photo: Photo, rest: Sequence[Photo] = ()) -> Tile:
        burst = [make_tile(frame) for frame in rest]
        return Tile.from_photo(
            photo, is_match=photo.number in matches, outline=outlines.get(photo.id), burst=burst
        )

    return [make_tile(top, rest) for top, *rest in bursts]


def make_scored_tiles(bursts: Bursts, ranking: Ranking) -> list[Tile]:
    """Return tiles with scores. Only a match that is on top of its tile gets its highlight."""
    photos = [photo for burst in bursts for photo in burst]
    scored = ranking.score(np.array([photo.number for photo in photos], int))
    score_of = dict(zip(scored.numbers.tolist(), scored.scores.tolist(), strict=True))
    matches = set(scored.numbers[ranking.is_match(scored)].tolist())
    outlines = outline_highlights(ranking, (top for top, *_ in bursts if top.number in matches))

    def make_tile(photo: Photo, rest: Sequence[Photo] = ()) -> Tile:
        return Tile.from_photo(
            photo,
            score=score_of[photo.number],
            is_match=photo.number in matches,
            outline=outlines.get(photo.id),
            part_outlines=_outline_parts(ranking, photo) if photo.id in outlines else [],
            burst=[make_tile(frame) for frame in rest],
        )

    return [make_tile(top, rest) for top, *rest in bursts]


def make_frame_tiles(frames: Sequence[Photo], ranking: Ranking | None) -> list[Tile]:
    """Return a tile without a highlight for each frame, with its score if it has one."""
    fields: dict[int, dict[str, object]] = {}
    if ranking:
        scored = ranking.score(np.array([frame.number for frame in frames], int))
        columns = (each.tolist() for each in (*scored, ranking.is_match(scored)))
        fields = {n: {"score": s, "is_match": match} for n, s, match in zip(*columns, strict=True)}
    return [Tile.from_photo(frame, **fields.get(frame.number, {})) for frame in frames]


def outline_highlights(ranking: Ranking, photos: Iterable[Photo]) -> dict[str, str | None]:
    """Map the id of each photo that the ranking knows to its highlight, at a tile's size.

    A highlight that covers the whole photo is None.
    """
    outlines = {}
    for photo in photos:
        if is_ranked(ranking, photo):
            mask = ranking.highlights.compute_mask(photo.number)[::2, ::2]
            outlines[photo.id] = None if mask.all() else _outline_cached(mask.tobytes(), len(mask))
    return outlines


def is_ranked(ranking: Ranking, photo: Photo) -> bool:
    """Tell whether a ranking can score a photo, which it cannot if that was added later."""
    return bool(ranking.index.has(np.array([photo.number]))[0])


def outline_mask(mask: np.ndarray) -> str:
    """Return a mask's outline as an SVG path, through every second point of its contours."""
    rings = (
        np.rint(FRAME_SIZE * ring[::2]).astype(int).ravel().tolist() for ring in mask_to_rings(mask)
    )
    return "".join(f"M{' '.join(map(str, ring))}Z" for ring in rings)


def _outline_parts(ranking: Ranking, photo: Photo) -> list[PartOutline]:
    wanted = ranking.query.reading.wanted if ranking.query.reading else []
    if len(wanted) < 2:
        return []
    masks = {
        text: mask[::2, ::2]
        for text, mask in ranking.highlights.compute_masks(photo.number).items()
    }
    return [
        PartOutline(part=wanted.index(text), outline=_outline_cached(mask.tobytes(), len(mask)))
        for text, mask in masks.items()
        if not mask.all()
    ]


@lru_cache(maxsize=CACHED_OUTLINES)
def _outline_cached(mask: bytes, rows: int) -> str:
    return outline_mask(np.frombuffer(mask, bool).reshape(rows, -1))
