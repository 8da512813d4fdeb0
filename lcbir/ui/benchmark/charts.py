"""The Benchmark page's charts. A method has one colour in all of them."""

import html
from collections.abc import Sequence
from typing import Any

from plotly import graph_objects as go
from plotly.colors import qualitative

from lcbir._bench import published
from lcbir._bench.methods import method_names
from lcbir._bench.runs import MEASURES, Curve, Results
from mil.evaluation import Comparison

COLOURS = [*qualitative.D3, *qualitative.Dark2]
# These tell one method's settings apart.
PATTERNS, DASHES = ["", ".", "x", "-", "+", "|"], ["solid", "dash", "dot", "dashdot", "longdash"]
LAYOUT = {"legend": {"orientation": "h", "y": -0.25}, "showlegend": True}


def bars(results: Results) -> Any:
    series: dict[str, dict[str, tuple[float, float | None]]] = {}
    rows = sorted(results.rows, key=lambda row: [one.set for one in results.rows].index(row.set))
    for row, cells in zip(rows, published.table(results, cited=False), strict=True):
        ours = f"{row.method}, best grid point" if row.flatters else row.method
        if results.plan.protocol == "photos":
            ours = f"{row.method}, {row.setting}"
        series.setdefault(ours, {})[row.set] = cells["score"], cells.get("spread")
        if cells.get("paper") and not row.flatters:
            theirs = cells["paper"], cells["paper_spread"]
            series.setdefault(f"{row.method}, paper", {})[row.set] = theirs
    figure = go.Figure()
    for name, by_set in sorted(series.items(), key=lambda pair: _number(results, pair[0])):
        scores, spreads = zip(*by_set.values(), strict=True)
        variant = _variant(name, [one for one in series if not one.endswith(", paper")])
        figure.add_bar(
            x=[html.escape(label) for label in by_set],
            y=scores,
            error_y_array=spreads if any(spreads) else None,
            name=html.escape(name),
            marker_color=_colour(results, name),
            marker_pattern_shape="/" if name.endswith(", paper") else PATTERNS[variant % 6],
        )
    title = MEASURES[results.plan.protocol].title
    return figure.update_layout(LAYOUT, yaxis_title=title, xaxis_type="category", margin_t=10)


def lines(results: Results, curves: Sequence[Curve]) -> Any:
    figure, names = go.Figure(), [curve.name for curve in curves]
    for curve in curves:
        figure.add_scatter(
            x=curve.x,
            y=curve.y,
            error_y_array=curve.spread,
            name=html.escape(curve.name),
            line_color=_colour(results, curve.name),
            line_dash=DASHES[_variant(curve.name, names) % len(DASHES)],
        )
    titles = {"xaxis_title": curves[0].x_title, "yaxis_title": curves[0].y_title}
    return figure.update_layout(LAYOUT, **titles, margin_t=10)


def differences(results: Results, comparison: Comparison, baseline: str | None) -> Any:
    figure = comparison.plot_differences(baseline)
    names = [html.unescape(trace.name) for trace in figure.data]
    for trace, name in zip(figure.data, names, strict=True):
        trace.update(marker_color=_colour(results, name), marker_symbol=_variant(name, names))
    return figure.update_layout(LAYOUT)


def _number(results: Results, name: str) -> int:
    known = [*method_names(results.plan.protocol), *results.plan.methods]
    return list(dict.fromkeys(known)).index(name.partition(", ")[0])


def _colour(results: Results, name: str) -> str:
    return str(COLOURS[_number(results, name) % len(COLOURS)])


def _variant(name: str, names: Sequence[str]) -> int:
    """Return how many of a method's series come before this one."""
    own = [one for one in [*names, name] if one.partition(", ")[0] == name.partition(", ")[0]]
    return sorted(own, key=lambda one: one.endswith("grid point")).index(name)
