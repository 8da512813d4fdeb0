"""The nouns that are shipped, and their vectors."""

import numpy as np
import pytest

from segmentation.models.vocabulary import load_nouns, load_vocabulary
from segmentation.models.vocabulary._vectors import VECTORS_FILE


def test_the_shipped_vectors_are_those_of_the_listed_nouns():
    with np.load(VECTORS_FILE) as arrays:
        assert arrays["names"].tolist() == load_nouns().names


@pytest.mark.slow
def test_the_shipped_vectors_are_the_text_encoders(inference):
    vocabulary = load_vocabulary()
    for name in vocabulary.nouns.names[::150]:
        assert vocabulary.get_vector(name) @ inference.load_text_encoder().embed(name).vector > 0.99


def test_plurals_go_both_ways():
    nouns = load_nouns()
    plurals = {"pony": "ponies", "bus": "buses", "goose": "geese", "deer": "deer", "toy": "toys"}
    assert {name: nouns.pluralize(name) for name in plurals} == plurals
    assert [nouns.find_name(plural) for plural in plurals.values()] == list(plurals)
    assert set(nouns._irregular_plurals) <= set(nouns.names)


def test_no_noun_is_a_kind_of_itself():
    nouns = load_nouns()
    for noun in set(nouns.headwords.values()):
        assert nouns.list_narrower([noun]) & nouns.list_broader([noun]) == {noun}
