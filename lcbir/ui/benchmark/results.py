"""One run on the Benchmark page: what was read, and its tables, charts and downloads."""

import streamlit as st

from lcbir._bench.outputs import PLOT_CONFIG, RESULT_FILES, render_rows_csv
from lcbir._bench.published import get_column_titles, make_table, write_legend
from lcbir._bench.reports import ResultCurve
from lcbir._bench.runs import BenchmarkRun
from lcbir.ui.benchmark import charts
from lcbir.ui.benchmark.background import show_job_failures
from lcbir.ui.common.messages import escape_markdown
from mil.evaluation import Comparison

# The height in pixels of a chart that has the column's whole width.
WIDE_CHART_HEIGHT = 360
# The height of the curves' charts, which stand two abreast.
CURVE_CHART_HEIGHT = 380


def show_results(run: BenchmarkRun) -> None:
    """Draw a run's errors and notes, and whatever results it has so far."""
    show_job_failures(run.id)
    for error in run.errors:
        st.error(escape_markdown(error))
    if run.notes:
        st.caption("  \n".join(map(escape_markdown, run.notes)))
    if not run.rows:
        return
    _show_scores(run)
    if comparison := run.load_comparison():
        _show_comparison(run, comparison)
    set_names = list(dict.fromkeys(row.set for row in run.rows))
    set_name = st.selectbox("Curves for", set_names, key=f"curves-of-{run.id}")
    _show_curves(run, set_name)
    if run.plan.protocol == "photos":
        _show_examples(run, set_name)


def _show_scores(run: BenchmarkRun) -> None:
    st.plotly_chart(charts.plot_scores(run), height=WIDE_CHART_HEIGHT, config=PLOT_CONFIG)
    table, titles = make_table(run), get_column_titles(run)
    filled = [column for column in table[0] if any(row[column] is not None for row in table)]
    st.dataframe(
        table,
        placeholder="",
        # A long setting or name of a set would push the scores out of sight.
        column_order=sorted(filled, key=lambda column: column == "setting"),
        column_config=titles | {"set": st.column_config.Column(titles["set"], width="small")},
        key=f"table-of-{run.id}",
    )
    st.caption(escape_markdown(write_legend(run)))
    # A rerun would lose the click on any download below that follows straight after this one.
    file_name = f"{run.plan.protocol}.csv"
    st.download_button("Download CSV", render_rows_csv(run), file_name, on_click="ignore")


def _show_comparison(run: BenchmarkRun, comparison: Comparison) -> None:
    """Draw the table of sets by methods, its downloads and the plot of differences."""
    st.subheader("For a paper")
    st.markdown(comparison.to_markdown())
    has_tests = bool(comparison.tests())
    with st.container(horizontal=True):
        for kind, file in RESULT_FILES.items():
            if has_tests or not file.needs_two_methods:
                data = _render_file(kind, run.id, repr(run.rows), comparison)
                st.download_button(file.title, data, file.file_name, on_click="ignore")
    st.caption(
        escape_markdown(", ".join(f"{name} {version}" for name, version in run.versions.items()))
    )
    if has_tests:
        methods = list(dict.fromkeys(method for _, method in comparison.scores()))
        baseline = st.selectbox(
            "Differences from", methods, None, key=f"baseline-of-{run.id}", placeholder="The best"
        )
        figure = charts.plot_differences(run, comparison, baseline)
        st.plotly_chart(figure, height=WIDE_CHART_HEIGHT, config=PLOT_CONFIG)
    else:
        st.caption("Paired tests need two methods on one set.")


@st.cache_data(max_entries=4 * len(RESULT_FILES), show_spinner=False)
def _render_file(kind: str, run_id: str, rows: str, _comparison: Comparison) -> bytes:
    """Return a download's content, which is cached under the run's id and its rows.

    It is made in advance. Streamlit drops a file that is made on a click at the next redraw of a
    progress bar, which may come before the browser has fetched it.
    """
    return RESULT_FILES[kind].render(_comparison)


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
        st.caption(
            "The curves' bars are standard deviations over the draws. A curve at the best grid "
            "point keeps that row's parameters, which saw the test labels. The others are tuned "
            "anew at each point, as their rows are."
        )


def _show_examples(run: BenchmarkRun, set_name: str) -> None:
    """Draw right and wrong highlights from the row that the user chooses."""
    rows = {f"{row.method}, {row.setting}": row for row in run.rows if row.set == set_name}
    row = rows[st.selectbox("Highlights of", list(rows), key=f"highlights-of-{run.id}")]
    details = run.load_details(set_name, row.method)
    examples = [example for example in details.examples if example.setting == row.setting]
    titles = ("Right", "Wrong")
    if row.figures["on_target"] is None:
        titles = ("In relevant photos", "In irrelevant photos")
        st.caption("These labels have no boxes, so nothing says whether a highlight is right.")
    for is_right, title in zip((True, False), titles, strict=True):
        cards = "".join(example.html for example in examples if example.right == is_right)
        if cards:
            st.markdown(f"**{title}**")
            st.markdown(cards.replace("\n", ""), unsafe_allow_html=True)
