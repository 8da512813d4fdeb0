"""Cancelling runs of the networks that nobody waits for, when the CPU is wanted for other work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from segmentation.models.runtime._onnx_runtime import Feeds, make_run_options

# The `RunOptions` of the innermost cancellable block. ONNX Runtime stops a run when their
# `terminate` is set. Sessions are shared, so the options travel with the caller's context.
_RUN_OPTIONS: ContextVar[Any] = ContextVar("run_options", default=None)


class _CancelledRunError(Exception):
    """Unwinds the stack from a run that was cancelled to its cancellable block."""


@dataclass(frozen=True)
class CancellableSession:
    """A session on the CPU, whose runs can be cancelled if they are in a cancellable block."""

    session: Any

    def run(self, outputs: None, feeds: Feeds) -> list[np.ndarray]:
        """Return all of the graph's outputs."""
        options = _RUN_OPTIONS.get()
        try:
            return list(self.session.run(outputs, feeds, options))
        except Exception:  # ONNX Runtime's errors have no narrower base
            if options is not None and options.terminate:
                raise _CancelledRunError from None
            raise


class Cancellation:
    """Lets one owner, such as a browser tab, stop the network runs that it started."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._active_options: set[Any] = set()

    @contextmanager
    def cancellable(self) -> Iterator[None]:
        """Run a block that is left, without an error, if `cancel` stops a network's run in it."""
        options = make_run_options()
        token = _RUN_OPTIONS.set(options)
        with self._lock:
            self._active_options.add(options)
        try:
            with suppress(_CancelledRunError):
                yield
        finally:
            with self._lock:
                self._active_options.remove(options)
            _RUN_OPTIONS.reset(token)

    def cancel(self) -> None:
        """Cancel this owner's blocks that have begun, in any thread. Runs on a GPU go on."""
        with self._lock:
            for options in self._active_options:
                options.terminate = True
