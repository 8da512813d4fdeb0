"""Runs of the networks that nobody waits for, which end when the processor is wanted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from segmentation.models.runtime._gpu_network import Feeds
from segmentation.models.runtime._onnx_runtime import run_options

_options: ContextVar[Any] = ContextVar("options", default=None)


class _CancelledRunError(Exception):
    pass


@dataclass(frozen=True)
class CancellableSession:
    """A session on the processor, whose dispensable runs can be called off."""

    session: Any

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        try:
            return list(self.session.run(outputs, feeds, options := _options.get()))
        except Exception:  # ONNX Runtime's errors have no narrower base
            if options and options.terminate:
                raise _CancelledRunError from None
            raise


class Cancellation:
    """Lets one owner, such as a browser tab, stop the network runs that it started."""

    def __init__(self) -> None:
        self._running: set[Any] = set()

    @contextmanager
    def cancellable(self) -> Iterator[None]:
        """Leave the block, without an error, if `cancel` ends a network's run within it."""
        options = run_options()
        token = _options.set(options)
        self._running.add(options)
        try:
            with suppress(_CancelledRunError):
                yield
        finally:
            self._running.remove(options)
            _options.reset(token)

    def cancel(self) -> None:
        """End the cancellable blocks that have begun, in any thread. Runs on a GPU go on."""
        for options in list(self._running):
            options.terminate = True
