"""The sizes of the models' downloads, as the pages give them."""

from segmentation.models import DETECTOR, DINOV2, SAM, SIGLIP, SIGLIP_TEXT, ModelFiles


def format_download_size(*models: ModelFiles) -> str:
    """Return the size of some models' downloads. A file that two of them share counts once."""
    sizes = {source.sha256: source.megabytes for model in models for source in model.sources}
    megabytes = sum(sizes.values())
    return f"{megabytes} MB" if megabytes < 1000 else f"{megabytes / 1000:.1f} GB"


# A first collection needs the models that describe regions, find objects and outline them.
FIRST_DOWNLOAD = format_download_size(DINOV2, DETECTOR, SAM)
# Searching by words needs this as well.
WORDS_DOWNLOAD = format_download_size(SIGLIP, SIGLIP_TEXT)
