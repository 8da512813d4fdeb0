"""Which images are frames of clips, and how those follow each other."""

from collections.abc import Iterable, Sequence

import numpy as np

from lcbir._core.types import Span


class Timeline:
    """A collection's kept frames. They are *consecutive* if one ends where the next starts.

    Each of the `rows` has a frame's image, its clip, its time and its end, in order of clip and
    time.

    >>> timeline = Timeline([(5, 1, 0, 2), (6, 1, 2, 3), (8, 1, 3, 9), (7, 2, 0, 1)])
    >>> timeline.group([8, 1, 7, 6])
    [[6, 8], [1], [7]]
    >>> timeline.list_frames(8, (1.5, 3.0)), timeline.get_span([6, 8])
    ([5, 6], (2.0, 9.0))
    """

    def __init__(self, rows: Sequence[tuple[int, int, float, float]]) -> None:
        columns = np.reshape(rows, (-1, 4)).T
        self._images, self._clips = columns[:2].astype(int)
        self._times, self._ends = columns[2:]
        # The last entry, which no frame has, answers for all higher numbers.
        self._positions = np.full(self._images.max(initial=0) + 2, -1)
        self._positions[self._images] = np.arange(len(self._images))

    def __bool__(self) -> bool:
        return len(self._images) > 0

    def has(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        """Tell which of some images are frames."""
        return self._find_positions(numbers) >= 0

    def select_photos(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return those of some images that are no frames."""
        images = np.asarray(numbers, int)
        return images[~self.has(images)] if self else images

    def get_clip(self, number: int) -> int | None:
        """Return the number of an image's clip, or None for a photo."""
        (position,) = self._find_positions([number])
        return None if position < 0 else int(self._clips[position])

    def count_clips(self, numbers: Sequence[int] | np.ndarray) -> int:
        """Return how many clips some images belong to."""
        positions = self._find_positions(numbers)
        return len(np.unique(self._clips[positions[positions >= 0]]))

    def get_span(self, frames: Sequence[int]) -> Span:
        """Return the time from the first of some frames of one clip to the end of the last."""
        positions = self._find_positions(frames)
        return float(self._times[positions].min()), float(self._ends[positions].max())

    def list_frames(self, number: int, span: Span | None = None) -> list[int]:
        """Return the frames of an image's clip in order, or those that overlap a span.

        A span without length has the frame that stands for that time. A photo gives itself.
        """
        clip = self.get_clip(number)
        if clip is None:
            return [number]
        positions = np.arange(*np.searchsorted(self._clips, [clip, clip + 1]))
        if span is not None:
            start, end = span
            times = self._times[positions]
            positions = positions[
                (self._ends[positions] > start) & ((times < end) | (times <= start))
            ]
        return list(self._images[positions].tolist())

    def find_previous(self, numbers: np.ndarray) -> np.ndarray:
        """Return the frame before each of some images that has one."""
        positions = self._find_positions(numbers)
        positions = positions[positions > 0]
        return np.asarray(
            self._images[positions - 1][self._clips[positions - 1] == self._clips[positions]]
        )

    def group(self, numbers: Iterable[int]) -> list[list[int]]:
        """Return distinct images as runs of consecutive frames, with each photo by itself.

        The groups are in the order in which the first image of each was given.
        """
        numbers = list(numbers)
        positions = self._find_positions(numbers)
        ordered = np.sort(positions[positions >= 0])
        earlier, later = ordered[:-1], ordered[1:]
        is_gap = (self._clips[earlier] != self._clips[later]) | (
            self._ends[earlier] != self._times[later]
        )
        runs = [run.tolist() for run in np.split(self._images[ordered], 1 + np.flatnonzero(is_gap))]
        run_of = {frame: run for run in runs for frame in run}
        groups = (run_of.get(number, [number]) for number in numbers)
        return list({group[0]: group for group in groups}.values())

    def _find_positions(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.asarray(self._positions.take(np.asarray(numbers, int), mode="clip"))
