"""A table of counts, and its sums."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lcbir._core.errors import LcbirError, check_choice, translate_disk_errors
from lcbir._core.paths import PathLike
from lcbir._core.spreadsheet import encode_csv
from lcbir._exchange.output import check_output, open_output_file, parse_output

Row = dict[str, Any]

PHOTO_COLUMNS = "path", "folder", "taken", "event", "class", "count", "score", "source"
EVENT_COLUMNS = "event", "folder", "start", "end", "class", "count", "photos", "source"
SUM_COLUMNS = "class", "count", "events", "photos", "source"
GROUPINGS = "event", "folder", "day", "hour"
# What a sum by day or by hour calls the photos that have no date.
NO_DATE = "no date"


class Counts(list[Row]):
    """A table of counts, as `Collection.count` returns it: a list with a dict for each row.

    `pandas.DataFrame(counts)` takes it as it is.

    Attributes
    ----------
    columns : list of str
        The keys of each row.
    classes : list of str
        The searches that were counted.
    notes : list of str
        Sentences on what else to know, such as how many photos have no date.
    photo_ids : list of list of str
        For each row, the ids of the photos that it counts.
    classes_overlap : bool
        Whether one class contains another, so that their counts must not be added.
    """

    def __init__(
        self,
        rows: Iterable[Row],
        columns: Iterable[str],
        classes: Iterable[str],
        notes: Iterable[str],
        photo_ids: Iterable[list[str]],
        classes_overlap: bool,
    ) -> None:
        super().__init__(rows)
        self.columns = list(columns)
        self.classes = list(classes)
        self.notes = list(notes)
        self.photo_ids = list(photo_ids)
        self.classes_overlap = classes_overlap

    def write(self, out: PathLike, *, overwrite: bool = False) -> None:
        """Write the table as CSV.

        Parameters
        ----------
        out : path
            The file to write, or "-" for standard output.
        overwrite : bool
            Whether a file may be replaced.
        """
        out = parse_output(out)
        with translate_disk_errors(out):
            check_csv_output(out, overwrite)
            with open_output_file(out) as file:
                file.write(encode_csv(self, self.columns))


def check_csv_output(out: Path, overwrite: bool) -> None:
    """Raise unless counts may be written there."""
    if out.suffix.lower() in (".json", ".zip"):
        raise LcbirError(f"Counts are written as CSV: name {out.with_suffix('.csv')}.")
    check_output(out, overwrite, one_file=True)


def check_groupings(by: Sequence[str]) -> None:
    """Raise unless counts can be summed by each of these."""
    for grouping in by:
        check_choice("sum", grouping, GROUPINGS)


def sum_counts(photos: Counts, by: Sequence[str]) -> Counts:
    """Sum the counts of photos for each class, and by some of `GROUPINGS`.

    An event counts as its fullest photo, on the day and at the hour of its first with the class.
    """
    events = _sum_events(photos)
    if "event" in by:
        return events
    by = list(dict.fromkeys(by))
    groups = defaultdict(list)
    for position, event in enumerate(events):
        start = event["start"]
        keys = {
            "folder": event["folder"],
            "day": start.date() if start else NO_DATE,
            "hour": start.hour if start else NO_DATE,
        }
        groups[(*(keys[grouping] for grouping in by), event["class"])].append(position)

    def find_place(key: tuple[Any, ...]) -> list[Any]:
        *parts, name = key
        return [*((part == NO_DATE, part) for part in parts), photos.classes.index(name)]

    rows, photo_ids = [], []
    for key in sorted(groups, key=find_place):
        members = [events[position] for position in groups[key]]
        rows.append(
            dict(zip([*by, "class"], key, strict=True))
            | {
                "count": sum(event["count"] for event in members),
                "events": len(members),
                "photos": sum(event["photos"] for event in members),
                "source": _join_sources(members),
            }
        )
        photo_ids.append([each for position in groups[key] for each in events.photo_ids[position]])
    return _make_sums(photos, rows, [*by, *SUM_COLUMNS], photo_ids)


def _sum_events(photos: Counts) -> Counts:
    groups = defaultdict(list)
    for position, row in enumerate(photos):  # they are in order of time
        groups[row["event"], row["class"]].append(position)
    rows, photo_ids = [], []
    for (event, name), positions in groups.items():
        members = [photos[position] for position in positions]
        count = max(row["count"] for row in members)
        # A fullest photo that is confirmed settles it, as the predictions for the rest are lower.
        is_confirmed = any(
            row["count"] == count and row["source"] == "confirmed" for row in members
        )
        rows.append(
            {
                "event": event,
                "folder": members[0]["folder"],
                "start": members[0]["taken"],
                "end": members[-1]["taken"],
                "class": name,
                "count": count,
                "photos": len(members),
                "source": "confirmed" if is_confirmed else "predicted",
            }
        )
        photo_ids.append([each for position in positions for each in photos.photo_ids[position]])
    return _make_sums(photos, rows, EVENT_COLUMNS, photo_ids)


def _make_sums(
    photos: Counts, rows: Iterable[Row], columns: Iterable[str], photo_ids: Iterable[list[str]]
) -> Counts:
    return Counts(rows, columns, photos.classes, photos.notes, photo_ids, photos.classes_overlap)


def _join_sources(rows: Iterable[Row]) -> str:
    sources = {row["source"] for row in rows}
    return str(sources.pop()) if len(sources) == 1 else "mixed"
