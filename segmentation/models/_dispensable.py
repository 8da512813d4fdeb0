"""Runs of the networks that nobody waits for, which end when the processor is wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from segmentation.models._runtime import run_options

OPTIONS: ContextVar[Any] = ContextVar("options", default=None)
_running: set[Any] = set()


@contextmanager
def dispensable() -> Iterator[None]:
    """Leave the block, without an error, if `call_off` ends a network's run within it."""
    token = OPTIONS.set(options := run_options())
    _running.add(options)
    try:
        yield
    except Exception:  # ONNX Runtime's errors have no narrower base
        if not options.terminate:
            raise
    finally:
        _running.remove(options)
        OPTIONS.reset(token)


def call_off() -> None:
    """End the dispensable work that has begun, in any thread. What runs on a GPU goes on."""
    for options in list(_running):
        options.terminate = True
