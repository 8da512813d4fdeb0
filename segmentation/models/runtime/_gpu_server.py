"""Sharing the GPU. One process owns it, and runs its threads' and workers' requests in batches."""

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
from segmentation.models.runtime._gpu_network import GpuNetwork
from segmentation.models.runtime._onnx_runtime import Feeds, summarize_error

# So many clients may be waiting at once for their connection to be accepted.
CONNECTION_BACKLOG = 64


@dataclass(eq=False)
class _GpuRequest:
    """One run of a graph that a caller is waiting for."""

    graph: Path
    feeds: Feeds
    outputs: Future[list[np.ndarray]] = field(default_factory=Future)

    def can_batch_with(self, other: "_GpuRequest", batch_input: str | None) -> bool:
        """Tell whether two requests differ in nothing but the rows of the batch input."""
        if self.graph != other.graph or not batch_input:
            return self is other
        if self.feeds[batch_input].shape[1:] != other.feeds[batch_input].shape[1:]:
            return False
        return all(
            np.array_equal(array, other.feeds[name])
            for name, array in self.feeds.items()
            if name != batch_input
        )


class GpuServer:
    """The owner of the GPU, which threads call directly and other processes by a `GpuClient`.

    Requests gather while the GPU is busy. The thread that gets the lock next runs its own request
    in one batch with all those like it, whose threads then find their outputs ready.
    """

    def __init__(self) -> None:
        self._gpu_lock = threading.Lock()
        self._get_network = cache(GpuNetwork)
        self._requests: list[_GpuRequest] = []

    def run(self, graph: Path, feeds: Feeds) -> list[np.ndarray]:
        """Return a graph's outputs. Any failure is raised as a `ModelUnavailableError`."""
        request = _GpuRequest(graph, feeds)
        self._requests.append(request)
        with self._gpu_lock:
            try:
                if not request.outputs.done():
                    self._run_with_similar(request)
            except ModelUnavailableError:
                raise
            except Exception as error:  # ONNX Runtime's errors have no narrower base
                raise ModelUnavailableError(
                    f"The GPU failed ({summarize_error(error)}): check the card and its driver."
                ) from error
            finally:
                self._requests.remove(request)
        return request.outputs.result()

    @cached_property
    def address(self) -> str:
        """The secret key and the local socket by which a `GpuClient` reaches this server.

        The server starts to listen when this is first read.
        """
        key = os.urandom(16).hex()
        listener = Listener(backlog=CONNECTION_BACKLOG, authkey=key.encode())
        threading.Thread(target=self._accept_clients, args=[listener], daemon=True).start()
        return f"{key} {listener.address}"

    def _accept_clients(self, listener: Listener) -> None:
        while True:
            with suppress(EOFError, ConnectionError, AuthenticationError):
                connection = listener.accept()
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        """Answer one client's requests, with outputs or an error, until it disconnects."""
        with connection, suppress(EOFError, OSError):
            while True:
                graph, feeds = connection.recv()
                try:
                    connection.send(self.run(graph, feeds))
                except ModelUnavailableError as error:
                    connection.send(error)

    def _run_with_similar(self, request: _GpuRequest) -> None:
        """Set the outputs of a request, and of all waiting ones that can join its batch."""
        network = self._get_network(request.graph)
        batch_input = network.batch_input
        batch = [
            other
            for other in self._requests.copy()  # other threads may append meanwhile
            if not other.outputs.done() and other.can_batch_with(request, batch_input)
        ]
        if not batch_input or len(batch) == 1:
            request.outputs.set_result(network.run(request.feeds))
            return
        inputs = [other.feeds[batch_input] for other in batch]
        outputs = network.run({**request.feeds, batch_input: np.concatenate(inputs)})
        boundaries = np.cumsum([len(rows) for rows in inputs])[:-1]
        split_outputs = [np.split(output, boundaries) for output in outputs]
        for i, other in enumerate(batch):
            other.outputs.set_result([parts[i] for parts in split_outputs])


class GpuClient:
    """A connection to the `GpuServer` of another process on this machine, given its `address`."""

    def __init__(self, address: str) -> None:
        key, socket_address = address.split(" ", 1)
        self._connection = Client(socket_address, authkey=key.encode())
        self._lock = threading.Lock()

    def run(self, graph: Path, feeds: Feeds) -> list[np.ndarray]:
        """Return a graph's outputs, or raise the server's error."""
        with self._lock:
            self._connection.send((graph, feeds))
            reply = self._connection.recv()
        if isinstance(reply, Exception):
            raise reply
        return list(reply)
