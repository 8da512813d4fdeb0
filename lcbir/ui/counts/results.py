"""Counting in the background, and showing the result as charts and a table."""

import uuid
from collections.abc import Hashable
from typing import NamedTuple

import streamlit as st

from lcbir import Counts
from lcbir._core.progress import Progress
from lcbir._core.reports import pluralize
from lcbir._core.spreadsheet import encode_csv
from lcbir._exchange.counts import sum_counts
from lcbir._review.collection import AppCollection
from lcbir._review.photo_lists import list_counted
from lcbir.ui.common import activity
from lcbir.ui.common.messages import escape_markdown
from lcbir.ui.common.review import switch_to_search
from lcbir.ui.common.session import get_server
from lcbir.ui.counts import charts

# Each chart's title, and the column along its axis.
CHARTS = {"By class": "class", "By place": "folder", "Over time": "day", "By hour of day": "hour"}
# Each table's title, and what it sums by.
TABLES = {
    "Each photo": None,
    "By event": ["event"],
    "By place": ["folder"],
    "By day": ["day"],
    "By place and day": ["folder", "day"],
    "By hour": ["hour"],
}
CHART_HEIGHT = 300


class CountResult(NamedTuple):
    """The counts of each photo, and the revision of the searches that they were made from."""

    counts: Counts
    revision: str


def show_form(collection: AppCollection) -> None:
    """Draw the choice of classes and of the gap, and start counting when it is confirmed."""
    names = [search.name for search in collection.list_classes()]
    if not names:
        st.info("There is nothing to count yet. Make a search for each kind of thing first.")
        st.stop()
    jobs, key = get_server().jobs, _get_job_key(collection)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Classes, one for each search",
            names,
            names,
            key=f"counted-{collection.id}-{names}",
            persist_state="session",
        )
        gap = st.number_input(
            "Longest pause in an event, in minutes",
            0,
            value=30,
            width=260,
            key="gap",
            persist_state="session",
        )
        is_ready = chosen and not jobs.list_running(key)
        if st.button("Count", type="primary", disabled=not is_ready):

            def count(progress: Progress) -> CountResult:
                revision = collection.read_revision(chosen)
                return CountResult(collection.count(chosen, gap=gap, progress=progress), revision)

            jobs.start(key, count)
    activity.show_progress(key)
    activity.show_failures(key)


def show_result(collection: AppCollection) -> None:
    """Draw the tab's latest counts, if it has any."""
    for job in get_server().jobs.list_all(_get_job_key(collection)):
        if not isinstance(job.result, CountResult):
            continue
        counts, revision = job.result
        if revision != collection.read_revision(counts.classes):
            st.warning("The searches or the photos have changed since: count again.")
        for note in counts.notes:
            st.info(escape_markdown(note))
        if counts:
            _show_charts(collection, counts)
            _show_table(collection, counts)


def _show_charts(collection: AppCollection, counts: Counts) -> None:
    confirmed = sum(row["source"] == "confirmed" for row in counts)
    st.caption(
        f"Counts of a photo that you confirmed: {confirmed:,} of {len(counts):,}; the others are "
        "predicted. Each event counts as its fullest photo. Click a bar to open its photos."
    )
    for place, (title, column) in zip(st.columns(2) + st.columns(2), CHARTS.items(), strict=True):
        sums = sum_counts(counts, [] if column == "class" else [column])
        place.markdown(f"**{title}**")
        event = place.plotly_chart(
            charts.plot_sums(sums, column),
            height=CHART_HEIGHT,
            key=f"chart-{column}",
            on_select="rerun",
            selection_mode="points",
            config={"displayModeBar": False},
        )
        for point in event.selection.points[:1]:
            _open_photos(collection, counts, sums, point["customdata"][0], column)


def _open_photos(
    collection: AppCollection, counts: Counts, sums: Counts, position: int, column: str
) -> None:
    """Show the photos behind one sum on the Search page, in the search of its class."""
    name, wanted = sums[position]["class"], set(sums.photo_ids[position])
    notes = {
        image_id: f"{row['count']}, {row['source']}"
        for row, (image_id,) in zip(counts, counts.photo_ids, strict=True)
        if row["class"] == name and image_id in wanted
    }
    group = charts.name_groups(sums, column)[sums[position][column]]
    title = f"These are counted as {name}" + ("" if column == "class" else f", under {group}")
    photo_list = list_counted(collection, title, notes)
    switch_to_search(collection, name, lambda review: review.show_list(photo_list))


def _show_table(collection: AppCollection, counts: Counts) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.selectbox("Table", list(TABLES), width=260)
        by = TABLES[title]
        table = sum_counts(counts, by) if by else counts
        file_name = f"{collection.name} counts, {title.lower()}.csv"
        label = f"Download {pluralize(len(table), 'row')}"
        st.download_button(label, encode_csv(table, table.columns), file_name, "text/csv")
    # A column of days or hours may also hold "no date".
    as_text = {"day", "hour"}
    rows = [{key: str(row[key]) if key in as_text else row[key] for key in row} for row in table]
    st.container(key="counts-table").dataframe(rows, hide_index=True)


def _get_job_key(collection: AppCollection) -> Hashable:
    return "counts", collection.id, st.session_state.setdefault("counts id", uuid.uuid4().hex)
