"""An export's files: their names, and writing them as a folder or a zip."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from lcbir._core.files import Content
from lcbir._exchange.output import is_one_file, open_output_file, open_output_folder

# A name that ends in a slash is an empty folder.
File = tuple[str, Content]


def write_files(out: Path, files: Iterable[File]) -> None:
    """Make a folder, or a zip if the name says so."""
    if is_one_file(out):
        with (
            open_output_file(out) as file,
            zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
        ):
            for name, content in files:
                if isinstance(content, Path):
                    archive.write(content, name)
                else:
                    archive.writestr(name, content)
        return
    with open_output_folder(out) as folder:
        for name, content in files:
            (folder / name.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, folder / name)
            elif not name.endswith("/"):
                (folder / name).write_bytes(content)


class Stems:
    """Tells files of one name apart, even on a disk that ignores case.

    >>> stems = Stems("index")
    >>> [stems.unused(stem) for stem in ("a", "A", "a (2)", "Index")]
    ['a', 'A (2)', 'a (2) (2)', 'Index (2)']
    """

    def __init__(self, *reserved: str) -> None:
        self._uses = Counter(reserved)

    def unused(self, stem: str) -> str:
        option, key = stem, stem.casefold()
        while option.casefold() in self._uses:
            self._uses[key] += 1
            option = f"{stem} ({self._uses[key]})"
        self._uses[option.casefold()] = 1
        return option


def lines(name: str, texts: Iterable[str]) -> list[File]:
    """Return a text file, or none if there is nothing to say."""
    data = "".join(f"{text}\n" for text in texts).encode(errors="replace")
    return [(name, data)] if data else []
