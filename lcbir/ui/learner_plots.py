"""Plots of what the two learners did with the marks."""

from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from lcbir._retrieval.ranking import Ranking


def show_learners(il_smil: "Ranking", rw_svm: "Ranking") -> None:
    if not st.toggle("Show how each learner got there"):
        return
    from plotly import graph_objects as go

    objective = il_smil.model.learner.objective_
    descent = go.Figure(go.Scatter(x=[str(i + 1) for i in range(len(objective))], y=objective))
    descent.update_layout(
        title="IL-SMIL: the CCCP objective",
        xaxis_title="Step",
        yaxis_title="Cost (the paper's equation 7)",
        xaxis_type="category",
    )
    walk, bags = go.Figure(), rw_svm.model.learner.walk_scores_
    relevant = len(rw_svm.relevant)
    for name, chosen in (
        ("relevant", range(relevant)),
        ("irrelevant, or assumed so", range(relevant, len(bags))),
    ):
        x, y = [i + 1 for i in chosen for _ in bags[i]], [s for i in chosen for s in bags[i]]
        walk.add_scatter(x=x, y=y, mode="markers", name=name)
    walk.update_layout(
        title="RW-SVM: the walk's score of each region",
        xaxis_title="Image",
        yaxis_title="Score",
        legend={"orientation": "h", "y": 1.12},
    )
    for column, figure in zip(st.columns(2), (descent, walk), strict=True):
        column.plotly_chart(figure, height=340)
