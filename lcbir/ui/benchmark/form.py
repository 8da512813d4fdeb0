"""The Benchmark page's form, which makes a plan."""

import hashlib
from dataclasses import replace
from pathlib import Path

import streamlit as st

from lcbir._bench.plan import PROTOCOLS, SAMPLE_BAGS, BenchmarkPlan, list_methods, make_preset
from lcbir._bench.storage import get_benchmark_folder
from lcbir._core.errors import LcbirError
from lcbir._core.files import write_atomically
from lcbir._core.paths import sanitize_name
from lcbir._exchange.labels import read_labelled_photos
from lcbir.ui.benchmark.background import check_readable_path
from lcbir.ui.common.download_sizes import WORDS_DOWNLOAD
from lcbir.ui.common.messages import escape_markdown
from mil.datasets import BENCHMARKS
from segmentation.extractors import EXTRACTORS

DATA_FOLDER_LABEL = "Folder of the twelve sets"
# That field's key in the session's state and in the page's address.
DATA_FOLDER_KEY = "data_folder"
PHOTOS_LABEL = "Your photos: class folders, objects.csv, COCO, YOLO, VOC or CVAT"
# The options for reading a file of bags, and their fields' labels.
READING_LABELS = {
    "label_column": "Label column",
    "bag_column": "Bag column",
    "positive": "Positive label",
    "decimal": "Decimal mark",
}
MAX_REPEATS = 100
# A summary of a folder's labels is reused for this long, so that not every click reads them again.
LABEL_SUMMARY_SECONDS = 30


def show_form() -> BenchmarkPlan | None:
    """Draw the form. Return its plan if Run has just been pressed and no field has a mistake."""
    protocol = st.radio("Experiment", list(PROTOCOLS), format_func=PROTOCOLS.__getitem__)
    full = st.radio("Preset", ["Quick", "Full"], horizontal=True) == "Full"
    plan = make_preset(protocol, full)
    # A field whose key has this in it goes back to its default when the preset changes.
    preset_key = f"{protocol}-{full}"
    mistakes: list[LcbirError] = []
    # In a container, a message that appears does not move the expander below, which would close it.
    with st.container():
        ask_for_sets = _ask_for_photos if protocol == "photos" else _ask_for_bag_sets
        plan = ask_for_sets(plan, preset_key, mistakes)
    methods = st.multiselect(
        "Methods", list_methods(protocol), plan.methods, key=f"methods-{preset_key}"
    )
    with st.expander("Advanced"):
        plan = _ask_for_advanced_settings(plan, preset_key)
    curves = False
    if protocol == "auc":
        curves = st.checkbox("Learning curves too", not full, key=f"curves-{preset_key}")
    if not st.button("Run", type="primary") or mistakes:
        return None
    return replace(plan, methods=tuple(methods), curves=curves)


def get_reading_options() -> dict[str, str]:
    """Return the options for reading a file of bags that the form has now."""
    typed = {option: st.session_state.get(f"reading-{option}", "") for option in READING_LABELS}
    return {option: value.strip() for option, value in typed.items() if value.strip()}


def _ask_for_bag_sets(
    plan: BenchmarkPlan, preset_key: str, mistakes: list[LcbirError]
) -> BenchmarkPlan:
    """Draw the fields that choose sets of bags, and return the plan with their values."""
    sets = st.multiselect(
        "Sets",
        [*BENCHMARKS, *SAMPLE_BAGS],
        plan.sets,
        key=f"sets-{preset_key}",
        help="The twelve sets download on first use. The sample sets need no network.",
    )
    with st.expander("Your own file of bags"):
        if upload := st.file_uploader("CSV, ARFF, C4.5 (.data), .svm or .mat"):
            sets = [*sets, _save_upload(upload.name, upload.getvalue())]
            st.caption("It runs with the sets above; clear them to run it alone.")
        for option, label in READING_LABELS.items():
            st.text_input(label, placeholder="Automatic", key=f"reading-{option}")
    folder = _ask_for_path(DATA_FOLDER_LABEL, DATA_FOLDER_KEY, "Download them", mistakes)
    return replace(plan, sets=tuple(sets), data_folder=folder, reading=get_reading_options())


def _ask_for_photos(
    plan: BenchmarkPlan, preset_key: str, mistakes: list[LcbirError]
) -> BenchmarkPlan:
    """Draw the fields that choose labelled photos, and return the plan with their values."""
    if path := _ask_for_path(PHOTOS_LABEL, "photos", "The sample photos", mistakes):
        st.caption(_summarize_labels(path))
        plan = replace(plan, sets=(path,))
    features = st.multiselect(
        "Features", list(EXTRACTORS), plan.features, key=f"features-{preset_key}"
    )
    words = st.checkbox(f"Compare words, marks and both (downloads a {WORDS_DOWNLOAD} model once)")
    objects = st.checkbox("Score the objects' boxes too, before and after corrections (slow)")
    return replace(plan, features=tuple(features), words=words, objects=objects)


def _ask_for_advanced_settings(plan: BenchmarkPlan, preset_key: str) -> BenchmarkPlan:
    repeats = st.number_input("Repeats", 1, MAX_REPEATS, plan.repeats, key=f"repeats-{preset_key}")
    seed = st.number_input("Seed", 0, key="seed")
    plan = replace(plan, repeats=repeats, seed=seed)
    if plan.protocol != "photos":
        plan = replace(plan, tuning=st.checkbox("Tune within the training bags", True))
    if plan.protocol == "auc":
        marks = st.number_input("Marks of each class", 2, value=None, placeholder="The paper's")
        plan = replace(plan, marks=marks)
    return plan


def _ask_for_path(label: str, key: str, placeholder: str, mistakes: list[LcbirError]) -> str | None:
    """Draw a field for a path, and return the path, or None if it is empty or wrong.

    A mistake is shown here and added to `mistakes`. Raising it would leave the rest of the form
    undrawn, and Streamlit forgets the values of fields that are not drawn.
    """
    typed = st.text_input(
        label, placeholder=placeholder, key=key, bind="query-params", persist_state="session"
    )
    if not typed.strip():
        return None
    try:
        return check_readable_path(typed)
    except LcbirError as error:
        mistakes.append(error)
        st.error(escape_markdown(error))
        return None


@st.cache_data(ttl=LABEL_SUMMARY_SECONDS, show_spinner="Reading the labels")
def _summarize_labels(path: str) -> str:
    """Return Markdown that says which layout and classes a path has, or what is wrong with it."""
    try:
        notes = list(read_labelled_photos(Path(path)).summarize())
    except LcbirError as error:
        return f":red[{escape_markdown(error)}]"
    return "  \n".join(map(escape_markdown, notes))


def _save_upload(name: str, data: bytes) -> str:
    """Save an uploaded file, so that its run can resume after a restart, and return its path."""
    folder = get_benchmark_folder("files") / hashlib.sha256(data).hexdigest()[:16]
    path = folder / sanitize_name(name)
    if not path.exists():
        write_atomically(path, data)
    return str(path)
