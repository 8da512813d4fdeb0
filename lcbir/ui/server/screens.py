"""The next screen of a tab's board, without a run of its page."""

from typing import Any, Protocol
from weakref import WeakValueDictionary

from lcbir.ui.server.schemas import ScreenBody


class Answering(Protocol):
    def answer(self, action: dict[str, Any]) -> dict[str, Any] | None: ...


# Each is there for as long as its tab's session keeps it.
REVIEWS: WeakValueDictionary[str, Answering] = WeakValueDictionary()


def screen(body: ScreenBody) -> dict[str, Any]:
    """Return no screen where the board must ask its page instead."""
    action = {"search": list(body.search), "screen": body.screen, **body.asked.model_dump()}
    review = REVIEWS.get(body.review)
    return {"screen": review.answer(action) if review else None}
