"""One ranked image, and a list of them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lcbir._api.collection_backend import CollectionBackend
from lcbir._api.notebook import render_card
from lcbir._api.notices import list_notices, list_warnings
from lcbir._core.errors import RankingWarning, check_choice
from lcbir._core.filters import Filter
from lcbir._core.paths import PathLike
from lcbir._core.text import format_span
from lcbir._core.types import Box, ClipPart, Object, Photo, Reading, Span
from lcbir._objects.finder import ObjectFinder
from lcbir._ranking.result import Ranking
from lcbir._ranking.spans import find_best_groups
from lcbir._storage.store import Store
from segmentation.outlines import mask_to_rings, rings_to_path

# A notebook shows this many hits of a list, which is about a page.
NOTEBOOK_HITS = 48
# The hits' stored regions are checked, so that a ranking can repair them before they are read.
# With no limit only this many are, as checking them all would cost more than the ranking.
CHECKED_HITS = 100


@dataclass(init=False, unsafe_hash=True)
class Hit:
    """One ranked photo, or one span of a clip, as `Search.rank` returns it.

    A span is consecutive frames that match, or that score alike and do not. Its id, score,
    highlight and objects are those of its best frame.

    A box is (x0, y0, x1, y1), in fractions of the width and height of the upright image.

    Attributes
    ----------
    id : str
        The SHA-256 of the image's file, or for a frame a hash of its clip and its time.
    path : Path
        Where the file is, or was last seen.
    score : float
        Near 0 for an ordinary image, and near 1 for a relevant one.
    is_match : bool
        Whether the score reaches the search's threshold, or its burst was moved above that.
    taken : datetime or None
        When the photo was taken or the clip began, by the camera's clock.
    span : (float, float) or None
        In a clip, the seconds at which the span starts and ends.
    time : float or None
        In a clip, the seconds at which its best frame is shown.
    """

    id: str
    path: Path = field(compare=False)
    score: float
    is_match: bool
    taken: datetime | None = field(compare=False)
    span: Span | None
    time: float | None

    def __init__(
        self,
        photo: Photo,
        span: Span | None,
        score: float,
        store: Store,
        ranking: Ranking,
        finder: ObjectFinder,
    ) -> None:
        self.id = photo.id
        self.path = photo.location.path
        self.score = score
        self.is_match = score >= ranking.threshold or photo.number in ranking.carried
        self.taken = photo.taken
        self.span = span
        self.time = photo.frame.time if photo.frame else None
        self._photo = photo
        self._store = store
        self._highlights = ranking.highlights
        self._finder = finder

    @property
    def box(self) -> Box:
        """The box of the highlight's best piece."""
        return self.boxes[0]

    @cached_property
    def boxes(self) -> list[Box]:
        """The box of each connected piece of the highlight, the best first."""
        return self._highlights.find_boxes(self._photo.number)

    @cached_property
    def part_boxes(self) -> dict[str, list[Box]]:
        """The boxes of each highlighted part of the words, by the part's text."""
        parts = self._highlights.list_parts(self._photo.number)
        return {
            each.query_part.text: list(each.highlights.find_pieces(self._photo.number))
            for each in parts
            if each.text_fit
        }

    def mask(self, part: str | None = None) -> np.ndarray:
        """Return the highlight: the regions that made the image match.

        Parameters
        ----------
        part : str, optional
            One of the keys of `part_boxes`, for that part's own highlight.

        Returns
        -------
        ndarray of bool, shape (rows, columns)
            It spans the upright image, at a reduced size.
        """
        if part is None:
            return self._highlights.compute_mask(self._photo.number)
        masks = self._highlights.compute_masks(self._photo.number)
        check_choice("highlighted part", part, masks)
        return masks[part]

    def objects(self, *, quick: bool = False) -> list[Object]:
        """Return each whole instance of the thing in the image, as the search stood when it ranked.

        If none reaches `Search.object_threshold`, this is the best guess, so heed its score. An
        image takes a second or so the first time, in any search, and so do the few that the search
        learns from. A model is downloaded on first use. If it cannot be had, this warns and returns
        the pieces of the highlight, as it does with classic features.

        Parameters
        ----------
        quick : bool
            Return the pieces of the highlight, which is instant.

        Returns
        -------
        list of Object
            The objects, the best first.
        """
        proposals = self._finder.propose(self._photo, quick=quick)
        return proposals.objects or proposals.best_guess

    def picture(self) -> Image.Image:
        """Read the photo, or the span's best frame, from its file.

        Returns
        -------
        PIL.Image.Image
            It is upright, in sRGB and at full size, so the boxes lie on it.
        """
        return self._photo.read_picture()

    def _repr_html_(self) -> str:
        caption = f"{self.score:z.2f} match" if self.is_match else f"{self.score:z.2f}"
        caption += f", {format_span(self.span)}" if self.span else ""
        outline = rings_to_path(mask_to_rings(self.mask()))
        thumbnail = self._store.images.read_thumbnail(self._photo.number)
        return render_card(thumbnail, outline, str(self.path), caption)


