"""The grid of photos, and beneath it the plots of the Compare view."""

from collections.abc import Sequence
from contextlib import nullcontext

import streamlit as st

from lcbir._ranking.methods import TrainingPlot
from lcbir._review.state import ReviewState
from lcbir.ui.common import components
from lcbir.ui.common.messages import show_errors

# The height of a plot, in pixels.
PLOT_HEIGHT = 340


@st.fragment
def show_review_grid(review: ReviewState) -> None:
    """Draw a review's screen. When the grid asks for a rerun, only this runs if that will do."""
    if review.needs_new_page():
        st.rerun()
    with show_errors():
        with st.spinner("Preparing the search") if review.needs_preparing() else nullcontext():
            update = review.render()
        components.show_grid(update)
        plots = review.list_training_plots()
        if plots and st.toggle("Show how each learner got there"):
            _show_plots(plots)


def _show_plots(plots: Sequence[TrainingPlot]) -> None:
    from plotly import graph_objects as go

    for column, plot in zip(st.columns(len(plots)), plots, strict=True):
        figure = go.Figure()
        mode = "lines+markers" if plot.is_line else "markers"
        for name, (x, y) in plot.series.items():
            figure.add_scatter(x=list(x), y=list(y), mode=mode, name=name)
        figure.update_layout(
            title=plot.title,
            xaxis={"title": plot.x_title, "type": "category" if plot.is_line else "linear"},
            yaxis_title=plot.y_title,
            legend={"orientation": "h", "y": 1.12},
        )
        column.plotly_chart(figure, height=PLOT_HEIGHT)
