"""What the tests of adding files share."""

from PIL import Image

from lcbir._core.progress import no_progress
from lcbir._workers.devices import WorkerOptions
from tests.helpers import encoded, photos
from tests.pictures import RGB

JPEG = encoded(Image.fromarray(RGB), "JPEG")


def add_sources(collection, sources):
    """Add paths and uploads, as the app does."""
    backend = collection._backend
    return backend.add(sources, WorkerOptions(backend.inference), no_progress)


def list_names(collection):
    return sorted(photo.location.path.name for photo in photos(collection))


def read_labels(collection, photo):
    """Return the region of each pixel of a photo."""
    store = collection._backend.store
    return store.descriptors.read_labels(store.feature_versions.read_current(), photo.number)
