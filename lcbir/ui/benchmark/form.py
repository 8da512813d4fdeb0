"""The Benchmark page's form."""

import hashlib
from dataclasses import replace
from pathlib import Path

import streamlit as st

from lcbir._bench.methods import method_names
from lcbir._bench.plan import PROTOCOLS, SAMPLE_BAGS, Plan, preset
from lcbir._core.errors import LcbirError
from lcbir._core.files import write_atomically
from lcbir._core.paths import data_directory, safe_name
from lcbir._exchange.labels import read_labelled_photos
from lcbir.ui.common.messages import plain
from lcbir.ui.server import workspace
from mil.datasets import BENCHMARKS
from segmentation.extractors import EXTRACTORS

FOLDER = "Folder of the twelve sets"
READING = {
    "label_column": "Label column",
    "bag_column": "Bag column",
    "positive": "Positive label",
    "decimal": "Decimal mark",
}


def ask_plan() -> Plan | None:
    """Draw the form, and return its plan in the run where Run is pressed."""
    protocol = st.radio("Experiment", list(PROTOCOLS), format_func=PROTOCOLS.__getitem__)
    full = st.radio("Preset", ["Quick", "Full"], horizontal=True) == "Full"
    plan, key = preset(protocol, full), f"{protocol}-{full}"
    problems: list[LcbirError] = []
    with st.container():  # so that a message in it moves, and so closes, nothing below
        plan = (_photo_sets if protocol == "photos" else _bag_sets)(plan, key, problems)
    methods = st.multiselect("Methods", method_names(protocol), plan.methods, key=f"methods-{key}")
    with st.expander("Advanced"):
        repeats = st.number_input("Repeats", 1, 100, plan.repeats, key=f"repeats-{key}")
        seed = st.number_input("Seed", 0, key="seed")
        if protocol != "photos":
            plan = replace(plan, tuning=st.checkbox("Tune within the training bags", True))
        if protocol == "auc":
            marks = st.number_input("Marks of each class", 2, value=None, placeholder="The paper's")
            plan = replace(plan, marks=marks)
    curves = protocol == "auc" and st.checkbox("Learning curves too", not full, key=f"curves-{key}")
    if not st.button("Run", type="primary") or problems:
        return None
    return replace(plan, methods=tuple(methods), repeats=repeats, seed=seed, curves=curves)


def _bag_sets(plan: Plan, key: str, problems: list[LcbirError]) -> Plan:
    sets = st.multiselect(
        "Sets",
        [*BENCHMARKS, *SAMPLE_BAGS],
        plan.sets,
        key=f"sets-{key}",
        help="The twelve sets download on first use. The sample sets need no network.",
    )
    with st.expander("Your own file of bags"):
        if upload := st.file_uploader("CSV, ARFF, C4.5 (.data), .svm or .mat"):
            sets = [*sets, _kept(upload.name, upload.getvalue())]
            st.caption("It runs with the sets above; clear them to run it alone.")
        reading = {
            name: st.text_input(label, placeholder="Automatic").strip()
            for name, label in READING.items()
        }
    folder = _path(FOLDER, "Download them", problems)
    reading = {name: value for name, value in reading.items() if value}
    return replace(plan, sets=tuple(sets), data_folder=folder, reading=reading)


def _photo_sets(plan: Plan, key: str, problems: list[LcbirError]) -> Plan:
    label = "Your photos: class folders, objects.csv, COCO, YOLO, VOC or CVAT"
    if own := _path(label, "The sample photos", problems):
        st.caption(_layout_of(own))
    features = st.multiselect("Features", list(EXTRACTORS), plan.features, key=f"features-{key}")
    words = st.checkbox("Compare words, marks and both (downloads a 1.5 GB model once)")
    return replace(plan, sets=(own,) if own else plan.sets, features=tuple(features), words=words)


def _path(label: str, placeholder: str, problems: list[LcbirError]) -> str | None:
    """A mistake is shown here, so that the rest of the form is still drawn, and so kept."""
    typed = st.text_input(label, placeholder=placeholder, key=label)
    try:
        return str(workspace.readable_path(typed)) if typed.strip() else None
    except LcbirError as error:
        problems.append(error)
        st.error(plain(error))
        return None


@st.cache_data(ttl=30, show_spinner="Reading the labels")
def _layout_of(path: str) -> str:
    try:
        notes = list(read_labelled_photos(Path(path)).told())
    except LcbirError as error:
        return f":red[{plain(error)}]"
    return "  \n".join(map(plain, notes))


def _kept(name: str, data: bytes) -> str:
    """Save an upload, so that its run can resume after a restart."""
    path = (
        data_directory()
        / "benchmarks"
        / "files"
        / hashlib.sha256(data).hexdigest()[:16]
        / safe_name(name)
    )
    if not path.exists():
        write_atomically(path, data)
    return str(path)
