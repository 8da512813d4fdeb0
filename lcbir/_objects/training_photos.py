"""Which photos an object model learns from."""

from typing import NamedTuple

from lcbir._core.types import Feedback, Mark
from lcbir._ranking.parts.ranking import PartRanking

# The newest photos teach, up to these many of each kind.
MAX_WITH_OBJECTS = 40
MAX_WITH_REMOVALS = 12
# With words, the best unmarked photos make the relevant ones up to this many, counting a corrected
# one twice.
PSEUDO_RELEVANT = 5


class Limits(NamedTuple):
    """How many photos that are only marked teach.

    The `relevant` ones make those with objects up to that many.
    """

    relevant: int
    irrelevant: int


# Proposals take few, as a photo that is new to the detector takes a second.
FOR_PROPOSALS = Limits(relevant=8, irrelevant=6)
# A ranking reads only stored candidates.
FOR_RANKING = Limits(relevant=20, irrelevant=20)


def choose_training_photos(ranking: PartRanking, limits: Limits) -> dict[int, Feedback]:
    """Return the photos to learn from, by their numbers, with the feedback on each."""
    query, index = ranking.query, ranking.index
    with_objects, bags, with_removals, irrelevant = [], [], [], []
    for number in reversed(list(query.feedback)):
        feedback = query.feedback[number]
        is_repeat = feedback.mark and not feedback.removed and not query.training_marks[number]
        if is_repeat or number in index.external or not index.has([number])[0]:
            continue
        if feedback.mark and not feedback.mark.relevant:
            irrelevant.append(number)
        elif feedback.mark and feedback.mark.objects:
            with_objects.append(number)
        elif feedback.removed:
            with_removals.append(number)
        elif feedback.mark:
            bags.append(number)
    bags = bags[: max(0, limits.relevant - len(with_objects))]
    numbers = [
        *with_objects[:MAX_WITH_OBJECTS],
        *bags,
        *with_removals[:MAX_WITH_REMOVALS],
        *irrelevant[: limits.irrelevant],
    ]
    chosen = {number: query.feedback[number] for number in numbers}
    if ranking.text_fit is not None or not (with_objects or bags):
        count = max(0, PSEUDO_RELEVANT - 2 * len(with_objects) - len(bags))
        chosen |= dict.fromkeys(_list_pseudo_relevant(ranking, count), Feedback(Mark(True)))
    return dict(sorted(chosen.items()))


def _list_pseudo_relevant(ranking: PartRanking, count: int) -> list[int]:
    """Return up to `count` of the best matches, or the best photo if there is no match.

    The user's own threshold is not heeded, so that moving it changes no photo's objects.
    """
    best = [
        (number, score)
        for number, score in zip(*(column.tolist() for column in ranking.best), strict=True)
        if number not in ranking.query.feedback
    ]
    matches = [number for number, score in best if score >= ranking.threshold]
    return (matches or [number for number, _ in best[:1]])[:count]
