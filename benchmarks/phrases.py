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
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

from lcbir import Collection, Hit, RankingWarning
from lcbir._core.files import hash_content

# A class is searched for if it is in this many photos, and a phrase if this many fit it.
MIN_CLASS_PHOTOS = 15
MIN_PHRASE_PHOTOS = 8
# A class is rare if it is in so many photos.
RARE_PHOTOS = range(2, 4)
# The simulated user marks this many of the first photos.
MARKED_PHOTOS = 20


class Labels(NamedTuple):
    """Each class's count of objects in each photo, by its id: `clear` ones, and `all`."""

    clear: dict[str, Counter[str]]
    all: dict[str, Counter[str]]

    def list_unsure(self, *names: str) -> set[str]:
        """Return the photos that have only difficult objects of any of some classes."""
        return {each for name in names for each in self.all[name].keys() - self.clear[name].keys()}


def read_labels(folder: Path, ids: dict[str, str]) -> Labels:
    """Read a folder's `objects.csv`, given each file's id."""
    labels = Labels({}, {})
    for row in csv.DictReader((folder / "objects.csv").read_text("utf-8").splitlines()):
        name, photo = row["label"].replace("_", " "), ids[row["file"]]
        labels.all.setdefault(name, Counter())[photo] += 1
        labels.clear.setdefault(name, Counter()).update([photo] * (row.get("difficult") != "1"))
    return labels


def judge(hits: Sequence[Hit], right: set[str], unsure: set[str]) -> tuple[float, float]:
    """Return the average precision of some hits, and the F1 score of their matches."""
    hits = [hit for hit in hits if hit.id in right or hit.id not in unsure]
    truth = [hit.id in right for hit in hits]
    precision = average_precision_score(truth, -np.arange(len(hits)))
    return 100 * precision, 100 * f1_score(truth, [hit.is_match for hit in hits])


def measure(collection: Collection, labels: Labels) -> Iterator[tuple[str, tuple[float, float]]]:
    """Yield the kind of each search, and how it did."""
    for name, counts in sorted(labels.clear.items()):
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
            unsure = {photo for photo, count in labels.all[name].items() if count >= 3}
            hits = collection.rank(f'at least 3 "{name}"', limit=None)
            yield "at least three", judge(hits, several, unsure)


def measure_pairs(
    collection: Collection, labels: Labels, limit: int
) -> Iterator[tuple[str, tuple[float, float]]]:
    """Do the same for the pairs of classes that share the most photos."""
    pairs = Counter(
        {(x, y): len(labels.clear[x] & labels.clear[y]) for x, y in permutations(labels.clear, 2)}
    )
    for (x, y), shared in pairs.most_common(2 * limit):
        unsure, alone = labels.list_unsure(x, y), labels.clear[x].keys() - labels.all[y].keys()
        if x < y and shared >= MIN_PHRASE_PHOTOS:
            both = set(labels.clear[x] & labels.clear[y])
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
    parser.add_argument("set", type=Path, help="a folder with images/ and objects.csv")
    parser.add_argument("work", type=Path, help="where its collections are kept")
    parser.add_argument("--pairs", type=int, default=12, help="how many pairs of classes to try")
    parser.add_argument("--absent", nargs="+", default=[], help="things that are in no photo")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RankingWarning)

    files = sorted((options.set / "images").iterdir())
    ids = {file.name: hash_content(file.read_bytes()) for file in files}
    labels = read_labels(options.set, ids)
    plain = Collection.open(options.work / "words")
    plain.add(files)
    plain.index_words()
    if not (options.work / "boxes").exists():
        shutil.copytree(plain.directory, options.work / "boxes")
    boxed = Collection.open(options.work / "boxes")
    boxed.index_objects()

    if (options.set / "captions.csv").exists():
        report_captions(plain, options.set / "captions.csv", ids)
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
