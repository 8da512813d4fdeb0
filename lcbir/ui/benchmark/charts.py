"""The Benchmark page's charts.

A *series* is one line, or one bar of each set. Its name is a method's, perhaps followed by a comma
and a setting. A method has the same colour in every chart, and patterns tell its series apart.
"""

import html
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from plotly import graph_objects as go
from plotly.colors import qualitative

from lcbir._bench.plan import PROTOCOLS, list_methods
from lcbir._bench.published import make_table
from lcbir._bench.reports import MEASURES, ResultCurve, ResultRow, get_series_method
from lcbir._bench.runs import BenchmarkRun
from mil.evaluation import Comparison

COLOURS = (*qualitative.D3, *qualitative.Dark2, *qualitative.Bold)
BAR_PATTERNS = ("", ".", "x", "-", "+", "|")
PAPER_PATTERN = "/"
LINE_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
LAYOUT = {
    "legend": {
        "orientation": "h",
        "yref": "container",
        "y": 0,
        "yanchor": "bottom",
        "maxheight": 0.6,
    },
    "showlegend": True,
    "xaxis_automargin": True,
    "hoverlabel_namelength": -1,
}
# A longer name of a set or a series is broken into lines.
MAX_LINE_CHARACTERS = 36
PAPER_SUFFIX = ", paper"
BEST_POINT_SUFFIX = ", best grid point"


class _Bar(NamedTuple):
    score: float
    spread: float | None


def plot_scores(run: BenchmarkRun) -> Any:
    """Return a bar chart of every row's score, grouped by set, with the papers' figures."""
    series = _collect_bars(run)
    measured = [name for name in series if not name.endswith(PAPER_SUFFIX)]
    figure = go.Figure()
    for name in sorted(series, key=lambda name: _get_method_position(run, name)):
        bars = series[name]
        spreads = [bar.spread for bar in bars.values()]
        if name.endswith(PAPER_SUFFIX):
            pattern = PAPER_PATTERN
        else:
            pattern = BAR_PATTERNS[_count_earlier_series(name, measured) % len(BAR_PATTERNS)]
        figure.add_bar(
            x=list(map(_wrap, bars)),
            y=[bar.score for bar in bars.values()],
            error_y_array=spreads if any(spreads) else None,
            name=_wrap(name),
            marker_color=_get_colour(run, name),
            marker_pattern_shape=pattern,
        )
    title = MEASURES[run.plan.protocol].title
    return figure.update_layout(LAYOUT, yaxis_title=title, xaxis_type="category", margin_t=10)


def plot_curves(run: BenchmarkRun, curves: Sequence[ResultCurve]) -> Any:
    """Return a line chart of curves that share their axes."""
    names = [curve.name for curve in curves]
    figure = go.Figure()
    for curve in curves:
        figure.add_scatter(
            x=curve.x,
            y=curve.y,
            error_y_array=curve.spread,
            name=_wrap(curve.name),
            line_color=_get_colour(run, curve.name),
            line_dash=LINE_DASHES[_count_earlier_series(curve.name, names) % len(LINE_DASHES)],
        )
    return figure.update_layout(
        LAYOUT, xaxis_title=curves[0].x_title, yaxis_title=curves[0].y_title, margin_t=10
    )


def plot_differences(run: BenchmarkRun, comparison: Comparison, baseline: str | None) -> Any:
    """Return the comparison's plot of differences from a baseline, in the page's colours."""
    figure = comparison.plot_differences(baseline)
    names = [html.unescape(trace.name) for trace in figure.data]
    for trace, name in zip(figure.data, names, strict=True):
        symbol = _count_earlier_series(name, names)
        colour, sets = _get_colour(run, name), [_wrap(html.unescape(each)) for each in trace.x]
        trace.update(
            name=_wrap(name),
            x=sets,
            marker_color=colour,
            error_y_color=colour,
            marker_symbol=symbol,
        )
    return figure.update_layout(LAYOUT, title_font_size=13)


def _wrap(name: str) -> str:
    """Return a name as a chart's text, in short lines.

    >>> _wrap("a <b> " + "c" * 31)
    'a &lt;b&gt;<br>ccccccccccccccccccccccccccccccc'
    """
    return "<br>".join(map(html.escape, textwrap.wrap(name, MAX_LINE_CHARACTERS)))


def _collect_bars(run: BenchmarkRun) -> dict[str, dict[str, _Bar]]:
    """Return the bars of the score chart, by series and then by set."""
    set_names = [row.set for row in run.rows]
    rows = sorted(run.rows, key=lambda row: set_names.index(row.set))  # as the table groups them
    series: dict[str, dict[str, _Bar]] = {}
    for row, cells in zip(rows, make_table(run, include_cited=False), strict=True):
        bar = _Bar(cells["score"], cells.get("spread"))
        series.setdefault(_name_series(run, row), {})[row.set] = bar
        if cells.get("paper") and not row.uses_test_labels:
            paper_bar = _Bar(cells["paper"], cells["paper_spread"])
            series.setdefault(row.method + PAPER_SUFFIX, {})[row.set] = paper_bar
    return series


def _name_series(run: BenchmarkRun, row: ResultRow) -> str:
    if run.plan.protocol == "photos":
        return f"{row.method}, {row.setting}"
    return row.method + BEST_POINT_SUFFIX if row.uses_test_labels else row.method


def _get_method_position(run: BenchmarkRun, name: str) -> int:
    """Return the place of a series' method among all methods, the built-in ones first."""
    built_in = [method for protocol in PROTOCOLS for method in list_methods(protocol)]
    methods = dict.fromkeys([*built_in, *run.plan.methods])
    return list(methods).index(get_series_method(name))


def _get_colour(run: BenchmarkRun, name: str) -> str:
    return str(COLOURS[_get_method_position(run, name) % len(COLOURS)])


def _count_earlier_series(name: str, names: Sequence[str]) -> int:
    """Return how many series of the same method come before this one. A best point comes last."""
    method = get_series_method(name)
    siblings = [other for other in names if get_series_method(other) == method]
    return sorted(siblings, key=lambda other: other.endswith(BEST_POINT_SUFFIX)).index(name)
