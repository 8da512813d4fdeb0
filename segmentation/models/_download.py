"""Where the network's weights come from: the Hugging Face hub, or a folder that the user names."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

Progress = Callable[[int, int], None]


class ModelUnavailableError(RuntimeError):
    """The network cannot be had; the message names the ways out."""


def fetch_weights(progress: Progress | None = None) -> Path:
    """Return the checked weights file; `progress` gets bytes done and in all."""
    if folder := os.environ.get("LCBIR_MODEL_DIR"):
        path = Path(folder).expanduser() / FILE
        if not path.is_file() or checksum(path) != SHA256:
            raise ModelUnavailableError(
                f"{path} is missing or is not the {FILE} of {REPOSITORY}: put that file there, "
                "unset LCBIR_MODEL_DIR to download it, or use classic features."
            )
        return path
    for again in (False, True):
        path = _download(progress, again)
        if checksum(path) == SHA256:
            return path
    raise ModelUnavailableError(
        f"The download of {REPOSITORY} has the wrong checksum: try again on another network, "
        "or use classic features."
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(progress: Progress | None, again: bool) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        received = 0

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            if progress and self.total:
                progress(self.n + self.received, self.total)

    try:
        return Path(
            hf_hub_download(
                REPOSITORY, FILE, revision=REVISION, force_download=again, tqdm_class=Bar
            )
        )
    except Exception as error:  # the hub's client passes on its HTTP library's errors too
        raise ModelUnavailableError(
            f"The model (88 MB) could not be downloaded ({type(error).__name__}): connect to the "
            f"internet, set LCBIR_MODEL_DIR to a folder holding the {FILE} of {REPOSITORY}, or "
            "use classic features, which need no model."
        ) from error
