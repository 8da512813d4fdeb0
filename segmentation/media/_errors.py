"""The errors of decoding, and the translation of the libraries' errors into them."""

import re

from PIL import UnidentifiedImageError

# Pillow, pillow-heif, libvips, tifffile and imagecodecs raise one type (OSError, ValueError or a
# RuntimeError for each codec) for damage, for a feature that they lack, and for a failed allocation
# in their C code. Only their words tell these apart. The words choose the advice, and whether the
# file is tried again; they never decide whether it is read.
OUT_OF_MEMORY_WORDS = re.compile(
    "out of memory|(in|un)sufficient memory|allocat(e|ion)|bad_alloc", re.IGNORECASE
)
UNSUPPORTED_WORDS = re.compile(
    "unsupported|not (supported|implemented|available)|no decod|requires", re.IGNORECASE
)
# A message quotes this many characters of a library's.
MAX_CAUSE_LENGTH = 120
NO_MEMORY_MESSAGE = "there was too little memory to decode it; close other programs"


class UnreadableImageError(ValueError):
    """The bytes are not an image that can be read; the message says why."""


class NoMemoryError(UnreadableImageError):
    """Memory ran out. The file may be intact, and is worth another try."""

    def __init__(self, message: str = NO_MEMORY_MESSAGE) -> None:
        super().__init__(message)


def make_unsupported_error(feature: str) -> UnreadableImageError:
    """Return the error for a file that may be intact, but uses a `feature` that no decoder has."""
    return UnreadableImageError(
        f"lcbir cannot decode this kind ({feature}); save it as JPEG or PNG"
    )


def translate_error(error: Exception) -> UnreadableImageError:
    """Return a library's error as one of ours, by its type wherever the type tells."""
    cause = " ".join(str(error).split())[:MAX_CAUSE_LENGTH] or type(error).__name__
    if isinstance(error, MemoryError):
        return NoMemoryError()
    if isinstance(error, UnidentifiedImageError):
        return UnreadableImageError("its header cannot be understood; save it as JPEG or PNG")
    # This comes before ImportError, since loading a codec can also fail for lack of memory.
    if OUT_OF_MEMORY_WORDS.search(cause):
        return NoMemoryError()
    if isinstance(error, NotImplementedError | ImportError):
        return make_unsupported_error(cause)
    # A TypeError that says "not supported" is Python's own, about a value from a damaged header.
    if not isinstance(error, TypeError) and UNSUPPORTED_WORDS.search(cause):
        return make_unsupported_error(cause)
    return UnreadableImageError(f"damaged or cut off ({cause}); restore the file")
