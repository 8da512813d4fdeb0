"""The GPU, which one process owns. It runs what its threads and its workers ask for, together."""

import os
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

import numpy as np

from segmentation.models.runtime._download import ModelUnavailableError
from segmentation.models.runtime._gpu_network import Feeds, GpuNetwork
from segmentation.models.runtime._onnx_runtime import gist


@dataclass(eq=False)
class _Request:
    graph: Path
    feeds: Feeds
    answer: Future[list[np.ndarray]] = field(default_factory=Future)

    def goes_with(self, other: "_Request", batched: str | None) -> bool:
        if self.graph != other.graph or not batched:
            return self is other
        return self.feeds[batched].shape[1:] == other.feeds[batched].shape[1:] and all(
            np.array_equal(one, other.feeds[name])
            for name, one in self.feeds.items()
            if name != batched
        )


class GpuServer:
    """Requests gather while it is busy. Whoever gets the next turn runs all those like its own."""

    def __init__(self) -> None:
        self._turn, self._network = threading.Lock(), cache(GpuNetwork)
        self._waiting: list[_Request] = []

    def run(self, graph: Path, feeds: Feeds) -> list[np.ndarray]:
        self._waiting.append(request := _Request(graph, feeds))
        with self._turn:
            try:
                if not request.answer.done():
                    self._run_those_like(request)
            except ModelUnavailableError:
                raise
            except Exception as error:  # ONNX Runtime's errors have no narrower base
                raise ModelUnavailableError(
                    f"The GPU failed ({gist(error)}): use the device cpu."
                ) from error
            finally:
                self._waiting.remove(request)
        return request.answer.result()

    @cached_property
    def address(self) -> str:
        """The device by which other processes on this machine reach this server."""
        key = os.urandom(16).hex()
        listener = Listener(backlog=64, authkey=key.encode())
        threading.Thread(target=self._accept_clients, args=[listener], daemon=True).start()
        return f"{key} {listener.address}"

    def _accept_clients(self, listener: Listener) -> None:
        while True:
            with suppress(EOFError, ConnectionError, AuthenticationError):
                threading.Thread(target=self._serve, args=[listener.accept()], daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        with connection, suppress(EOFError, OSError):
            while True:
                try:
                    connection.send(self.run(*connection.recv()))
                except ModelUnavailableError as error:
                    connection.send(error)

    def _run_those_like(self, own: _Request) -> None:
        name = (network := self._network(own.graph)).batched
        alike = [r for r in self._waiting[:] if not r.answer.done() and r.goes_with(own, name)]
        if not name or len(alike) == 1:
            return own.answer.set_result(network.run(own.feeds))
        rows = [one.feeds[name] for one in alike]
        ends = np.cumsum([len(one) for one in rows])[:-1]
        outputs = network.run({**own.feeds, name: np.concatenate(rows)})
        for one, *parts in zip(alike, *(np.split(out, ends) for out in outputs), strict=True):
            one.answer.set_result(parts)
        return None


class GpuClient:
    """Another process's card, reached with the ticket that it gave out."""

    def __init__(self, ticket: str) -> None:
        key, address = ticket.split(" ", 1)
        self._line, self._turn = Client(address, authkey=key.encode()), threading.Lock()

    def run(self, graph: Path, feeds: Feeds) -> list[np.ndarray]:
        with self._turn:
            self._line.send((graph, feeds))
            if isinstance(answer := self._line.recv(), Exception):
                raise answer
        return list(answer)
