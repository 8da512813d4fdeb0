"""The errors and warnings that users meet, and helpers that word them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# An error lists at most this many of the names that the user could have meant.
MAX_LISTED_CHOICES = 10


class LcbirError(ValueError):
    """Something that the user can put right; the message names the cause and the way out."""


class ModelError(LcbirError):
    """A network could not be downloaded or started."""


class GoneError(LcbirError):
    """The collection or the search has been deleted, so trying again would not help."""


class StaleError(LcbirError):
    """What a ranking was made from has gone; ranking again puts that right."""


class DamagedFeaturesError(StaleError):
    """An image's stored features cannot be read. The next ranking repairs them."""


class UnwritableError(LcbirError):
    """The disk is full or read-only, so what need not be saved can go on without."""


class RankingWarning(UserWarning):
    """Part of what a ranking was asked for could not be done. `Hits.notices` repeats it."""


def check_choice(kind: str, value: str, choices: Collection[str]) -> None:
    """Raise an error that lists the `choices`, unless the value is one of them."""
    if value not in choices:
        raise LcbirError(f"There is no {kind} {value!r}: choose one of {', '.join(choices)}.")


def list_choices(typed: str, known: Collection[str]) -> str:
    """Return the known names for an error message, the nearest to what was typed first.

    >>> list_choices("dgos", ["cats", "dogs"])
    "'dogs', 'cats'"
    """
    nearest = get_close_matches(typed, list(known), MAX_LISTED_CHOICES, cutoff=0)
    more = f" and {len(known) - len(nearest):,} more" if len(known) > len(nearest) else ""
    return ", ".join(map(repr, nearest)) + more


@contextmanager
def translate_disk_errors(target: object = None) -> Iterator[None]:
    """Turn the block's failures to write into an `UnwritableError`.

    Give a `target` to name in the message if the file that fails may be a temporary one.
    """
    try:
        yield
    except BrokenPipeError:  # the program that reads our output has closed it, which is no fault
        raise
    except OSError as error:
        raise UnwritableError(
            f"Writing {target or error.filename or 'to the disk'} failed "
            f"({error.strerror or error}): check the path, free space and permissions, then try "
            "again; what was saved before is safe."
        ) from error
