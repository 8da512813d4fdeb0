"""The offer to find every photo's candidate boxes in advance."""

import math

import streamlit as st

from lcbir._core.progress import format_duration
from lcbir._core.reports import pluralize
from lcbir._core.threads import count_cores
from lcbir._review.collection import AppCollection
from lcbir.ui.common.session import get_server
from segmentation.extractors import EXTRACTORS

# What one photo's candidate boxes take: the time of one core, and the disk.
OBJECTS_SECONDS = 2.0
OBJECTS_MEGABYTES = 0.13


def offer_objects(collection: AppCollection) -> None:
    """Draw a button that finds all photos' candidate boxes, if some lack them and no job runs."""
    server = get_server()
    extractor = EXTRACTORS.get(collection.features)
    if not (extractor and extractor.model) or server.jobs.list_running(collection.directory):
        return
    if lacking_count := len(collection) - collection.count_with_objects():
        duration = format_duration(OBJECTS_SECONDS * math.ceil(lacking_count / count_cores()))
        megabytes = math.ceil(lacking_count * OBJECTS_MEGABYTES)
        with st.container(horizontal=True, vertical_alignment="center"):
            start = server.workspace.start_indexing_objects
            st.button("Find objects in advance", on_click=start, args=[collection])
            st.caption(
                f"For {pluralize(lacking_count, 'photo')} that takes about {duration} and "
                f"{megabytes:,} MB. Searches can then count things, and find small ones better."
            )
