"""How well typed phrases rank a labelled folder: `python -m benchmarks.phrases SET WORK`.

Each figure is measured without candidate boxes, and then with them. SET is indexed into WORK, where
a later run finds it. A photo whose only objects of a class are difficult counts neither way.
"""

import argparse
import csv
import shutil
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

from lcbir import Collection, Hit, RankingWarning
from lcbir._core.files import hash_content
from lcbir._exchange.labels import LabelledPhotos, read_labelled_photos

# A class is searched for if it is in this many photos, and a phrase if this many fit it.
MIN_CLASS_PHOTOS = 15
MIN_PHRASE_PHOTOS = 8
# A class is rare if it is in so many photos.
RARE_PHOTOS = range(2, 4)
# The simulated user marks this many of the first photos.
MARKED_PHOTOS = 20


class Labels(NamedTuple):
    """For each class, its `counts` in the photos, by their ids, and the `difficult` photos."""

    counts: dict[str, Counter[str]]
    difficult: dict[str, set[str]]

    @classmethod
    def from_photos(cls, labelled: LabelledPhotos, ids: dict[Path, str]) -> Self:
        """Convert the labels of a data set, given each file's id."""
        labels = cls({}, {})
        for label, boxes in labelled.boxes.items():
            name = label.replace("_", " ")
            labels.counts[name] = Counter(
                {ids[file]: len(each) or 1 for file, each in boxes.items()}
            )
            labels.difficult[name] = {ids[file] for file in labelled.difficult.get(label, ())}
        return labels

    def list_unsure(self, *names: str) -> set[str]:
        """Return the photos that have only difficult objects of any of some classes."""
        return {each for name in names for each in self.difficult[name] - self.counts[name].keys()}


def judge(hits: Sequence[Hit], right: set[str], unsure: set[str]) -> tuple[float, float]:
    """Return the average precision of some hits, and the F1 score of their matches."""
    hits = [hit for hit in hits if hit.id in right or hit.id not in unsure]
    truth = [hit.id in right for hit in hits]
    precision = average_precision_score(truth, -np.arange(len(hits)))
    return 100 * precision, 100 * f1_score(truth, [hit.is_match for hit in hits])


def measure(collection: Collection, labels: Labels) -> Iterator[tuple[str, tuple[float, float]]]:
    """Yield the kind of each search, and how it did."""
    for name, counts in sorted(labels.counts.items()):
        right, unsure = set(counts), labels.list_unsure(name)
        if len(right) in RARE_PHOTOS:
            yield "a rare name", judge(collection.rank(name, limit=None), right, unsure)
        if len(right) < MIN_CLASS_PHOTOS:
            continue
        hits = [hit for hit in collection.rank(name, limit=None) if hit.id not in unsure]
        yield "a name", judge(hits, right, unsure)
        first, rest = hits[:MARKED_PHOTOS], hits[MARKED_PHOTOS:]
        if sum(hit.id in right for hit in rest) >= MIN_PHRASE_PHOTOS:
            marks = [[hit for hit in first if (hit.id in right) == side] for side in (True, False)]
            yield "the rest, unmarked", judge(rest, right, unsure)
            yield (
                "the rest, marked",
                judge(collection.rank(name, *marks, limit=None), right, unsure),
            )
        several = {photo for photo, count in counts.items() if count >= 3}
        if len(several) >= MIN_PHRASE_PHOTOS:
            hits = collection.rank(f'at least 3 "{name}"', limit=None)
            yield "at least three", judge(hits, several, labels.difficult[name])


def measure_pairs(
    collection: Collection, labels: Labels, limit: int
) -> Iterator[tuple[str, tuple[float, float]]]:
    """Do the same for the pairs of classes that share the most photos."""
    pairs = Counter(
        {
            (x, y): len(labels.counts[x] & labels.counts[y])
            for x, y in permutations(labels.counts, 2)
        }
    )
    for (x, y), shared in pairs.most_common(2 * limit):
        unsure, alone = (
            labels.list_unsure(x, y),
            labels.counts[x].keys() - labels.counts[y].keys() - labels.difficult[y],
        )
        if x < y and shared >= MIN_PHRASE_PHOTOS:
            both = set(labels.counts[x] & labels.counts[y])
            yield "X and Y", judge(collection.rank(f"{x} and {y}", limit=None), both, unsure)
        if min(shared, len(alone)) >= MIN_PHRASE_PHOTOS:
            hits = collection.rank(f"{x} without {y}", limit=None)
            yield "X without Y", judge(hits, alone, unsure)


def report_captions(collection: Collection, table: Path, ids: dict[str, str]) -> None:
    """Print how often a caption ranks its own photo first."""
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    for method in ("auto", "whole-image"):
        firsts = [collection.rank(row["caption"], method=method, limit=1)[0].id for row in rows]
        share = np.mean(
            [first == ids[row["file"]] for first, row in zip(firsts, rows, strict=True)]
        )
        print(f"captions first, by {method}: {100 * share:.0f} of 100")


def main() -> None:
    """Index the set, and print each kind of search's mean figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a labelled folder, perhaps with a captions.csv")
    parser.add_argument("work", type=Path, help="where its collections are kept")
    parser.add_argument("--pairs", type=int, default=12, help="how many pairs of classes to try")
    parser.add_argument("--absent", nargs="+", default=[], help="things that are in no photo")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RankingWarning)

    labelled = read_labelled_photos(options.set.resolve())
    ids = {file: hash_content(file.read_bytes()) for file in labelled.files}
    labels = Labels.from_photos(labelled, ids)
    plain = Collection.open(options.work / "words")
    plain.add(labelled.files)
    plain.index_words()
    if not (options.work / "boxes").exists():
        shutil.copytree(plain.directory, options.work / "boxes")
    boxed = Collection.open(options.work / "boxes")
    boxed.index_objects()

    if (options.set / "captions.csv").exists():
        report_captions(plain, options.set / "captions.csv", {file.name: ids[file] for file in ids})
    if options.absent:
        counts = [sum(hit.is_match for hit in plain.rank(words)) for words in options.absent]
        print(f"matches of an absent thing: {np.mean(counts):.1f}")
    for title, collection in (("without boxes", plain), ("with boxes", boxed)):
        figures: dict[str, list[tuple[float, float]]] = {}
        searches = [*measure(collection, labels), *measure_pairs(collection, labels, options.pairs)]
        for kind, pair in searches:
            figures.setdefault(kind, []).append(pair)
        for kind, rows in sorted(figures.items()):
            precision, f1 = np.mean(rows, axis=0)
            print(f"{title}, {kind} ({len(rows)} searches): mAP {precision:.1f}, F1 {f1:.1f}")


if __name__ == "__main__":
    main()
