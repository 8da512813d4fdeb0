"""A search: a named, saved set of words and marks on a collection."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from lcbir._api.collection_backend import CollectionBackend
from lcbir._api.hit import Hits, ImageReference, list_hits, to_clip_part
from lcbir._api.search_backend import SearchBackend
from lcbir._api.validation import (
    Day,
    as_list,
    check_limit,
    parse_filter,
    parse_span,
    parse_threshold,
    parse_time,
)
from lcbir._core.clip_marks import group_marks, select_images
from lcbir._core.errors import LcbirError, check_choice, translate_disk_errors
from lcbir._core.filters import ORDERS
from lcbir._core.paths import PathLike, parse_path
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import ExportReport, ImportReport, SearchSummary, TagReport
from lcbir._core.text import check_search_name
from lcbir._core.types import Mark, Mistake, Object, Reading, make_mark
from lcbir._exchange.archive import write_archive
from lcbir._exchange.export import (
    ExportClass,
    SelectionOptions,
    get_format,
)
from lcbir._exchange.import_marks import merge_marks, read_marks
from lcbir._exchange.output import check_output, parse_output
from lcbir._exchange.transfer import pack_for_copy, pack_for_sharing
from lcbir._ingest.external import find_image_number
from lcbir._ranking.text.parse import parse_words

if TYPE_CHECKING:
    from lcbir._api.collection import Collection


class Search:
    """A saved search: its words, and the images marked relevant or irrelevant.

    Get one from `Collection.search`. Every change is on disk when its call returns.

    Examples
    --------
    .. code-block:: python

        search = collection.search("kingfishers")
        search.mark("photos/a.jpg", box=(0.4, 0.2, 0.7, 0.6))
        search.mark("photos/b.jpg", relevant=False)
        for hit in search.rank(limit=10):
            print(hit.path, hit.score, hit.is_match, hit.box)
    """

    def __init__(self, backend: SearchBackend) -> None:
        self._backend = backend
        self._collection = backend.collection
        self._saved = backend.saved
        self._name = backend.saved.read_name()

    def __repr__(self) -> str:
        return f"Collection.open({str(self._collection.store.directory)!r}).search({self.name!r})"

    @property
    def name(self) -> str:
        """The name that the search was opened by, or last renamed to."""
        return self._name

    @property
    def words(self) -> str | None:
        """What is wanted, in any language. Setting it saves it; None or blank text clears it.

        English may join things with "and" and "or", rule them out and count them: see `reading`.
        The collection needs `Collection.index_words` first.
        """
        return self._backend.read_settings().words

    @words.setter
    def words(self, words: str | None) -> None:
        self._backend.change_settings(words=words)

    @property
    def reading(self) -> Reading | None:
        """The parts that the words are read as, or None if there are no words."""
        words = self.words
        return parse_words(words) if words else None

    @property
    def threshold(self) -> float | None:
        """The score at which the matches end, or None while lcbir places it. Setting it saves it.

        It stays at that score as marks are added. New words, or another method, reset it to None.
        """
        threshold = self._backend.read_settings().threshold
        return threshold.score if threshold else None

    @threshold.setter
    def threshold(self, threshold: float | None) -> None:
        self._backend.change_settings(threshold=parse_threshold(threshold))

    @property
    def object_threshold(self) -> float | None:
        """The lowest score of a proposed object, above 0 and at most 1. Setting it saves it.

        A lower one gives more objects. With None, it is learned from the complete photos.
        """
        return self._backend.read_settings().object_threshold

    @object_threshold.setter
    def object_threshold(self, threshold: float | None) -> None:
        self._backend.change_settings(object_threshold=threshold)

    def mark(
        self,
        image: ImageReference,
        relevant: bool = True,
        box: Sequence[float] | None = None,
        *,
        boxes: Sequence[Sequence[float] | Object] | None = None,
        span: Sequence[float] | None = None,
        time: float | None = None,
    ) -> None:
        """Mark a photo, a clip or a span of one as relevant or irrelevant.

        A relevant clip or span shows the thing at some moment, which the search finds. An
        irrelevant one shows it at none. A relevant mark keeps those on parts of its span.

        Parameters
        ----------
        image : path, Hit or str
            The image's path, its hit or its id. A photo from outside the collection becomes an
            example, and is not added. A clip's path means all of it, a hit its span, and an id one
            frame.
        relevant : bool
            Whether it shows the thing.
        box : sequence of float, optional
            (x0, y0, x1, y1) round one such thing, in fractions of the upright image. Others may
            still be proposed. It counts only on a relevant mark.
        boxes : sequence, optional
            The boxes of all such things in the image, which makes its mark complete. They may be a
            hit's objects, which confirms them with their outlines. With neither `box` nor `boxes`,
            the image keeps those it has; `boxes=[]` clears them.
        span : (float, float), optional
            Mark only the frames of a clip from one time to another, in seconds.
        time : float, optional
            Mark the frame of a clip at this time, and put any boxes on it. Those of a hit lie on
            its best frame.
        """
        all_boxes = [*([] if box is None else [box]), *([] if boxes is None else boxes)]
        part = to_clip_part(image, parse_span(span), parse_time(time))
        changes = [(part, make_mark(relevant, all_boxes, complete=boxes is not None))]
        self._backend.change_marks(changes, keep_objects=box is None and boxes is None)

    def mark_all(
        self, relevant: Iterable[ImageReference] = (), irrelevant: Iterable[ImageReference] = ()
    ) -> None:
        """Mark several images, all or none, as one step for `undo`.

        An image that has boxes keeps them.

        Parameters
        ----------
        relevant, irrelevant : iterable of path, Hit or str
            The images that show the thing, and those that do not; see `mark`.
        """
        changes = [(to_clip_part(image), Mark(True)) for image in as_list(relevant)]
        changes += [(to_clip_part(image), Mark(False)) for image in as_list(irrelevant)]
        self._backend.change_marks(changes, keep_objects=True)

    def unmark(self, image: ImageReference) -> None:
        """Remove an image's mark, if it has one.

        Parameters
        ----------
        image : path, Hit or str
            The image's path, its hit or its id. A frame's id means the marked span that it is in.
        """
        store, part, marks = self._collection.store, to_clip_part(image), self._saved.read_marks()
        number, path = find_image_number(store, part.image), parse_path(part.image)
        timeline = store.clips.read_timeline()
        numbers = set(select_images(timeline, number, part).images if number else ())
        if part.span is None:
            spans = (group.images for group in group_marks(timeline, marks))
            numbers.update(frame for span in spans if number in span for frame in span)
        # A file that was edited after it was marked holds another image now, so paths count too.
        self._saved.change(
            {
                photo.number: None
                for photo in store.images.read_photos(marks)
                if photo.number in numbers or photo.location.path == path
            }
        )

    def marks(self) -> list[Mark]:
        """Return the marks.

        Returns
        -------
        list of Mark
            The marks, the oldest first. A span has one mark, and each of its frames that has
            objects has another.
        """
        return self._backend.list_marks()

    def import_marks(self, file: PathLike, *, relevant: bool = True) -> ImportReport:
        """Mark the photos that a file lists, as one step for `undo`.

        A photo that has boxes keeps them, and gains those of the file that it lacks.

        Parameters
        ----------
        file : path
            A CSV, such as `export` writes, or a list with one file name on each line.
        relevant : bool
            The mark of the names that have none beside them.

        Returns
        -------
        ImportReport
            How many marks were set, and which rows were not used.
        """
        store = self._collection.store
        marks, report = read_marks(store, parse_path(file), make_mark(relevant).relevant)
        self._saved.store()
        with store.transaction():
            for number, saved in self._saved.read_marks(marks).items():
                marks[number] = merge_marks(saved, marks[number])
            self._saved.change(marks)
        return report

    def find_mistakes(self, *, progress: Progress = no_progress) -> list[Mistake]:
        """Find the saved labels that the search disagrees with most.

        Each photo that has boxes, and each of the 72 irrelevant ones that rank best, is judged by
        what the others teach. That takes a second or so a photo unless `Collection.index_objects`
        has been called.

        Parameters
        ----------
        progress : callable, optional
            See `Collection.add`.

        Returns
        -------
        list of Mistake
            At most one for each photo, the likeliest first.
        """
        return self._backend.find_mistakes(progress)

    def undo(self) -> bool:
        """Take back the last change to the marks, the objects or the words.

        An import of labels is taken back in all the searches that it changed.

        Returns
        -------
        bool
            False if there was nothing to take back.
        """
        return self._saved.undo()

    def redo(self) -> bool:
        """Make again the change that `undo` last took back, unless another has been made since.

        Returns
        -------
        bool
            False if there was nothing to make again.
        """
        return self._saved.redo()

    def rank(
        self,
        method: str | None = None,
        limit: int | None = 48,
        *,
        match: str | None = None,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        min_count: int | None = None,
        max_count: int | None = None,
        order: str = "score",
        progress: Progress = no_progress,
    ) -> Hits:
        """Rank the unmarked images by the words and marks. It needs words or a relevant mark.

        Parameters
        ----------
        method : {"auto", "il-smil", "rw-svm", "whole-image"}, optional
            By default, the method that is saved with the search, which at first is "auto".
        limit : int or None
            How many hits to return; None for all. In a collection of more than 8,000 images, a
            limited ranking is approximate and may miss a few. It takes more than four spans of one
            clip only if no other match is left out for them.
        match : {"content", "appearance"}, optional
            The descriptor to match by. By default it is the saved one, or the collection's first
            if a `method` is given.
        folder : path, optional
            Keep to the images under this folder. One that the collection lacks is an error.
        since, until : date or str, optional
            Keep to the images taken on and between these days, such as "2024-05-31".
        added_since : date or str, optional
            Keep to the images that were added on or after this day.
        min_count, max_count : int, optional
            Keep to the matches that hold at least, or at most, so many objects. Each match takes a
            second or so unless `Collection.index_objects` has been called.
        order : {"score", "date"}
            With "date", the hits that are returned are sorted with the oldest first.
        progress : callable, optional
            See `Collection.add`. The first ranking may have to build the search index.

        Returns
        -------
        Hits
            A list of `Hit`, the best first.

        Warns
        -----
        RankingWarning
            If the words are too long for the model, a number in them cannot be checked, or some
            photos' dates cannot be read.
        """
        check_limit(limit)
        check_choice("order", order, ORDERS)
        collection = self._collection
        where = parse_filter(
            collection.store, folder, since, until, added_since, min_count, max_count
        )
        if method and not match:
            match = collection.indexes.list_descriptors()[0]

        def find_hits() -> Hits:
            ranking = self._backend.rank(method, match, progress)
            return list_hits(collection, ranking, limit, where, order)

        return collection.run_maintained(find_hits, progress, where)

    def export(
        self,
        out: PathLike,
        format: str,
        *,
        which: str = "matches",
        top: int = 100,
        overwrite: bool = False,
        quick: bool = False,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        min_count: int | None = None,
        max_count: int | None = None,
        order: str = "score",
        progress: Progress = no_progress,
    ) -> ExportReport:
        """Write the search's photos and their objects, as `rank` ranks them by default.

        Parameters
        ----------
        out : path
            The file or the new folder to write. A name that ends in ".zip" makes a zip in place of
            a folder, and "-" is standard output.
        format : {"csv", "json", "coco", "copies", "crops", "clips", "yolo", "yolo-seg"}
            The first three make one file, and the others a folder. The last two make a data set
            with one class, as `Collection.export_dataset` does. "clips" cuts out each span.
        which : {"matches", "marked", "top", "rest"}
            The matches with the photos marked relevant, the marked photos, the best unmarked ones,
            or the photos below the threshold with those marked irrelevant.
        top : int
            How many photos "top" takes.
        overwrite : bool
            Whether a file may be replaced. A folder that holds anything never is.
        quick : bool
            Predict objects by the pieces of the highlight, which saves a second or so a photo.
        folder, since, until, added_since, min_count, max_count, order
            See `rank`.
        progress : callable, optional
            See `Collection.add`.

        Returns
        -------
        ExportReport
            What was written, and which photos were left out.
        """
        collection, export_format = self._collection, get_format(format)
        where = parse_filter(
            collection.store, folder, since, until, added_since, min_count, max_count
        )
        options = SelectionOptions(
            which,
            top,
            where,
            order,
            export_format.kind == "dataset",
            unit=export_format.unit,
            takes_only=export_format.takes_only,
        )

        def make_classes(progress: Progress) -> list[ExportClass]:
            needs_ranking = which != "marked" or where.needs_counts
            return [self._backend.make_export_class(needs_ranking=needs_ranking, progress=progress)]

        return collection.export(
            make_classes,
            options,
            export_format,
            parse_output(out),
            quick=quick,
            overwrite=overwrite,
            progress=progress,
        )

    def tag(
        self,
        which: str = "marked",
        *,
        keyword: str | None = None,
        short_names: bool = False,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        progress: Progress = no_progress,
    ) -> TagReport:
        """Write a keyword into XMP sidecars, for a photo manager to read.

        Photos that are marked irrelevant lose the keyword. A new sidecar starts with the keywords,
        rating and captions inside its photo, and no photo's own file is changed.

        Parameters
        ----------
        which : {"marked", "matches"}
            The photos marked relevant, or those and the matches.
        keyword : str, optional
            By default, the search's name. A "|" nests it, as in "birds|kingfisher".
        short_names : bool
            Name a new sidecar photo.xmp, as Lightroom needs, and not photo.jpg.xmp.
        folder, since, until, added_since
            See `rank`.
        progress : callable, optional
            See `Collection.add`.

        Returns
        -------
        TagReport
            How many photos got or lost the keyword, and which could not.
        """
        where = parse_filter(self._collection.store, folder, since, until, added_since)
        selection = self._collection.run_maintained(
            lambda: self._backend.select_for_tagging(which, where), progress, where
        )
        return self._backend.tag(
            selection, keyword=keyword, short_names=short_names, progress=progress
        )

    def copy_to(
        self, collection: "Collection", *, name: str | None = None, progress: Progress = no_progress
    ) -> "Search":
        """Copy the words, marks and boxes to a new search in another collection.

        A marked photo that the collection lacks becomes an example there.

        Parameters
        ----------
        collection : Collection
            Where to copy it.
        name : str, optional
            The new search's name. By default it is this one's, with a number if that is taken.
        progress : callable, optional
            See `Collection.add`.

        Returns
        -------
        Search
            The new search.
        """
        target = getattr(collection, "_backend", None)
        if not isinstance(target, CollectionBackend):
            raise LcbirError(f"{collection!r} is no collection: give Collection.named(name).")
        archive = pack_for_copy(
            self._collection.store, self._saved, self._backend.find_training_marks(progress)
        )
        return Search(SearchBackend.unpack(target, archive, name, progress))

    def save(
        self, out: PathLike, *, overwrite: bool = False, progress: Progress = no_progress
    ) -> ExportReport:
        """Write the search and its marked photos to one file, for `Collection.load_search`.

        The photos go in as reduced pictures with no metadata, and removed photos are left out. Of
        a marked span, only the frames that the search learns from go in.

        Parameters
        ----------
        out : path
            The file to write, such as "dogs.lcbir".
        overwrite : bool
            Whether a file may be replaced.
        progress : callable, optional
            See `Collection.add`.

        Returns
        -------
        ExportReport
            How many marked photos and objects the file holds.
        """
        out = parse_output(out)
        with translate_disk_errors(out):
            check_output(out, overwrite, one_file=True)
            archive = pack_for_sharing(
                self._collection.store, self._saved, self._backend.find_training_marks(progress)
            )
            write_archive(archive, out, progress)
        marks = archive.contents.marks
        report = ExportReport(photos=len(marks), objects=sum(len(mark.objects) for mark in marks))
        all_marks = len(self._saved.read_marks()) + len(self._saved.read_waiting_marks())
        if left_out := all_marks - len(marks):
            report.notes.append(
                f"Marks that are left out, as their photos were removed or edited: {left_out:,}."
            )
        return report

    def summary(self) -> SearchSummary:
        """Return how far the search has come.

        Returns
        -------
        SearchSummary
            Its settings, and its counts of marks and of reviewed photos.
        """
        store, marks = self._collection.store, self._saved.read_marks()
        settings = self._backend.read_settings()
        pages = self._saved.history.count_by_page()
        groups = [group.images for group in group_marks(store.clips.read_timeline(), marks)]
        relevant = sum(marks[first].relevant for first, *_ in groups)
        return SearchSummary(
            name=self.name,
            words=settings.words,
            has_unused_words=self._backend.has_unused_words(),
            method=settings.method,
            relevant=relevant,
            irrelevant=len(groups) - relevant,
            objects=sum(len(mark.objects) for mark in marks.values()),
            external=sum(
                photo.external for photo in store.images.read_photos(first for first, *_ in groups)
            ),
            unmarked=int(np.isin(store.images.list_indexed(), list(marks), invert=True).sum()),
            reviewed=sum(reviewed for reviewed, _ in pages),
            found_by_page=[found for _, found in pages],
            waiting=len(self._saved.read_waiting_marks()),
        )

    def rename(self, name: str) -> None:
        """Give the search another name.

        Parameters
        ----------
        name : str
            A name of 1 to 200 characters that no other search of the collection has.
        """
        name = check_search_name(name)
        if not self._saved.rename(name):
            raise LcbirError(f"There is already a search {name!r}: choose another name.")
        self._name = name

    def delete(self) -> None:
        """Delete the search, its marks, and the collection's copies of its external examples."""
        self._saved.delete()
        with translate_disk_errors():
            self._collection.store.delete_unused()
