"""Plots of what the learners did with the marks."""

from collections.abc import Sequence

import streamlit as st

from lcbir._api.results import Results


def show_learners(compared: Sequence[Results]) -> None:
    if not st.toggle("Show how each learner got there"):
        return
    from plotly import graph_objects as go

    traces = [results.trace for results in compared if results.trace]
    for column, trace in zip(st.columns(len(traces)), traces, strict=True):
        mode, figure = "lines+markers" if trace.joined else "markers", go.Figure()
        for name, (x, y) in trace.series.items():
            figure.add_scatter(x=list(x), y=list(y), mode=mode, name=name)
        figure.update_layout(
            title=trace.title,
            xaxis={"title": trace.x_title, "type": "category" if trace.joined else "linear"},
            yaxis_title=trace.y_title,
            legend={"orientation": "h", "y": 1.12},
        )
        column.plotly_chart(figure, height=340)
