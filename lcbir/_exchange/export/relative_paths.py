"""Naming photos in an export that may be shared, without the folders that tell whose they are."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from lcbir._core.paths import display_path, is_absolute
from lcbir._storage.store import Store

# What stands for the user's home folder, whose name is usually their own.
HOME = "home"


class RelativePaths:
    """Paths from the folders that were added. Where there are several, each starts with its name.

    `labels` are the export's photos. One that was added by itself has only its name, unless that
    would make two photos alike.
    """

    def __init__(self, store: Store, labels: Collection[str]) -> None:
        sources = {PurePosixPath(display_path(source)) for source in store.sources.read_all()}
        added = _keep_outermost(sources)
        parents = {PurePosixPath(label).parent for label in labels if is_absolute(label)}
        loose = {path for path in parents if not added & {path, *path.parents}}
        # A message may also name the collection's own copy of an upload.
        self._copies = re.escape(display_path(store.directory)) + "/originals/[^/]+/[^/]+/"
        named = _name_apart(added) if len(added) > 1 else dict.fromkeys(added, "")
        self._use_prefixes(dict.fromkeys(loose, "") | named)
        if loose and len(set(map(self.shorten, labels))) < len(set(labels)):
            self._use_prefixes(_name_apart(added | loose) | named)

    def shorten(self, label: str) -> str:
        """Return a photo's relative path. That of an upload or a zip's member is its label."""
        if root := self._roots.match(label):
            label = self._prefixes.get(root[0], "") + label[root.end() :]
        return "/".join(part for part in label.split("/") if part not in ("", ".", ".."))

    def shorten_within(self, text: str) -> str:
        """Return a message with the photos' paths in it made relative."""
        return self._roots.sub(lambda root: self._prefixes.get(root[0], ""), text)

    def _use_prefixes(self, prefixes: Mapping[PurePosixPath, str]) -> None:
        self._prefixes = {f"{str(root).rstrip('/')}/": name for root, name in prefixes.items()}
        roots = map(re.escape, sorted(self._prefixes, key=len, reverse=True))
        self._roots = re.compile(rf"(?<![^\s(])({'|'.join([self._copies, *roots])})")


def _keep_outermost(folders: set[PurePosixPath]) -> set[PurePosixPath]:
    return {folder for folder in folders if folders.isdisjoint(folder.parents)}


def _name_apart(folders: Collection[PurePosixPath]) -> dict[PurePosixPath, str]:
    """Return each folder's name, after as many of its parents as tell it from the others."""
    home = PurePosixPath(display_path(Path.home().resolve()))
    parts = {
        folder: (HOME, *folder.relative_to(home).parts)
        if folder.is_relative_to(home)
        else tuple(part.strip(":") for part in folder.parts if part != "/")
        for folder in folders
    }
    names: dict[PurePosixPath, str] = {}
    for depth in range(max(map(len, parts.values()), default=0), 0, -1):
        tails = {folder: "".join(f"{part}/" for part in parts[folder][-depth:]) for folder in parts}
        uses = Counter(tails.values())
        names |= {
            folder: tail for folder, tail in tails.items() if uses[tail] == 1 or folder not in names
        }
    return names
