"""The plot of differences between methods."""

import html
from collections.abc import Mapping
from typing import Any, NamedTuple

from mil.evaluation._statistics import Measure


class ErrorBar(NamedTuple):
    """A mean difference, and half of its 95% interval."""

    mean: float
    margin: float


def plot_differences(
    bars: Mapping[str, Mapping[str, ErrorBar]], baseline: str, measure: Measure
) -> Any:
    """Return a Plotly figure of `bars[method][set]`, the differences from the baseline."""
    from plotly import graph_objects as go  # imported late, as most comparisons draw no plot

    figure = go.Figure()
    for method, bars_by_set in bars.items():
        figure.add_scatter(
            x=[html.escape(name) for name in bars_by_set],
            y=[bar.mean for bar in bars_by_set.values()],
            error_y_array=[bar.margin for bar in bars_by_set.values()],
            name=html.escape(method),
            mode="markers",
            marker_size=9,
        )
    interval = "corrected 95% intervals" if measure.overlap else "95% intervals of the mean"
    return figure.add_hline(0, line_width=1).update_layout(
        title=f"Differences from {html.escape(baseline)}, with {interval}",
        yaxis_title=f"{measure.title}: difference",
        xaxis_type="category",
        scattermode="group",
        showlegend=True,
        xaxis_automargin=True,
        hoverlabel_namelength=-1,
    )
