"""The Export dialog. Its work runs in the background, because finding objects is slow."""

import html
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import streamlit as st

from lcbir._core.errors import translate_disk_errors
from lcbir._core.jobs import Job
from lcbir._core.paths import sanitize_name
from lcbir._core.reports import ExportReport, TagReport, describe_contents, pluralize
from lcbir._exchange.export import (
    DATASET_SELECTIONS,
    SELECTIONS,
    ExportFormat,
    Selection,
    list_formats,
)
from lcbir._ranking.methods import METHODS
from lcbir._review.exporting import (
    ExportPlan,
    plan_dataset_export,
    plan_search_export,
    plan_search_file,
)
from lcbir._review.photo_lists import list_unfinished
from lcbir._review.state import ReviewState
from lcbir.ui.common import activity
from lcbir.ui.common.messages import escape_markdown, show_errors
from lcbir.ui.common.session import get_server
from lcbir.ui.search import transfer
from lcbir.ui.search.transfer import Work, describe_scope
from lcbir.ui.server.uploads import (
    create_batch_folder,
    delete_batch_folder,
    find_export,
    locate_export_folder,
)

# A link, because Streamlit's download button would hold a whole zip in memory.
DOWNLOAD_LINK = (
    '<a href="{url}" download style="display: inline-block; padding: 0.5rem 1rem; color: white; '
    'background: #1d63d8; border-radius: 0.5rem; text-decoration: none">Download</a>'
)
# A list of more lines than this scrolls, in a box of this height in pixels.
MAX_UNSCROLLED_LINES = 4
SCROLL_HEIGHT = 150
# This key of the session's state says whether the dialog shows an export, and not its choices.
IS_WATCHING_KEY = "is watching export"
# This one holds the ids of the searches of the last data set.
CLASSES_KEY = "data set classes"


def open_export_dialog(review: ReviewState) -> None:
    """Open the dialog on its choices, or on the tab's export if that is still running."""
    _watch_export(bool(get_server().jobs.list_running(_get_export_id())))
    _show_dialog(review)


@st.dialog("Export")
def _show_dialog(review: ReviewState) -> None:
    jobs = get_server().jobs
    for job in jobs.list_all(_get_export_id()):
        if st.session_state[IS_WATCHING_KEY]:
            _show_outcome(review, job)
            return
        _show_last_export(job)
    # Each draws a form, and returns the work to start in the run in which the user confirms it.
    forms: Mapping[str, Callable[[ReviewState], Work | None]] = {
        "This search": _ask_for_search_export,
        "A data set for training": _ask_for_dataset,
        "Keywords for a photo manager": transfer.ask_for_keywords,
        "To another collection": transfer.ask_for_copy,
        "To a colleague, as one file": _ask_for_search_file,
    }
    title = st.radio(
        "Export", list(forms), horizontal=True, label_visibility="collapsed", **_remember("form")
    )
    with show_errors():
        if work := forms[title](review):
            jobs.start(_get_export_id(), work)
            _watch_export(True)
            st.rerun(scope="fragment")


def _ask_for_search_export(review: ReviewState) -> Work | None:
    which = st.radio("What", list(SELECTIONS), format_func=SELECTIONS.__getitem__)
    top = st.number_input("How many", 1, value=100) if which == "top" else 0
    formats = list_formats()
    if not review.collection.has_clips():
        formats = {name: each for name, each in formats.items() if each.takes_only != "clips"}
    export_format = _ask_for_format(formats)
    plan = plan_search_export(review, export_format, which, top)
    assert plan.selection
    photos = [record.photo for record in plan.selection.records]
    scope = describe_scope(review)
    if not photos:
        st.info(f"There are no such photos{scope}: choose something else to export.")
        return None
    n_frames = sum(photo.frame is not None for photo in photos)
    noun = {"image": "frame", "file": "clip"}.get(export_format.unit, "span")
    count = describe_contents(len(photos) - n_frames, n_frames, noun)
    st.caption(f"{count}{scope}, {_describe_order(review)}.")
    if which == "marked" and not review.filter:
        external_count = sum(photo.external for photo in review.search.list_marked())
        if external_count:
            left_out = pluralize(external_count, "photo")
            st.caption(f"That leaves out {left_out} from outside the collection.")
    if missing_count := sum(photo.missing for photo in photos):
        st.warning(f"Of these, missing from disk: {missing_count:,}.")
    _show_remarks(plan.selection)
    return _ask_to_download(review, plan)


def _ask_for_dataset(review: ReviewState) -> Work | None:
    collection = review.collection
    names = {search_id: name for name, search_id in collection.map_search_ids().items()}
    current_id = collection.open_search_by_id(review.search.id).id  # raises if it has been deleted
    search_ids = st.multiselect(
        "Classes, one for each search",
        list(names),
        current_id,
        format_func=names.__getitem__,
        **_remember(f"classes-{collection.id}-{current_id}"),
    )
    titles = DATASET_SELECTIONS
    which = st.radio("What", list(titles), format_func=titles.__getitem__, **_remember("dataset"))
    export_format = _ask_for_format(list_formats(datasets_only=True))
    percent = st.slider(
        "Held out for validation", 0, 50, value=20, step=5, format="%d%%", **_remember("validation")
    )
    keep = st.checkbox("Keep photos that match a class and have no box of it")
    plan = plan_dataset_export(
        review, export_format, search_ids, which, percent / 100, keep_unchecked=keep
    )
    assert plan.selection
    n_frames = sum(record.photo.frame is not None for record in plan.selection.records)
    photos = describe_contents(len(plan.selection.records) - n_frames, n_frames, "frame")
    st.caption(f"{photos} of these classes{describe_scope(review)}.")
    st.session_state[CLASSES_KEY] = search_ids
    _offer_finishing(review, plan.selection.list_unchecked())
    _show_remarks(plan.selection)
    return _ask_to_download(review, plan)


