"""Each span, cut out of its clip as an MP4 file."""

from collections.abc import Iterator

from lcbir._exchange.export.files import OutputFile
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.tables import make_index
from lcbir._exchange.export.items import ExportItem
from segmentation.video import MP4


def _cut(item: ExportItem) -> Iterator[OutputFile]:
    assert item.record.span
    scratch = item.context.get_scratch()
    item.context.cutter.cut(item.photo, item.record.span, scratch, MP4, item.keep_alive)
    folder = "" if item.record.positive_classes else "irrelevant/"
    yield OutputFile(f"{folder}{item.stem}.mp4", scratch)


CLIPS = ExportFormat(
    "clips",
    "Clips: each span cut out",
    "folder",
    " clips.zip",
    make_index,
    _cut,
    unit="span",
    takes_only="clips",
)