class Hits(list[Hit]):
    """A list of hits. A notebook shows it, and any slice of it, as pictures.

    Attributes
    ----------
    notices : list of str
        Sentences about the ranking, such as that no photo clearly shows the words.
    reading : Reading or None
        The parts that the words were read as, if there were words.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), notices: Iterable[str] = (), reading: Reading | None = None
    ) -> None:
        super().__init__(hits)
        self.notices = list(notices)
        self.reading = reading

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return Hits(part, self.notices, self.reading) if isinstance(index, slice) else part

    def _repr_html_(self) -> str:
        cards = "".join(Hit._repr_html_(hit) for hit in self[:NOTEBOOK_HITS])
        if len(self) > NOTEBOOK_HITS:
            return f"{cards}<p>and {len(self) - NOTEBOOK_HITS:,} more</p>"
        return cards or "<p>No hits.</p>"


ImageReference = PathLike | Hit


def to_path_or_id(image: ImageReference) -> PathLike:
    """Return how the back end names an image: a hit's id, or the path or id as it is."""
    return image.id if isinstance(image, Hit) else image


def to_clip_part(
    image: ImageReference, span: Span | None = None, time: float | None = None
) -> ClipPart:
    """Return an image with the part of it that is meant, which for a hit is by default its own."""
    if isinstance(image, Hit) and span is None and time is None:
        return ClipPart(image.id, image.span, image.time)
    return ClipPart(to_path_or_id(image), span, time)


def list_hits(
    backend: CollectionBackend, ranking: Ranking, limit: int | None, where: Filter, order: str
) -> Hits:
    """Return a ranking's best unmarked images that pass a filter."""
    store = backend.store
    finder = backend.make_finder(ranking)
    images = finder.filter_by_count(store.find_images(where), where)
    timeline = store.clips.read_timeline()
    groups = find_best_groups(timeline, ranking, ranking.select_unmarked(images), limit)
    group_of = {group[0]: group for group in groups}
    numbers, scores = ranking.score(np.fromiter(group_of, int))
    checked = numbers[:CHECKED_HITS] if limit is None else numbers
    store.descriptors.check_labels(store.feature_versions.read_current(), checked)
    score_of = dict(zip(numbers.tolist(), scores.tolist(), strict=True))
    photos = store.images.read_photos(score_of)
    if order == "date":
        photos.sort(key=Photo.get_sort_date)
    for warning in list_warnings(store, ranking, where):
        warnings.warn(warning, RankingWarning, stacklevel=5)
    notices = list_notices(store, ranking, where)
    if limit != 0 and not photos:
        notices.append(f"No unmarked photo is {where or 'left'}.")
    hits = []
    for photo in photos:
        span = timeline.get_span(group_of[photo.number]) if photo.frame else None
        hits.append(Hit(photo, span, score_of[photo.number], store, ranking, finder))
    return Hits(hits, notices, ranking.query.reading)