def _offer_finishing(review: ReviewState, unchecked: Sequence[tuple[str, str]]) -> None:
    """Draw a button that shows the photos which match a class and have no box of it, if any."""
    if count := len({label for label, _ in unchecked}):
        st.warning(
            f"Perhaps half labelled, as they match a class that they have no box of: {count:,}."
        )
        if st.button("Finish those photos"):
            classes = st.session_state[CLASSES_KEY]
            review.show_list(list_unfinished(review.collection, unchecked, classes))
            st.rerun()


def _ask_for_search_file(review: ReviewState) -> Work | None:
    marks = pluralize(len(review.search.marks()), "mark")
    st.caption(
        f"The file holds the words, {marks} with their boxes, and a reduced picture of each marked "
        "photo, without its metadata. Removed photos are left out. It loads under Options, with "
        "Import marks or a search."
    )
    return _ask_to_download(review, plan_search_file(review))


def _ask_for_format(formats: Mapping[str, ExportFormat]) -> ExportFormat:
    return formats[st.radio("As", list(formats), format_func=lambda name: formats[name].title)]


def _ask_to_download(review: ReviewState, plan: ExportPlan) -> Work | None:
    """Offer the quick way if an export is slow, and return its work once the user confirms it."""
    quick = False
    if plan.slow_count and review.collection.features != "classic":
        slow_photos = pluralize(
            plan.slow_count, "image" if review.collection.has_clips() else "photo"
        )
        st.caption(f"Objects may take a second or two for each of {slow_photos}.")
        quick = st.checkbox("Use the quick highlight: instant, but not the objects on the page")
    if not st.button("Prepare the download", type="primary"):
        return None
    with translate_disk_errors():
        delete_batch_folder(_get_export_id())
        create_batch_folder(_get_export_id())
    out = locate_export_folder(_get_export_id()) / sanitize_name(plan.file_name)
    return lambda progress: plan.write(out, quick, progress)


def _describe_order(review: ReviewState) -> str:
    method = METHODS[review.settings.method].title
    ranked = "as ranked on the page" if review.view == "results" else f"as {method} ranks them"
    return f"{ranked}, in order of date" if review.order == "date" else ranked


def _show_outcome(review: ReviewState, job: Job) -> None:
    """Wait for the tab's export, and show what came of it."""
    activity.wait_for(job)
    activity.show_failures(_get_export_id())
    match job.result:
        case ExportReport():
            st.success(escape_markdown(job.result))
            _show_remarks(job.result)
            st.html(DOWNLOAD_LINK.format(url=_get_download_url()))
            _offer_finishing(review, job.result.unchecked)
        case TagReport():
            transfer.show_tag_report(job.result)
        case transfer.CopiedSearches():
            transfer.show_copied_searches(job.result)
        case _ if not job.error:
            st.info("Stopped. Nothing is left half written.")
    st.button("Export something else", on_click=_watch_export, args=[False])


def _show_last_export(job: Job) -> None:
    """Draw a link to the tab's last download, which may have ended while the dialog was closed."""
    activity.show_failures(_get_export_id())
    if path := find_export(_get_export_id()):
        made = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        name = html.escape(path.name)
        link = f'<a href="{_get_download_url()}" download style="color: inherit">{name}</a>'
        st.html(f"Your last export, of {made:%H:%M}, is kept until the next: {link}")
    if isinstance(job.result, ExportReport) and (job.result.notes or job.result.skipped):
        with st.expander("Notes on that export"):
            _show_remarks(job.result)


def _show_remarks(export: Selection | ExportReport) -> None:
    """Show an export's notes, and the photos that it leaves out."""
    for note in export.notes:
        st.warning(escape_markdown(note))
    lines = [f"Left out {reason}" for _, reason in export.skipped]
    if lines:
        with st.container(height=SCROLL_HEIGHT if len(lines) > MAX_UNSCROLLED_LINES else "content"):
            st.text("\n".join(lines))


def _get_export_id() -> str:
    """Return the name of this tab's export, which is its job's key and its scratch folder's."""
    return str(st.session_state.setdefault("export id", uuid.uuid4().hex))


def _get_download_url() -> str:
    return f"_lcbir/download?batch={_get_export_id()}"


def _watch_export(is_watching: bool) -> None:
    st.session_state[IS_WATCHING_KEY] = is_watching


def _remember(name: str) -> dict[str, Any]:
    """Return the arguments that make a widget keep its value while the dialog is closed."""
    return {"key": f"export-{name}", "persist_state": "session"}
