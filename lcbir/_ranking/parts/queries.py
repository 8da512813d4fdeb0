"""Splitting a query into one for each part of its words.

A mark is about the whole query, so it does not say which part a photo fails. The part that the
words alone find weakest in that photo is taken to be the one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcbir._core.types import Mark, Object, QueryPart
from lcbir._index.index import Index
from lcbir._ranking.query import Query
from lcbir._ranking.text.evidence import MATCH, EvidenceReader


def group_alternatives(parts: Sequence[QueryPart]) -> list[list[int]]:
    """Return the positions of the parts, with those that "or" joins in one group.

    >>> cat = QueryPart("cat", is_alternative=True)
    >>> group_alternatives([QueryPart("dog"), cat, QueryPart("bed")])
    [[0, 1], [2]]
    """
    groups: list[list[int]] = []
    for position, part in enumerate(parts):
        if not (groups and part.is_alternative):
            groups.append([])
        groups[-1].append(position)
    return groups


def split_query(index: Index, query: Query, readers: Sequence[EvidenceReader]) -> list[Query]:
    """Return a query for each of a query's meanings, given a reader for each."""
    if query.reading is None or query.reading.is_plain:
        return [query]
    parts = query.reading.parts
    marked = np.array([number for number in query.marks if index.has([number])[0]], int)
    leads = np.array([reader.read(marked).strength - MATCH for reader in readers]).T
    marks: list[dict[int, Mark]] = [{} for _ in parts]
    for number, photo_leads in zip(marked.tolist(), leads, strict=True):
        mark = query.marks[number]
        presence = _infer_presence(parts, photo_leads, relevant=mark.relevant)
        for position, is_present in presence.items():
            marks[position][number] = Mark(is_present, image=mark.image)
        if mark.relevant:
            for position, objects in _assign_objects(index, number, mark, parts, readers).items():
                marks[position][number] = replace(mark, objects=tuple(objects))
    return [_make_part_query(query, position, marks[position]) for position in range(len(parts))]


def _infer_presence(
    parts: Sequence[QueryPart], leads: np.ndarray, *, relevant: bool
) -> dict[int, bool]:
    """Return whether a marked photo has each part's thing, as far as its mark tells.

    `leads` says by how much the words alone find each thing there.
    """
    support = np.where([part.least > 0 for part in parts], leads, -leads)
    groups = group_alternatives(parts)
    if relevant:
        holding = [max(group, key=lambda position: support[position]) for group in groups]
        return {p: parts[p].least > 0 for p in holding if parts[p].least or parts[p].is_excluded}
    failing = min(groups, key=lambda group: support[group].max())
    has_wanted = any(part.least for part in parts)
    presence = {}
    for position in failing:
        part, is_seen = parts[position], leads[position] > 0
        if part.least and not (part.is_counted and is_seen):  # else the number is what is wrong
            presence[position] = False
        # A thing that the words cannot point to would be confused with the one that is wanted.
        elif not part.least and (is_seen or not has_wanted):
            presence[position] = True
    return presence


def _assign_objects(
    index: Index,
    number: int,
    mark: Mark,
    parts: Sequence[QueryPart],
    readers: Sequence[EvidenceReader],
) -> dict[int, list[Object]]:
    """Give each of a mark's objects to the wanted part that fits its regions best."""
    wanted = [position for position, part in enumerate(parts) if not part.is_excluded]
    assigned: dict[int, list[Object]] = {}
    if wanted and mark.objects:
        fits = np.array([readers[position].fit_regions(number) for position in wanted])
        for thing in mark.objects:
            weights = index.read_region_map(number).weigh_regions(thing)
            assigned.setdefault(wanted[(fits @ weights).argmax()], []).append(thing)
    return assigned


def _make_part_query(query: Query, position: int, marks: dict[int, Mark]) -> Query:
    return replace(
        query,
        marks=marks,
        training_marks={n: mark and marks.get(n) for n, mark in query.training_marks.items()},
        meanings=(query.meanings[position],),
        feedback={n: replace(each, mark=marks.get(n)) for n, each in query.feedback.items()},
    )
