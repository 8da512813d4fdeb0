"""A run's table, with the papers' published figures beside ours, and what its columns mean."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lcbir._bench.plan import FULL_REPEATS, BenchmarkPlan
from lcbir._bench.reports import KERNEL_READING, MEASURES, ResultRow
from lcbir._bench.runs import BenchmarkRun
from mil.datasets import BENCHMARKS, read_csv
from mil.evaluation import get_paper_marks

# A row of the table, by column. The columns depend on the protocol.
TableRow = dict[str, Any]

CITATIONS = {"accuracy": "Wang, Li and Zhang (2006)", "auc": "Jia and Zhang (2008)"}
# The title of every column but "score", which has its protocol's.
COLUMN_TITLES = {
    "set": "Set",
    "method": "Method",
    "setting": "Setting",
    "spread": "±",
    "all_photos": "On all photos, %",
    "first_page": "First page, %",
    "on_target": "On target, %",
    "first_box": "First box, %",
    "box_f1": "Box F1, %",
    "corrected_f1": "Corrected F1, %",
    "found": "Found, %",
    "paper": "Paper",
    "paper_spread": "Paper's ±",
    "seconds": "Seconds",
}
PAPER_LEGENDS = {
    "accuracy": "The paper's ± is over its ten repeats, and reflects only reshuffling.",
    "auc": "The paper's ± is the same.",
}
BEST_POINT_LEGEND = (
    "A best grid point was chosen with test labels, so it is optimistic, and stays out of the "
    "comparison."
)
PHOTOS_LEGEND = (
    "Each search begins with up to five marks of each kind. First page: the share of relevant "
    "photos in the top 10, or in as many as are left to find. On target: highlights that lie "
    "mostly on the object. Found: relevant photos met in five rounds of marking the top 10."
)
NO_BOXES_LEGEND = "Where the labels have no boxes, the figures that need them are empty."
OBJECTS_LEGEND = (
    "First box is how often a photo's best object has an IoU of 0.5 with a true box, and box F1 is "
    "over all its objects. Corrected F1 is the same once the relevant marks have their true boxes."
)
READINGS_LEGEND = (
    "With an RBF kernel and the normalised Laplacian, il-smil departs from the paper's text, which "
    "has the linear kernel and D - W, as il-smil-as-written does."
)
ALL_PHOTOS_LEGEND = (
    "The mAP leaves out the photos that were drawn to be marked, in every row alike. On all "
    "photos: the mAP of words alone with those photos too."
)
UNCORRECTED_LEGEND = "± is half the 95% interval over the repeats, which reflects only reshuffling."


class PublishedScore(NamedTuple):
    """A paper's figure for one method on one set. The fields are columns of the table."""

    paper: float | None = None
    paper_spread: float | None = None


def make_table(run: BenchmarkRun, include_cited: bool = True) -> list[TableRow]:
    """Return the run's rows, grouped by set, each with the paper's figure for its method.

    With `include_cited`, each set ends with rows for the other methods that the paper reports.
    """
    protocol = run.plan.protocol
    published = _read_published_scores(protocol)
    table: list[TableRow] = []
    for set_name in dict.fromkeys(row.set for row in run.rows):
        rows = [row for row in run.rows if row.set == set_name]
        scores = published.get(set_name, {}) if _has_papers_splits(run.plan, set_name) else {}
        for row in rows:
            score = PublishedScore()
            if _has_papers_tuning(run.plan, row.method):
                score = scores.get(_get_published_name(row.method), score)
            table.append(_format_row(row, score if published else None))
        if include_cited:
            setting = f"cited from {CITATIONS.get(protocol)}"
            for method in sorted(scores.keys() - {_get_published_name(row.method) for row in rows}):
                names = {"set": set_name, "method": method, "setting": setting}
                table.append(dict.fromkeys(table[0]) | names | scores[method]._asdict())
    return table


