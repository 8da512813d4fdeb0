"""Runs of the networks that nobody waits for, which end when the processor is wanted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from segmentation.models._gpu_network import Feeds
from segmentation.models._runtime import run_options

_options: ContextVar[Any] = ContextVar("options", default=None)
_running: set[Any] = set()


class _CalledOffError(Exception):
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
                raise _CalledOffError from None
            raise


@contextmanager
def cancellable() -> Iterator[None]:
    """Leave the block, without an error, if `cancel` ends a network's run within it."""
    token = _options.set(options := run_options())
    _running.add(options)
    try:
        with suppress(_CalledOffError):
            yield
    finally:
        _running.remove(options)
        _options.reset(token)


def cancel() -> None:
    """End the dispensable work that has begun, in any thread. What runs on a GPU goes on."""
    for options in list(_running):
        options.terminate = True
