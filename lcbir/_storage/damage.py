"""The images whose stored features were found damaged, between a read and their repair."""

import threading
from collections.abc import Collection

from lcbir._core.errors import DamagedFeaturesError, LcbirError


class DamageLog:
    """The images that await a repair, and those whose repair failed. It is kept only in memory.

    A read that meets damage raises `DamagedFeaturesError`, upon which its caller has the images
    repaired and reads again. That always ends: once an image's repair has failed, the next read
    of it raises that failure, which is an error of another type.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: set[int] = set()
        self._failures: dict[int, LcbirError] = {}

    def list_pending(self) -> list[int]:
        """Return the numbers of the images that await a repair, ascending."""
        with self._lock:
            return sorted(self._pending)

    def report(self, numbers: Collection[int]) -> LcbirError:
        """Note that these images are damaged, and return the error for the read to raise.

        An image whose repair failed awaits another, as the cause may be gone by the next ranking.
        """
        with self._lock:
            self._pending.update(numbers)
            for number in numbers:
                if number in self._failures:
                    return self._failures[number].with_traceback(None)
        return DamagedFeaturesError(
            "A photo's stored regions are damaged: rank again to repair them, or run "
            "`lcbir redescribe`."
        )

    def record_repair(self, number: int) -> None:
        """Note that an image is sound again, or is no longer there."""
        with self._lock:
            self._pending.discard(number)
            self._failures.pop(number, None)

    def record_failure(self, number: int, error: LcbirError) -> None:
        """Note that an image could not be repaired, and the error that reading it is to raise."""
        with self._lock:
            self._pending.discard(number)
            self._failures[number] = error
