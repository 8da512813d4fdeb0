"""From labelled photos to a retrieval task for each class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lcbir._bench.plan import MIN_CLASS_PHOTOS
from lcbir._core.errors import LcbirError
from lcbir._core.files import read_limited
from lcbir._core.paths import parse_path
from lcbir._core.types import Box
from lcbir._exchange.labels import LabelledPhotos
from lcbir._exchange.labels.listing import join_names
from mil.datasets import MAX_TEXT_BYTES, FormatError, read_csv

# A search starts from this many marks of each kind, if the class has enough photos.
FULL_MARKS = 5
# At most one in this many of a class's photos is marked, so that most are left to be found.
PHOTOS_PER_MARK = 3
# A note names at most this many classes.
MAX_CLASSES_NAMED = 100


@dataclass(frozen=True)
class RetrievalTask:
    """One class to search for, and the truth about it. Photos go by their ids.

    `relevant` has each relevant photo's true boxes, if any were given. A photo that is neither
    there nor in `irrelevant` counts neither way. `words` is what a user would type for the class.
    """

    label: str
    words: str
    relevant: dict[str, list[Box]]
    irrelevant: list[str]

    @property
    def n_marks(self) -> int:
        """The number of marks of each kind that a search starts from."""
        return min(FULL_MARKS, len(self.relevant) // PHOTOS_PER_MARK)


@dataclass(frozen=True)
class ClassFilter:
    """Which classes are neither too rare nor too common to be scored."""

    min_photos: int = MIN_CLASS_PHOTOS
    max_share: float = 1.0

    def accepts(self, task: RetrievalTask, n_photos: int) -> bool:
        """Return whether a class counts, in a set of that many photos."""
        return (
            self.min_photos <= len(task.relevant) <= self.max_share * n_photos
            and len(task.irrelevant) >= MIN_CLASS_PHOTOS
        )

    def __str__(self) -> str:
        """Return what a class needs, in words."""
        needs = f"at least {self.min_photos} readable photos with it and {MIN_CLASS_PHOTOS} without"
        if self.max_share < 1:
            needs += f", and no more than {self.max_share:.0%} of the photos with it"
        return needs


def make_tasks(
    photos: LabelledPhotos, indexed_ids: Mapping[Path, str], class_filter: ClassFilter
) -> list[RetrievalTask]:
    """Return a task for each class that passes the filter. `indexed_ids` are by path."""
    # In order of content, so that the draws do not depend on how the photos were indexed.
    all_ids = sorted(set(indexed_ids.values()))
    id_of_file = {file: indexed_ids.get(parse_path(file)) for file in photos.files}
    class_words = _read_class_words(photos.source)
    tasks = []
    for label, boxes_by_file in sorted(photos.boxes.items()):
        boxes = {id_of_file[file]: file_boxes for file, file_boxes in boxes_by_file.items()}
        difficult = {id_of_file[file] for file in photos.difficult.get(label, ())}
        with_class = boxes.keys() | difficult
        task = RetrievalTask(
            label,
            words=class_words.get(label) or label.replace("_", " "),
            relevant={photo_id: boxes[photo_id] for photo_id in all_ids if photo_id in boxes},
            irrelevant=[photo_id for photo_id in all_ids if photo_id not in with_class],
        )
        if class_filter.accepts(task, len(all_ids)):
            tasks.append(task)
    if not tasks:
        raise LcbirError(f"{photos.source} has no label with {class_filter}: label more photos.")
    return tasks


def explain_omissions(
    photos: LabelledPhotos,
    indexed_ids: Mapping[Path, str],
    class_filter: ClassFilter,
    tasks: Sequence[RetrievalTask],
) -> Iterator[str]:
    """Yield sentences on the photos and classes left out, and the classes with fewer marks."""
    unread = [file.name for file in photos.files if parse_path(file) not in indexed_ids]
    if unread:
        yield f"Photos that could not be read, left out ({len(unread):,}): {join_names(unread)}."
    left_out = sorted({*photos.boxes, *photos.difficult} - {task.label for task in tasks})
    if left_out:
        yield (
            f"Classes left out, since each needs {class_filter} ({len(left_out):,}): "
            f"{join_names(left_out, MAX_CLASSES_NAMED)}."
        )
    few_marks = [task.label for task in tasks if task.n_marks < FULL_MARKS]
    if few_marks:
        yield (
            f"Classes with too few photos for {FULL_MARKS} marks of each kind, which get fewer "
            f"({len(few_marks):,}): {join_names(few_marks, MAX_CLASSES_NAMED)}."
        )


def _read_class_words(source: Path) -> dict[str, str]:
    """Return the words for each label from a `words.csv` beside the labels, if there is one."""
    path = (source if source.is_dir() else source.parent) / "words.csv"
    if not path.is_file():
        return {}
    way_out = "give it the header label,words and a row for each class"
    data = read_limited(path, MAX_TEXT_BYTES, way_out)
    try:
        table = read_csv(data, is_header=lambda row: "label" in row.cells)
    except FormatError as error:
        raise LcbirError(f"{path} cannot be read ({error}): {way_out}.") from None
    if not {"label", "words"} <= set(table.columns):
        raise LcbirError(f"{path} lacks a column: {way_out}.")
    rows = map(table.cells_by_column, table.rows)
    return {row["label"]: row["words"] for row in rows if row.get("words")}
