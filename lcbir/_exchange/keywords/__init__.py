"""Writing a keyword for photo managers, into XMP sidecars. No photo is opened for writing.

tagging   which sidecars a photo's keyword goes into, and the report
xmp       editing one sidecar's keywords
embedded  starting a new sidecar from the metadata inside its photo
"""

from lcbir._exchange.keywords.tagging import Tagger, check_keyword

__all__ = ["Tagger", "check_keyword"]
