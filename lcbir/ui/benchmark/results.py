"""One run on the Benchmark page: what was read, its tables, charts and downloads."""

from functools import partial

import streamlit as st

from lcbir._bench import published
from lcbir._bench.outputs import OUTPUTS, PLOT_CONFIG, rows_csv
from lcbir._bench.runs import Curve, Results
from lcbir.ui.benchmark import charts
from lcbir.ui.common import activity
from lcbir.ui.common.messages import plain
from mil.evaluation import Comparison


def show_results(results: Results) -> None:
    activity.show_failures(results.id)
    for error in results.errors:
        st.error(plain(error))
    if results.notes:
        st.caption("  \n".join(map(plain, results.notes)))
    if not results.rows:
        return
    st.plotly_chart(charts.bars(results), height=360, config=PLOT_CONFIG)
    headers = published.headers(results)
    st.dataframe(published.table(results), placeholder="", column_config=dict(headers))
    st.caption(plain(published.legend(results)))
    st.download_button("Download CSV", rows_csv(results), f"{results.plan.protocol}.csv")
    if comparison := results.comparison():
        _show_comparison(results, comparison)
    names = list(dict.fromkeys(row.set for row in results.rows))
    name = st.selectbox("Curves for", names, key=f"curves-of-{results.id}")
    _show_curves(results, name)
    if results.plan.protocol == "photos":
        _show_examples(results, name)


def _show_comparison(results: Results, comparison: Comparison) -> None:
    st.subheader("For a paper")
    st.markdown(comparison.to_markdown())
    with st.container(horizontal=True):
        for output in OUTPUTS.values():
            make = partial(output.make, comparison)
            st.download_button(output.title, make, output.file, on_click="ignore")
    st.caption(plain(", ".join(f"{name} {one}" for name, one in results.versions.items())))
    if comparison.tests():
        methods = list(dict.fromkeys(method for _, method in comparison.scores()))
        key = f"baseline-of-{results.id}"
        baseline = st.selectbox("Differences from", methods, None, key=key, placeholder="The best")
        figure = charts.differences(results, comparison, baseline)
        st.plotly_chart(figure, height=360, config=PLOT_CONFIG)


def _show_curves(results: Results, name: str) -> None:
    plots: dict[tuple[str, str], list[Curve]] = {}
    for curve in (curve for curve in results.curves if curve.set == name):
        plots.setdefault((curve.x_title, curve.y_title), []).append(curve)
    columns = st.columns(2)
    for i, curves in enumerate(plots.values()):
        figure = charts.lines(results, curves)
        columns[i % 2].plotly_chart(figure, height=380, config=PLOT_CONFIG)
    if any(curves[0].spread for curves in plots.values()):
        st.caption("The curves' bars are standard deviations over the draws.")


def _show_examples(results: Results, name: str) -> None:
    rows = {f"{row.method}, {row.setting}": row for row in results.rows if row.set == name}
    row = rows[st.selectbox("Highlights of", list(rows), key=f"highlights-of-{results.id}")]
    examples = [e for e in results.details(name, row.method).examples if e.setting == row.setting]
    for right, title in ((True, "Right"), (False, "Wrong")):
        if cards := "".join(example.html for example in examples if example.right == right):
            st.markdown(f"**{title}**")
            st.markdown(cards.replace("\n", ""), unsafe_allow_html=True)
