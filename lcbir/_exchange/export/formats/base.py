"""What an export format is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from lcbir._exchange.export.files import OutputFile
from lcbir._exchange.export.frames import Unit
from lcbir._exchange.export.items import ExportItem


@dataclass(frozen=True)
class ExportFormat:
    """A way to write a selection of photos.

    Attributes
    ----------
    name, title : str
        What the API and the command line call it, and what the app does.
    kind : {"file", "folder", "dataset"}
        It makes one file, or a folder or zip of them. A data set is a folder that may hold several
        classes, and whose photos are split for training and validation.
    suffix : str
        What follows the search's name in the name of a download.
    make_summary_files : callable
        Given all the written photos and the classes' names, returns the files about them all. A
        format of the kind "file" returns exactly one.
    make_photo_files : callable
        Returns one photo's files. If it raises an `LcbirError`, that photo is left out.
    has_outlines : bool
        Whether a bare box must be outlined first.
    keeps_folders : bool
        Whether the photos' files lie in the folders that their originals do.
    unit : Unit
        Whether it takes a clip frame by frame, span by span, or whole.
    takes_only : {"photos", "clips"} or None
        The one kind of file that it takes, if it cannot take both.
    """

    name: str
    title: str
    kind: Literal["file", "folder", "dataset"]
    suffix: str
    make_summary_files: Callable[[Sequence[ExportItem], Sequence[str]], Iterable[OutputFile]]
    make_photo_files: Callable[[ExportItem], Iterable[OutputFile]] = lambda item: ()
    has_outlines: bool = False
    keeps_folders: bool = False
    unit: Unit = "image"
    takes_only: Literal["photos", "clips"] | None = None
