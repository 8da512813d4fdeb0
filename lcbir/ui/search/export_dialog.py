"""Exporting from the Search page. It runs in the background, as finding objects is slow."""

import html
import shutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from lcbir._api.dataset import CONTENTS
from lcbir._api.search import SELECTIONS
from lcbir._core.errors import disk_errors
from lcbir._core.paths import safe_name
from lcbir._core.progress import Progress
from lcbir._core.reports import ExportReport, pluralize
from lcbir._exchange.export import FORMATS, LAYOUTS
from lcbir._ranking.methods import METHODS
from lcbir._review.state import ReviewState
from lcbir.ui.common import activity
from lcbir.ui.common.messages import explained, plain
from lcbir.ui.search import transfer
from lcbir.ui.server import jobs, uploads

LINK = (
    '<a href="{}" download style="display: inline-block; padding: 0.5rem 1rem; color: white; '
    'background: #1d63d8; border-radius: 0.5rem; text-decoration: none">Download</a>'
)
QUICK = "Use the quick highlight: instant, but objects come in fragments"


@dataclass(frozen=True)
class Plan:
    """`write(out, quick, progress)` makes the file; so many photos are `slow`."""

    file: str
    slow: int
    write: Callable[[Path, bool, Progress], ExportReport]


def export_dialog(review: ReviewState) -> None:
    """Open on the choices, unless an export is still at work."""
    if not jobs.running(_key()):
        _discard()
    _dialog(review)


@st.dialog("Export")
def _dialog(review: ReviewState) -> None:
    if jobs.of(_key()):
        _outcome()
        return
    kinds: dict[str, Callable[[ReviewState], Plan | None]] = {
        "This search": _one_search,
        "A data set for training": _dataset,
        "Keywords for a photo manager": lambda review: transfer.tag(review, _run),
        "To another collection": lambda review: transfer.copy(review, _run),
        "To a colleague, as one file": _search_file,
    }
    kind = st.radio("Export", list(kinds), horizontal=True, label_visibility="collapsed")
    with explained():
        if plan := kinds[kind](review):
            slow = plan.slow and review.collection.features != "classic"
            if slow:
                st.caption(
                    f"Outlining may take a second for each of {pluralize(plan.slow, 'photo')}."
                )
            quick = bool(slow) and st.checkbox(QUICK)
            if st.button("Prepare the download", type="primary"):
                _start(plan, quick)


def _one_search(review: ReviewState) -> Plan | None:
    which = st.radio("What", list(SELECTIONS), format_func=SELECTIONS.__getitem__)
    top = st.number_input("How many", 1, value=100) if which == "top" else 0
    kind = FORMATS[st.radio("As", list(FORMATS), format_func=lambda name: FORMATS[name].title)]
    search, where = review.search, review.filter
    chosen = partial(
        search.entries, which, top=top, where=where, order=review.order, results=review.results
    )
    scope = " under the filter" if where else ""
    if not (entries := chosen()):
        st.info(f"There are no such photos{scope}: choose something else to export.")
        return None
    method = METHODS[review.settings.method].title
    ranked = "as ranked on the page" if review.view == "results" else f"as {method} ranks them"
    ranked += ", in order of date" * (review.order == "date")
    st.caption(f"{pluralize(len(entries), 'photo')}{scope}, {ranked}.")
    if which == "marked" and (outside := sum(photo.external for photo in search.marked(where))):
        st.caption(f"That leaves out {pluralize(outside, 'photo')} from outside the collection.")
    if missing := sum(entry.photo.missing for entry in entries):
        st.warning(f"Of these, missing from disk: {missing:,}.")

    def write(out: Path, quick: bool, progress: Progress) -> ExportReport:
        return kind.export(
            chosen(quick=quick, progress=progress), search.name, out, False, progress
        )

    return Plan(search.name + kind.ending, sum(one.is_slow(kind.masks) for one in entries), write)


def _dataset(review: ReviewState) -> Plan | None:
    collection = review.collection
    titles = {collection.search(name, create=False).id: name for name in collection.searches()}
    own = collection.search_by_id(review.search.id).id
    label = "Classes, one for each search"
    ids = st.multiselect(
        label, list(titles), own, format_func=titles.__getitem__, key=f"classes-{own}"
    )
    which = st.radio("What", list(CONTENTS), format_func=CONTENTS.__getitem__)
    kind = st.radio("As", list(LAYOUTS), format_func=lambda name: LAYOUTS[name].title)
    val = st.slider("Held out for validation", 0, 50, 20, 5, "%d%%") / 100
    chosen = partial(
        collection.dataset, [*map(collection.search_by_id, ids)], which, where=review.filter
    )
    dataset, scope = chosen(), " under the filter" if review.filter else ""
    st.caption(f"{pluralize(dataset.report.photos, 'photo')} of these classes{scope}.")
    _remarks(dataset.report)

    def write(out: Path, quick: bool, progress: Progress) -> ExportReport:
        return chosen(quick=quick, progress=progress).export(out, kind, val, False)

    return Plan(f"{collection.directory.name} {kind}.zip", dataset.slow(kind), write)


def _search_file(review: ReviewState) -> Plan:
    search = review.search
    marks = pluralize(len(search.marks()), "mark")
    st.caption(
        f"The file holds the words, {marks} with their boxes, and those photos. It loads under "
        "Options, with Import marks or a search."
    )

    def write(out: Path, quick: bool, progress: Progress) -> ExportReport:
        search.save(out, progress=progress)
        every = search.marks()
        return ExportReport(len(every), sum(len(mark.objects) for mark in every))

    return Plan(f"{search.name}.lcbir", 0, write)


def _start(plan: Plan, quick: bool) -> None:
    with disk_errors():
        out = uploads.fresh_folder(_key()) / "export" / safe_name(plan.file)
    _run(lambda progress: plan.write(out, quick, progress))


def _run(work: Callable[[Progress], object]) -> None:
    jobs.start(_key(), work)
    st.rerun(scope="fragment")


def _outcome() -> None:
    (job,) = jobs.of(_key())
    activity.wait_for(job)
    activity.show_failures(_key())
    if job.result and not isinstance(job.result, ExportReport):
        transfer.outcome(job.result)
    elif job.result:
        st.success(plain(job.result))
        _remarks(job.result)
        # A link, because Streamlit's download button would hold a whole zip in memory.
        st.html(LINK.format(html.escape(f"_lcbir/download?batch={_key()}")))
    elif not job.error:
        st.info("Stopped. Nothing is left half written.")
    st.button("Export something else", on_click=_discard)


def _remarks(report: ExportReport) -> None:
    for note in report.notes:
        st.warning(plain(note))
    lines = [f"Left out {reason}" for _, reason in report.skipped]
    lines += [f"Not checked for {lacking}: {name}" for name, lacking in report.unchecked]
    if lines:
        with st.container(height=150 if len(lines) > 4 else "content"):
            st.text("\n".join(lines))


def _key() -> str:
    """Name this tab's export: its job, and its scratch folder."""
    return str(st.session_state.setdefault("export", uuid.uuid4().hex))


def _discard() -> None:
    jobs.forget(_key())
    shutil.rmtree(uploads.folder(_key()), ignore_errors=True)
