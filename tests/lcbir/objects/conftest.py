"""A collection for the fake networks, in whose photos there are several things."""

import pytest

from tests.lcbir.objects.helpers import paint_herds


@pytest.fixture(scope="session")
def herd_folder(once):
    return once("herd photos", paint_herds)


@pytest.fixture
def herds(indexed, herd_folder):
    return indexed("herds", "deep", herd_folder, words=True)


@pytest.fixture
def search(herds):
    search = herds.search("red")
    search.words = "red"
    return search
