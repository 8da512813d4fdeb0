"""Fetching a network's weights from the Hugging Face hub, or from a folder that the user names."""

import errno
import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

# Called with the megabytes received and the megabytes in all. It may raise to stop the download.
DownloadProgress = Callable[[int, int], None]

# The hub's client reads these on import. Unlike Xet, plain HTTP stops when it is told to.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")

# The errors by which a disk refuses a file: it is full, over a quota, read-only or forbidden.
DISK_ERRORS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES


def ignore_progress(done: int, total: int) -> None:
    """Show no progress."""


class ModelUnavailableError(RuntimeError):
    """A network cannot be fetched or run. The message says what the user can do about it."""


@dataclass(frozen=True)
class WeightsFile:
    """One published file of a network.

    Attributes
    ----------
    repository, revision, file : str
        Where it is on the Hugging Face hub.
    sha256 : str
        Its checksum. No file with another is ever used.
    megabytes : int
        Its size, for progress and for messages.
    alternative : str
        What a user who cannot get it can do instead, as the end of a sentence.
    """

    repository: str
    revision: str
    file: str
    sha256: str
    megabytes: int
    alternative: str

    @property
    def relative_path(self) -> Path:
        """Its place within `LCBIR_MODEL_DIR`, such as dinov2-small/model.safetensors."""
        _, model_name = self.repository.split("/")
        return Path(model_name, self.file)

    @property
    def download_folder(self) -> Path:
        """Where the files of its repository are downloaded to, by the name that the hub gives."""
        return get_cache_folder() / "downloads" / f"models--{self.repository.replace('/', '--')}"

    def delete_downloads(self) -> None:
        """Delete all that was downloaded of its repository."""
        shutil.rmtree(self.download_folder, ignore_errors=True)

    def fetch(self, progress: DownloadProgress = ignore_progress) -> Path:
        """Return the checked file: from `LCBIR_MODEL_DIR` if that is set, or else from the hub.

        A copy in the hub's own cache serves too. That is the user's, and is never deleted.
        """
        if folder := os.environ.get("LCBIR_MODEL_DIR"):
            return self._find_in(Path(folder).expanduser())
        from huggingface_hub import try_to_load_from_cache

        shared = try_to_load_from_cache(self.repository, self.file, revision=self.revision)
        if isinstance(shared, str) and compute_checksum(Path(shared)) == self.sha256:
            return Path(shared)
        self.delete_partial_downloads()
        progress(0, self.megabytes)
        # An earlier download may be damaged, so a wrong checksum gets a fresh one.
        for force in (False, True):
            path = self._download(progress, force)
            if compute_checksum(path) == self.sha256:
                return path
        raise ModelUnavailableError(
            f"The download of {self.repository} has the wrong checksum: try again on another "
            f"network, or {self.alternative}."
        )

    def delete_partial_downloads(self) -> None:
        """Delete what killed downloads of this repository left, which the hub never resumes."""
        folder = self.download_folder
        for part in (folder / "blobs").glob("*.incomplete"):
            # A download that is still running holds this lock of the hub's.
            lock = folder.parent / ".locks" / folder.name / f"{part.name.partition('.')[0]}.lock"
            with suppress(OSError), FileLock(lock, timeout=0):
                part.unlink()

    def _find_in(self, folder: Path) -> Path:
        path = folder / self.relative_path
        if path.is_file() and compute_checksum(path) == self.sha256:
            return path
        raise ModelUnavailableError(
            f"{path} is missing or is not the {self.file} of {self.repository}: put that file "
            f"there, unset LCBIR_MODEL_DIR to download it, or {self.alternative}."
        )

    def _download(self, progress: DownloadProgress, force: bool) -> Path:
        from huggingface_hub import hf_hub_download

        monitor = _DownloadMonitor(progress, self.megabytes)
        try:
            path = hf_hub_download(
                self.repository,
                self.file,
                revision=self.revision,
                cache_dir=self.download_folder.parent,
                token=False,
                force_download=force,
                tqdm_class=monitor.make_bar_class(),
            )
        except Exception as error:  # the hub's client passes on its HTTP library's errors too
            if monitor.callback_error:
                raise monitor.callback_error from None
            # A firewall's refusal is EACCES too, but comes inside an error of the HTTP library.
            if isinstance(error, OSError) and error.errno in DISK_ERRORS:
                raise make_disk_error(error) from None
            raise ModelUnavailableError(
                f"The model ({self.megabytes:,} MB) could not be downloaded "
                f"({_summarize_root_cause(error)}): check the internet connection and any proxy, "
                f"set LCBIR_MODEL_DIR to a folder that holds the {self.file} of {self.repository} "
                f"as {self.relative_path}, or {self.alternative}."
            ) from None
        return Path(path)


class _DownloadMonitor:
    """Turns the hub's progress bars into calls of `progress` that never run backwards.

    There may be several bars, and each may step back. `callback_error` is what `progress` raised
    to stop the download, which is no fault of the connection.
    """

    def __init__(self, progress: DownloadProgress, total_megabytes: int) -> None:
        self.callback_error: Exception | None = None
        self._progress = progress
        self._total_megabytes = total_megabytes
        self._most_bytes = 0

    def make_bar_class(self) -> Any:
        """Return a class of progress bar that draws nothing, and reports to this monitor."""
        from huggingface_hub.utils.tqdm import tqdm

        report = self._report

        class SilentBar(tqdm):
            """A progress bar that draws nothing, and reports to the caller."""

            def __init__(self, *args: Any, **options: Any) -> None:
                options["disable"] = True
                super().__init__(*args, **options)  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                self.n += int(n or 0)
                report(self.n)

        return SilentBar

    def _report(self, received_bytes: int) -> None:
        self._most_bytes = max(self._most_bytes, received_bytes)
        megabytes = min(self._most_bytes // 1_000_000, self._total_megabytes)
        try:
            self._progress(megabytes, self._total_megabytes)
        except Exception as error:
            self.callback_error = error
            raise


def compute_checksum(path: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_cache_folder() -> Path:
    """Return the folder of the models, which may not exist yet."""
    return Path(os.environ.get("LCBIR_CACHE") or user_cache_path("lcbir", appauthor=False))


def make_disk_error(error: OSError) -> ModelUnavailableError:
    """Return the error for a cache that takes no model."""
    folder = get_cache_folder().absolute()
    disk = next(path for path in (folder, *folder.parents) if os.path.ismount(path))
    return ModelUnavailableError(
        f"The model could not be saved in {folder}, on the disk {disk} ({error.strerror}): make "
        "room there, or set LCBIR_CACHE to a folder on another disk."
    )


def _summarize_root_cause(error: BaseException) -> str:
    """Return the first line of the innermost error. The hub wraps it in advice of its own."""
    while error.__cause__:
        error = error.__cause__
    first_line = str(error).strip().partition("\n")[0]
    return first_line.rstrip(".") or type(error).__name__
