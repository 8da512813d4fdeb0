"""Where a network's weights come from: the Hugging Face hub, or a folder that the user names."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Called with the megabytes done and in all. It may raise to stop the download.
Progress = Callable[[int, int], None]

# The hub's client reads these on import. Unlike Xet, plain HTTP stops when it is told to.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")


def ignore_progress(done: int, total: int) -> None:
    """Show no progress."""


class ModelUnavailableError(RuntimeError):
    """The network cannot be had; the message names the ways out."""


@dataclass(frozen=True)
class WeightsFile:
    """One published file. `without` tells a user who cannot get it what to do instead."""

    repository: str
    revision: str
    file: str
    sha256: str
    megabytes: int
    without: str

    def fetch(self, progress: Progress = ignore_progress) -> Path:
        """Return the file, checked."""
        if folder := os.environ.get("LCBIR_MODEL_DIR"):
            return self._find(Path(folder).expanduser())
        for again in (False, True):
            path = self._download(progress, again)
            if checksum(path) == self.sha256:
                return path
        raise ModelUnavailableError(
            f"The download of {self.repository} has the wrong checksum: try again on another "
            f"network, or {self.without}."
        )

    def _find(self, folder: Path) -> Path:
        own = folder / self.repository.partition("/")[2] / self.file
        for path in (own, folder / self.file):
            if path.is_file() and checksum(path) == self.sha256:
                return path
        raise ModelUnavailableError(
            f"{own} is missing or is not the {self.file} of {self.repository}: put that file "
            f"there, unset LCBIR_MODEL_DIR to download it, or {self.without}."
        )

    def _download(self, progress: Progress, again: bool) -> Path:
        from huggingface_hub import hf_hub_download

        watcher = _Watcher(lambda done: progress(min(done, self.megabytes), self.megabytes))
        try:
            path = hf_hub_download(
                self.repository,
                self.file,
                revision=self.revision,
                token=False,
                force_download=again,
                tqdm_class=watcher.bar(),
            )
        except Exception as error:  # the hub's client passes on its HTTP library's errors too
            raise watcher.stopped or ModelUnavailableError(
                f"The model ({self.megabytes:,} MB) could not be downloaded ({_cause(error)}): "
                "check the internet connection and any proxy, set LCBIR_MODEL_DIR to a folder "
                f"holding the {self.file} of {self.repository}, or {self.without}."
            ) from None
        return Path(path)


class _Watcher:
    """Follows the hub's progress bars. There may be several, and each may step back."""

    def __init__(self, report: Callable[[int], None]) -> None:
        self.stopped: Exception | None = None
        self._report, self._furthest = report, 0

    def reach(self, received: int) -> None:
        self._furthest = max(self._furthest, received)
        try:
            self._report(self._furthest // 1_000_000)
        except Exception as error:
            self.stopped = error
            raise

    def bar(self) -> Any:
        from huggingface_hub.utils.tqdm import tqdm

        reach = self.reach

        class Bar(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                self.n += int(n or 0)
                reach(self.n)

        return Bar


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cause(error: BaseException) -> str:
    """The hub wraps a failure in advice of its own; the innermost error says what happened."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
