"""The Benchmark page's results: table, bars, curves and download."""

import html
from typing import Any

import streamlit as st
from plotly import graph_objects as go

from lcbir._bench.results import Curve, Results
from lcbir._util.spreadsheet import csv_bytes

SCORES = {"accuracy": "Accuracy, %", "auc": "AUC, %", "photos": "mAP, %"}
NOTES = {
    "accuracy": "Spread is half the 95% confidence interval over the repeats.",
    "auc": "Spread is the standard deviation over the draws. A best grid point was chosen with "
    "test labels, so it flatters; the rows tuned on marked bags saw none.",
    "photos": "Percentages, from up to five marks of each kind. "
    "On target: highlights that lie mostly on the object. Found: "
    "relevant photos met in five rounds of marking the top 10. The samples are model-labelled.",
}
LEGEND = {"orientation": "h", "y": -0.25}


def show_results(results: Results) -> None:
    protocol, table = results.plan.protocol, results.table()
    st.plotly_chart(_bars(results), height=360)
    st.dataframe(table, placeholder="", column_config={"score": SCORES[protocol]})
    st.caption(f"{NOTES[protocol]} Seconds are one core's time for one repeat.")
    st.download_button(
        "Download CSV", csv_bytes(table, list(table[0])), f"{protocol}.csv", "text/csv"
    )
    name = st.selectbox("Curves for", list(dict.fromkeys(row.set for row in results.rows)))
    plots: dict[tuple[str, str], list[Curve]] = {}
    for curve in (curve for curve in results.curves if curve.set == name):
        plots.setdefault((curve.x_title, curve.y_title), []).append(curve)
    columns = st.columns(2)
    for i, curves in enumerate(plots.values()):
        columns[i % 2].plotly_chart(_lines(curves), height=380)


def _bars(results: Results) -> Any:
    series: dict[tuple[str, bool], dict[str, tuple[float, float | None]]] = {}
    for row, cells in zip(results.rows, results.table(cited=False), strict=True):
        ours = f"{row.method}, best grid point" if row.flatters else row.method
        if results.plan.protocol == "photos":
            ours = f"{row.method}, {row.setting}"
        series.setdefault((ours, False), {})[row.set] = cells["score"], cells.get("spread")
        if cells.get("paper"):
            theirs = cells["paper"], cells["paper_spread"]
            series.setdefault((f"{row.method}, paper", True), {})[row.set] = theirs
    figure = go.Figure()
    for (name, cited), bars in series.items():
        scores, spreads = zip(*bars.values(), strict=True)
        x, hatch = [html.escape(label) for label in bars], "/" if cited else ""
        figure.add_bar(x=x, y=scores, error_y_array=spreads, name=name, marker_pattern_shape=hatch)
    return figure.update_layout(
        yaxis_title=SCORES[results.plan.protocol], legend=LEGEND, margin={"t": 10}, showlegend=True
    )


def _lines(curves: list[Curve]) -> Any:
    figure = go.Figure(
        [go.Scatter(x=c.x, y=c.y, error_y_array=c.spread, name=c.name) for c in curves]
    )
    titles = {"xaxis_title": curves[0].x_title, "yaxis_title": curves[0].y_title}
    return figure.update_layout(**titles, legend=LEGEND, margin={"t": 10}, showlegend=True)
