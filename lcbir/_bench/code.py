"""Hashes that tell one state of the code from another, so that no fold outlives what made it."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("mil", "lcbir", "segmentation")
# The folders and libraries that the papers' protocols depend on.
BAG_FOLDERS = ("mil", "lcbir/_bench")
BAG_LIBRARIES = ("numpy", "scipy", "scikit-learn")
# The photo protocol depends on all the packages, and on these libraries as well.
PHOTO_LIBRARIES = (*BAG_LIBRARIES, "faiss-cpu", "onnxruntime", "scikit-image", "pillow")
# These only show results, and cannot change them.
FRONT_END_FOLDERS = frozenset({"ui", "_cli"})


@cache  # a server goes on running the code that it started with, whatever happens to the files
def hash_project_code(for_photos: bool) -> str:
    """Return a hash of the source that a protocol runs, and the versions of its libraries."""
    folders = PACKAGES if for_photos else BAG_FOLDERS
    libraries = PHOTO_LIBRARIES if for_photos else BAG_LIBRARIES
    files = [
        file
        for folder in folders
        for file in (ROOT / folder).rglob("*.py")
        if FRONT_END_FOLDERS.isdisjoint(file.relative_to(ROOT).parts)
    ]
    return " ".join([_hash_files(files), *map(_get_version, libraries)])


def is_user_method(method: str) -> bool:
    """Return whether a method is named as `package.module:Class`, and so is the user's code."""
    return ":" in method


@cache
def hash_user_code(method: str) -> str:
    """Return a hash of the code behind a `package.module:Class`, or "" for a built-in method.

    It covers that package, and all loaded code that is neither installed nor lcbir's. The method
    must have been imported already.
    """
    package_name = method.partition(":")[0].partition(".")[0]
    package = sys.modules.get(package_name) if is_user_method(method) else None
    if package is None:
        return ""
    other_roots = [Path(sys.prefix), Path(sys.base_prefix), *(ROOT / name for name in PACKAGES)]
    files = {
        file
        for file in _list_loaded_files()
        if not any(file.is_relative_to(root) for root in other_roots)
    }
    for folder in getattr(package, "__path__", ()):
        files.update(Path(folder).rglob("*.py"))
    if package_file := getattr(package, "__file__", None):
        files.add(Path(package_file))
    return _hash_files(files)


def _list_loaded_files() -> list[Path]:
    """Return the source file of every module that has been imported."""
    names = [vars(module).get("__file__") for module in list(sys.modules.values()) if module]
    return [Path(name) for name in names if isinstance(name, str) and name.endswith(".py")]


def _hash_files(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, files)):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _get_version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # as where a build for the GPU stands in for it
        return ""
