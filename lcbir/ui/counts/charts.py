"""The Counts page's bar charts. Each bar is one row of a table of sums."""

import html
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from itertools import takewhile
from typing import Any

from plotly import graph_objects as go
from plotly.colors import qualitative

from lcbir import Counts
from lcbir._exchange.counts.table import NO_DATE

COLOURS = (*qualitative.D3, *qualitative.Dark2)
# The days with no count get a place on the axis too, if there are at most so many days in all.
MAX_DAYS = 400


def name_groups(sums: Counts, column: str) -> dict[Any, str]:
    """Map each place along a chart's axis, in order, to its label."""
    values = list(dict.fromkeys(row[column] for row in sums))
    namers: Mapping[str, Callable[[list[Any]], dict[Any, str]]] = {
        "class": lambda names: {name: name for name in sums.classes if name in names},
        "folder": _name_folders,
        "day": _name_days,
        "hour": lambda _: {hour: f"{hour:02}:00" for hour in range(24)},
    }
    labels = namers[column](values)
    return labels | ({NO_DATE: NO_DATE} if NO_DATE in values else {})


def plot_sums(sums: Counts, column: str) -> Any:
    """Return a chart with a colour for each class. A bar's `customdata` is its row's position."""
    labels = name_groups(sums, column)
    figure = go.Figure()
    for index, name in enumerate(sums.classes):
        rows = {position: row for position, row in enumerate(sums) if row["class"] == name}
        figure.add_bar(
            name=html.escape(name),
            x=[html.escape(labels[row[column]]) for row in rows.values()],
            y=[row["count"] for row in rows.values()],
            customdata=[[i, row["events"], row["source"]] for i, row in rows.items()],
            marker_color=COLOURS[index % len(COLOURS)],
            hovertemplate="%{x}: %{y}<br>events: %{customdata[1]}<br>%{customdata[2]}",
        )
    axis = {"type": "category", "categoryarray": list(map(html.escape, labels.values()))}
    return figure.update_layout(
        barmode="group" if sums.classes_overlap and column != "class" else "stack",
        dragmode=False,
        xaxis=axis | {"range": [-0.5, len(labels) - 0.5], "automargin": True},
        yaxis_title="objects",
        showlegend=column != "class",
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        margin={"t": 10, "b": 10},
    )


def _name_folders(folders: list[str]) -> dict[str, str]:
    """Leave out the parents that all the folders share."""
    parents = zip(*(folder.split("/")[:-1] for folder in folders), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, parents)))
    return {folder: folder.split("/", shared)[-1] or "uploads" for folder in folders}


def _name_days(days: list[date | str]) -> dict[date, str]:
    dates = sorted(day for day in days if isinstance(day, date))
    if dates and (span := (dates[-1] - dates[0]).days) < MAX_DAYS:
        dates = [dates[0] + timedelta(days=offset) for offset in range(span + 1)]
    return {day: str(day) for day in dates}
