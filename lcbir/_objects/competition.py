"""Giving each object in a photo to one class, where several searches claim it."""

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from lcbir._core.types import Mark, Object
from lcbir._ranking.result import Ranking
from lcbir._ranking.text.meaning import MAX_NOUN_WORDS, SYNONYM_COSINE
from segmentation.models.vocabulary import load_nouns
from segmentation.outlines import compute_iou, compute_overlaps

# Two classes claim one object if their boxes have more than this IoU. A rider and a horse, or a
# meal and its plate, seldom reach it.
RIVAL_IOU = 0.6
# One class contains another if it has most of the other's saved objects too, and at least so many.
MIN_SHARED_OBJECTS = 3

# The indices of two classes of which one contains the other, in both orders.
NestedPairs = Collection[tuple[int, int]]


class LabelledObject(NamedTuple):
    """An object, and the index of its class."""

    class_index: int
    object: Object


class Noun(NamedTuple):
    """The vocabulary's word for a class, and whether the class is all that has that name."""

    headword: str
    is_whole: bool


def find_noun(text: str) -> Noun | None:
    """Return the known noun that some text ends in.

    >>> find_noun("Cattle"), find_noun("red_cars")
    (Noun(headword='cow', is_whole=True), Noun(headword='car', is_whole=False))
    """
    nouns, words = load_nouns(), text.casefold().replace("_", " ").split()
    words = words[1:] if words[:1] in (["a"], ["an"], ["the"]) else words
    for length in range(min(MAX_NOUN_WORDS, len(words)), 0, -1):
        if name := nouns.find_name(" ".join(words[-length:])):
            return Noun(nouns.headwords[name], length == len(words))
    return None


def find_nested_pairs(
    names: Sequence[str], marks: Sequence[Mapping[int, Mark]], rankings: Sequence[Ranking | None]
) -> NestedPairs:
    """Return the classes that contain each other, by their nouns or by what the user has saved."""
    nouns = list(map(_list_nouns, names, rankings))
    kinds = [
        load_nouns().list_narrower(noun.headword for noun in each if noun.is_whole)
        for each in nouns
    ]
    boxes = [
        {image: mark.boxes for image, mark in each.items() if mark.relevant and mark.objects}
        for each in marks
    ]
    pairs = set()
    for outer, inner in permutations(range(len(names)), 2):
        shared = judged = 0
        for image in boxes[inner].keys() & boxes[outer].keys():
            ious, _ = compute_overlaps(np.array(boxes[inner][image]), np.array(boxes[outer][image]))
            shared += int(np.sum(ious.max(axis=1) > RIVAL_IOU))
            judged += len(ious)
        is_kind = any(noun.headword in kinds[outer] for noun in nouns[inner])
        if is_kind or (shared >= MIN_SHARED_OBJECTS and 2 * shared > judged):
            pairs |= {(outer, inner), (inner, outer)}
    return pairs


def keep_best_classes(
    objects: Sequence[LabelledObject], nested: NestedPairs, marked: Collection[int]
) -> list[LabelledObject]:
    """Return a photo's objects, less those that another class has a better claim to.

    What the user drew or imported always stays. Next comes what they accepted, then the best
    proposal of each class that the photo is `marked` relevant for, and then the higher score.
    """
    saved_classes = {index for index, thing in objects if thing.source != "predicted"}
    best_scores: dict[int, float] = {}
    for index, thing in objects:
        best_scores[index] = max(best_scores.get(index, 0), thing.score or 0)

    def rate_claim(position: int) -> tuple[bool, bool, bool, float]:
        index, thing = objects[position]
        is_saved, score = thing.source != "predicted", thing.score or 0
        is_needed = index in marked and index not in saved_classes and score == best_scores[index]
        is_fixed = thing.source == "drawn" or (is_saved and thing.score is None)
        return is_fixed, is_saved, is_needed, score

    def are_rivals(first: LabelledObject, second: LabelledObject) -> bool:
        pair = first.class_index, second.class_index
        is_same_box = compute_iou(first.object.box, second.object.box) > RIVAL_IOU
        return pair[0] != pair[1] and pair not in nested and is_same_box

    kept: list[int] = []
    for position in sorted(range(len(objects)), key=rate_claim, reverse=True):
        is_fixed = rate_claim(position)[0]
        if is_fixed or not any(are_rivals(objects[position], objects[other]) for other in kept):
            kept.append(position)
    return [objects[position] for position in sorted(kept)]


def _list_nouns(name: str, ranking: Ranking | None) -> list[Noun]:
    """Return what a class is about: by its name, or else by its words, in any language."""
    meanings = [
        each for each in (ranking.query.meanings if ranking else ()) if not each.part.is_excluded
    ]
    if len(meanings) < 2 and (noun := find_noun(name)):
        return [noun]
    nouns = []
    for meaning in meanings:
        cosines = meaning.vocabulary.vectors @ meaning.embedding.vector
        if noun := find_noun(meaning.part.text):
            nouns.append(noun)
        elif cosines.max() >= SYNONYM_COSINE:
            nouns.append(Noun(meaning.vocabulary.get_headword(int(cosines.argmax())), True))
    return nouns