def get_column_titles(run: BenchmarkRun) -> dict[str, str]:
    """Return the title to show for each column of `make_table`."""
    return COLUMN_TITLES | {"score": MEASURES[run.plan.protocol].title}


def write_legend(run: BenchmarkRun) -> str:
    """Return the sentences that explain the table's columns."""
    protocol = run.plan.protocol
    sentences = []
    if protocol == "accuracy" and not run.versions:
        sentences.append(UNCORRECTED_LEGEND)
    elif protocol != "photos":
        sentences.append(MEASURES[protocol].spread_note)
    if protocol == "photos":
        sentences.append(PHOTOS_LEGEND)
        if any(row.figures["on_target"] is None for row in run.rows):
            sentences.append(NO_BOXES_LEGEND)
    else:
        sentences += _explain_papers_figures(run)
    if any(row.uses_test_labels for row in run.rows):
        sentences.append(BEST_POINT_LEGEND)
    if any(row.setting.endswith(KERNEL_READING) for row in run.rows):
        sentences.append(READINGS_LEGEND)
    if any("all_photos" in row.figures for row in run.rows):
        sentences.append(ALL_PHOTOS_LEGEND)
    if run.plan.objects:
        sentences.append(OBJECTS_LEGEND)
    return " ".join([*sentences, "Seconds are one core's time for one repeat."])


def _get_published_name(method: str) -> str:
    return method.removesuffix("-as-written")


def _has_papers_splits(plan: BenchmarkPlan, set_name: str) -> bool:
    """Return whether a set is the paper's, not a file of that name, and is split as there."""
    has_other_marks = plan.protocol == "auc" and plan.marks not in (None, get_paper_marks(set_name))
    return set_name in plan.sets and not has_other_marks


def _has_papers_tuning(plan: BenchmarkPlan, method: str) -> bool:
    return plan.tuning and method not in plan.grids


def _explain_papers_figures(run: BenchmarkRun) -> Iterator[str]:
    """Yield sentences on the paper's figures, and on how the run differs from its experiment."""
    plan = run.plan
    rows = [row for row in run.rows if row.set in plan.sets and row.set in BENCHMARKS]
    if not all(_has_papers_splits(plan, row.set) for row in rows):
        yield "The paper's figure is left out where it marked another number of bags."
    if not all(_has_papers_tuning(plan, row.method) for row in rows):
        yield "The paper's figure is left out for a method with no tuning, or with your own grid."
    if not any(row["paper"] for row in make_table(run)):
        return
    yield PAPER_LEGENDS[plan.protocol]
    if plan.repeats < FULL_REPEATS[plan.protocol]:
        yield (
            f"The paper has {FULL_REPEATS[plan.protocol]} repeats and this run {plan.repeats}, so "
            "expect a few points of difference by chance."
        )


def _format_row(row: ResultRow, published: PublishedScore | None) -> TableRow:
    """Return a row's cells, rounded. `published` is None if the protocol has no paper."""
    cells: TableRow = {"set": row.set, "method": row.method, "setting": row.setting}
    for column, value in row.figures.items():
        cells[column] = None if value is None else round(value, 1)
    if published is not None:
        cells |= published._asdict()
    return cells | {"seconds": round(row.seconds, 1)}


def _read_published_scores(protocol: str) -> dict[str, dict[str, PublishedScore]]:
    """Return the figures of a protocol's paper, by set and then by method.

    A plain MI-SVM or mi-SVM there has the kernel that ours has: RBF, or linear for text.
    """
    scores: dict[str, dict[str, PublishedScore]] = {}
    data = Path(__file__).with_name("published.csv").read_bytes()
    table = read_csv(data, is_header=lambda row: "protocol" in row.cells)
    for row in map(table.cells_by_column, table.rows):
        if row["protocol"] == protocol:
            scores.setdefault(row["set"], {})[row["method"]] = PublishedScore(
                float(row["score"]) if row["score"] else None,
                float(row["spread"]) if row["spread"] else None,
            )
    return scores
