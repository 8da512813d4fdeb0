import pytest

from tests.helpers import discs
from tests.lcbir.review.helpers import open_review


@pytest.fixture
def review(paintings, painted):
    """A tab on the 30 paintings, of which three are marked as having a disc and one as not."""
    discs(paintings, painted)
    return open_review(paintings)
