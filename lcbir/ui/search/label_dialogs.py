"""The dialogs that import labels, and that look for mistakes in them."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from lcbir._core.jobs import Job
from lcbir._core.reports import LabelReport
from lcbir._core.types import MIN_DETECTION_SCORE, Upload
from lcbir._review.collection import AppCollection
from lcbir._review.photo_lists import list_mistakes
from lcbir._review.screen import ViewName
from lcbir._review.state import ReviewState
from lcbir.ui.common import activity, components
from lcbir.ui.common.messages import escape_markdown, queue_message, show_errors
from lcbir.ui.common.review import switch_to_search
from lcbir.ui.search.transfer import list_skip_reasons
from lcbir.ui.server.access import list_allowed_folders, parse_readable_path
from lcbir.ui.server.uploads import delete_batch_folder, list_received


@st.dialog("Import labels")
def open_labels_dialog(collection: AppCollection) -> None:
    """Take a data set's labels, or a detector's output, and open the search of its first class."""
    st.caption(
        "COCO, YOLO, Pascal VOC, CVAT, MegaDetector's JSON or an lcbir data set, for photos that "
        "are in this collection. Each class becomes a search. Undo takes it all back."
    )
    min_score = st.number_input("Leave out detections under", 0.0, 1.0, MIN_DETECTION_SCORE, 0.05)
    batch = components.show_uploader("labels", "Drop the file, the zip or the folder here")
    with st.form("labels-path", border=False):
        path = st.text_input("Or name it on this computer", placeholder="~/datasets/birds")
        is_submitted = st.form_submit_button("Import", type="primary")
    with show_errors():
        if batch:
            try:
                _import(collection, list_received(batch), min_score)
            finally:
                delete_batch_folder(batch)
        elif is_submitted:
            _import(collection, parse_readable_path(path), min_score)


@st.dialog("Likely mistakes")
def open_mistakes_dialog(review: ReviewState) -> None:
    """Check the search's labels, and show those that it disagrees with."""
    st.caption(
        "This judges each photo that has boxes by what the others teach, and lists missing boxes, "
        "wrong classes and boxes on nothing. A photo takes a second or so the first time."
    )
    if st.button("Check the labels", type="primary"):
        search = review.search
        mistakes = _wait_for(Job.start(lambda progress: search.find_mistakes(progress=progress)))
        if isinstance(mistakes, list):
            review.show_list(list_mistakes(review.collection, search.name, mistakes))
            st.rerun()


def _import(collection: AppCollection, source: Path | Sequence[Upload], min_score: float) -> None:
    allowed = list_allowed_folders()
    report = _wait_for(
        Job.start(
            lambda progress: collection.import_labels_from(source, progress, min_score, allowed)
        )
    )
    if isinstance(report, LabelReport):
        sentences = [str(report), *report.notes, *list_skip_reasons(report.skipped)]
        queue_message(" ".join(sentences), is_error=bool(report.skipped))
        view: ViewName = "marked" if report.objects else "results"
        switch_to_search(collection, report.classes[0], lambda review: review.refresh(view))


def _wait_for(job: Job) -> object:
    """Return a job's result, or show its error. It stops if the page goes on without it."""
    try:
        activity.wait_for(job)
    finally:
        job.stop()
    if job.error:
        st.error(escape_markdown(job.error))
    return job.result
