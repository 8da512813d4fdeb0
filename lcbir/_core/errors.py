"""The error that users meet, and the kinds of it that the app acts on."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class LcbirError(ValueError):
    """Something that the user can put right; the message names the cause and the way out."""


class ModelError(LcbirError):
    """A network could not be downloaded or started."""


class GoneError(LcbirError):
    """The collection or the search has been deleted, so trying again would not help."""


class StaleError(LcbirError):
    """What a ranking was made from has gone; ranking again mends it."""


class DamagedFeaturesError(StaleError):
    """An image's stored features cannot be read. The next ranking repairs them."""


class UnwritableError(LcbirError):
    """The disk is full or read-only, so what need not be saved can go on without."""


class RankingWarning(UserWarning):
    """Part of what a ranking was asked for could not be done. `Hits.notices` repeats it."""


def check_choice(kind: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise LcbirError(f"There is no {kind} {value!r}: choose one of {', '.join(choices)}.")


def list_choices(typed: str, known: Collection[str]) -> str:
    """List what exists, for an error, the nearest to what was typed first.

    >>> list_choices("dgos", ["cats", "dogs"])
    "'dogs', 'cats'"
    """
    nearest = get_close_matches(typed, list(known), 10, cutoff=0)
    more = f" and {len(known) - len(nearest):,} more" if len(known) > len(nearest) else ""
    return ", ".join(map(repr, nearest)) + more


@contextmanager
def disk_errors(target: object = None) -> Iterator[None]:
    """Name the `target`, where the file that failed may be a temporary one."""
    try:
        yield
    except BrokenPipeError:  # the reader has had enough
        raise
    except OSError as error:
        raise UnwritableError(
            f"Writing {target or error.filename or 'to the disk'} failed "
            f"({error.strerror or error}): check the path, free space and permissions, then try "
            "again; what was saved before is safe."
        ) from error
