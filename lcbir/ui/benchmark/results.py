"""One run on the Benchmark page: what was read, and its tables, charts and downloads."""

from functools import partial

import streamlit as st

from lcbir._bench.outputs import PLOT_CONFIG, RESULT_FILES, render_rows_csv
from lcbir._bench.published import get_column_titles, make_table, write_legend
from lcbir._bench.reports import ResultCurve
from lcbir._bench.runs import BenchmarkRun
from lcbir.ui.benchmark import charts
from lcbir.ui.common import activity
from lcbir.ui.common.messages import escape_markdown
from mil.evaluation import Comparison

# The height in pixels of a chart that has the column's whole width.
WIDE_CHART_HEIGHT = 360
# The height of the curves' charts, which stand two abreast.
CURVE_CHART_HEIGHT = 380

def show_results(results: Results) -> None:
    activity.show_failures(results.id)
    for error in results.errors:
        st.error(escape_markdown(error))
    if results.notes:
        st.caption("  \n".join(map(escape_markdown, results.notes)))
    if not results.rows:
        return
    st.plotly_chart(charts.bars(results), height=360, config=PLOT_CONFIG)
    headers = published.headers(results)
    st.dataframe(published.table(results), placeholder="", column_config=dict(headers))
    st.caption(escape_markdown(published.legend(results)))
    st.download_button("Download CSV", rows_csv(results), f"{results.plan.protocol}.csv")
    if comparison := results.comparison():
        _show_comparison(results, comparison)
    names = list(dict.fromkeys(row.set for row in results.rows))
    name = st.selectbox("Curves for", names, key=f"curves-of-{results.id}")
    _show_curves(results, name)
    if results.plan.protocol == "photos":
        _show_examples(results, name)


def _show_comparison(run: BenchmarkRun, comparison: Comparison) -> None:
    """Draw the table of sets by methods, its downloads and the plot of differences."""
    st.subheader("For a paper")
    st.markdown(comparison.to_markdown())
    with st.container(horizontal=True):
        for output in OUTPUTS.values():
            make = partial(output.make, comparison)
            st.download_button(output.title, make, output.file, on_click="ignore")
    st.caption(
        escape_markdown(", ".join(f"{name} {one}" for name, one in results.versions.items()))
    )
    if comparison.tests():
        methods = list(dict.fromkeys(method for _, method in comparison.scores()))
        baseline = st.selectbox(
            "Differences from", methods, None, key=f"baseline-of-{run.id}", placeholder="The best"
        )
        figure = charts.plot_differences(run, comparison, baseline)
        st.plotly_chart(figure, height=WIDE_CHART_HEIGHT, config=PLOT_CONFIG)


def _show_curves(run: BenchmarkRun, set_name: str) -> None:
    """Draw a set's curves, in one chart for each pair of axes."""
    curves_by_axes: dict[tuple[str, str], list[ResultCurve]] = {}
    for curve in run.curves:
        if curve.set == set_name:
            curves_by_axes.setdefault((curve.x_title, curve.y_title), []).append(curve)
    columns = st.columns(2)
    for position, curves in enumerate(curves_by_axes.values()):
        figure = charts.plot_curves(run, curves)
        columns[position % 2].plotly_chart(figure, height=CURVE_CHART_HEIGHT, config=PLOT_CONFIG)
    if any(curves[0].spread for curves in curves_by_axes.values()):
        st.caption("The curves' bars are standard deviations over the draws.")


def _show_examples(run: BenchmarkRun, set_name: str) -> None:
    """Draw right and wrong highlights from the row that the user chooses."""
    rows = {f"{row.method}, {row.setting}": row for row in run.rows if row.set == set_name}
    row = rows[st.selectbox("Highlights of", list(rows), key=f"highlights-of-{run.id}")]
    details = run.load_details(set_name, row.method)
    examples = [example for example in details.examples if example.setting == row.setting]
    for is_right, title in ((True, "Right"), (False, "Wrong")):
        cards = "".join(example.html for example in examples if example.right == is_right)
        if cards:
            st.markdown(f"**{title}**")
            st.markdown(cards.replace("\n", ""), unsafe_allow_html=True)
