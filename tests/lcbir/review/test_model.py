"""Two tabs do random things to one search, and every number must equal a plain recount.

The model is a few sets and lists, and knows nothing of how the review counts. From the product it
takes only what it cannot foresee: the photos' scores, the tiles of a page and the random samples.
"""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, takewhile
from math import comb

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from PIL import Image

from lcbir import Collection
from lcbir._review import state, views
from lcbir._review.actions import DrawAuditSample, MoveThreshold, ShowView, TurnPage
from lcbir._review.status import sentences
from tests.helpers import paint_folder, painting, photos, trap_frame
from tests.lcbir.review.helpers import (
    act,
    get_name,
    list_tiles,
    open_review,
    send_marks,
    send_step,
    show,
)

PAGE_SIZE = 6
AUDIT_SIZES = 4, 8, 30
TABS = st.integers(0, 1)
POSITIONS = st.integers(0, PAGE_SIZE - 1)


@dataclass
class Tab:
    """What a tab was shown. `ranked` are the names in its ranking, and `matches` those above."""

    review: object
    name_filter: str = ""
    screen: object = None
    ranked: set = field(default_factory=set)
    matches: set = field(default_factory=set)
    visit: int = 0

    def map_tiles(self):
        tiles = list_tiles(self.screen)
        return {get_name(each): get_name(tile) for tile in tiles for each in [tile, *tile.burst]}


def compute_bound(population, sample, found):
    """Return the most relevant photos outside a sample under which its finds are not too few."""

    def is_plausible(relevant):
        ways = sum(
            comb(relevant, few) * comb(population - relevant, sample - few)
            for few in range(found + 1)
        )
        return Fraction(ways, comb(population, sample)) > Fraction(1, 20)

    return max(left for left in range(population - sample + 1) if is_plausible(left + found))


def find_numbers(text):
    return [int(number) for number in re.findall(r"(?<![“\d])\d+(?![%\d])", text)]


class Review(RuleBasedStateMachine):
    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.collection = Collection.open(directory)
        self.photos = {photo.location.path.name: photo for photo in photos(self.collection)}
        self.marks = {}
        self.undo_steps, self.redo_steps = [], []
        self.audits = {}  # (population, sample) for each filter
        self.looks = {}  # (visit, tile, whether it was paged past) for each name
        self.visits = []  # in the order of the last thing done on each
        self.clock = count(1)
        self.tabs = []

    def teardown(self):
        self.collection._backend.store.database.close()

    # Following what the product shows.

    def open_tabs(self):
        self.tabs = [Tab(open_review(self.collection)) for _ in range(2)]
        for tab in self.tabs:
            self.look(tab)

    def look(self, tab, is_new_visit=True):
        """Take in a tab's new screen."""
        tab.screen = show(tab.review)
        if is_new_visit:
            tab.visit = next(self.clock)
        if ranking := tab.review.find_ranking():
            scores = dict(zip(*ranking.score(ranking.unmarked), strict=True))
            tab.ranked = {name for name, photo in self.photos.items() if photo.number in scores}
            tab.matches = {
                name
                for name in tab.ranked
                if scores[number := self.photos[name].number] >= ranking.threshold
                or number in ranking.carried
            }

    def note_draw(self, tab, size):
        if population := self.list_unmarked(tab.name_filter):
            numbers = tab.review.search.audits.find(tab.review.filter).images
            sample = {name for name, photo in self.photos.items() if photo.number in numbers}
            assert sample <= population
            assert len(sample) == min(size, len(population))
            self.audits[tab.name_filter] = population, sample

    def note_looks(self, tab, names, is_passed=False):
        for name in names:
            was_passed = name in self.looks and self.looks[name][2]
            self.looks[name] = tab.visit, tab.map_tiles().get(name, name), was_passed or is_passed
        if names:
            self.visits = [*(visit for visit in self.visits if visit != tab.visit), tab.visit]

    def note_marks(self, tab, marks):
        new = [name for name in marks if self.marks.get(name) != marks[name]]
        on_page = tab.map_tiles() if tab.screen.view in ("results", "audit") else {}
        self.note_looks(tab, [name for name in new if marks[name] or name in on_page])
        self.marks = marks

    def mark(self, tab, names, relevant):
        send_marks(tab.review, {self.photos[name].id: relevant for name in names})
        changed = self.marks | dict.fromkeys(names, relevant)
        changed = {name: mark for name, mark in changed.items() if mark is not None}
        if changed != self.marks:
            self.undo_steps.append(self.marks)
            self.redo_steps = []
            self.note_marks(tab, changed)

    def list_unmarked(self, name_filter):
        return {name for name in self.photos if name_filter in name and name not in self.marks}

    # What the user does.

    @initialize()
    def start_from_one_example(self):
        self.open_tabs()
        self.mark(self.tabs[0], ["000-disc.png"], True)
        for tab in (0, 1):
            self.show_view(tab, "results")

    @rule(
        tab=TABS, position=POSITIONS, relevant=st.sampled_from([True, False, None]), frame=POSITIONS
    )
    def mark_a_tile_or_a_frame_of_an_opened_burst(self, tab, position, relevant, frame):
        if tiles := list_tiles(self.tabs[tab].screen):
            tile = tiles[position % len(tiles)]
            names = [get_name(each) for each in [tile, *tile.burst]]
            self.mark(self.tabs[tab], [names[frame]] if frame < len(names) else names, relevant)

    @rule(tab=TABS, position=st.integers(0, 21))
    def find_a_photo_elsewhere(self, tab, position):
        if unmarked := sorted(self.list_unmarked("")):
            self.mark(self.tabs[tab], [unmarked[position % len(unmarked)]], True)

    @rule(tab=TABS)
    def reject_the_rest(self, tab):
        self.mark(self.tabs[tab], self.tabs[tab].map_tiles().keys() - self.marks.keys(), False)

    @rule(tab=TABS, step=st.sampled_from(["undo", "undo", "redo"]))
    def undo_or_redo(self, tab, step):
        send_step(self.tabs[tab].review, step)
        steps = self.undo_steps, self.redo_steps
        source, target = steps if step == "undo" else steps[::-1]
        if source:
            target.append(self.marks)
            self.marks = source.pop()

    @rule(tab=TABS, direction=st.sampled_from([1, 1, -1]))
    def turn_the_page(self, tab, direction):
        tab = self.tabs[tab]
        if 0 <= (page := tab.screen.page + direction) < tab.screen.content.page_count:
            if direction > 0 and tab.screen.view == "results" and tab.map_tiles():
                self.note_looks(tab, tab.map_tiles().keys() - self.marks.keys(), is_passed=True)
            act(tab.review, TurnPage(page=page))
            self.look(tab)

    @rule(tab=TABS, view=st.sampled_from(["results", "results", "audit", "browse", "marked"]))
    def show_view(self, tab, view):
        tab = self.tabs[tab]
        act(tab.review, ShowView(view=view))
        if view == "audit" and tab.name_filter not in self.audits:
            self.note_draw(tab, AUDIT_SIZES[0])
        self.look(tab)

    @rule(tab=TABS, size=st.sampled_from(AUDIT_SIZES), finds=st.sampled_from([0, 1, -1]))
    def start_a_check_and_perhaps_finish_it(self, tab, size, finds):
        tab = self.tabs[tab]
        act(tab.review, DrawAuditSample(size=size))
        self.note_draw(tab, size)
        self.look(tab)
        if finds >= 0 and size < len(self.photos):
            self.mark(tab, sorted(tab.map_tiles())[:finds], True)
            self.reject_the_rest(self.tabs.index(tab))
            self.turn_the_page(self.tabs.index(tab), 1)
            self.reject_the_rest(self.tabs.index(tab))

    @rule(tab=TABS, text=st.sampled_from(["", "", "disc", "01", "zzz"]))
    def filter_by_name(self, tab, text):
        self.tabs[tab].name_filter = text
        self.tabs[tab].review.change_filter(name=text)
        self.look(self.tabs[tab])

    @rule(tab=TABS, position=POSITIONS)
    def choose_last_match(self, tab, position):
        tab = self.tabs[tab]
        if tab.screen.view == "results" and (tiles := list_tiles(tab.screen)):
            last = tiles[position % len(tiles)]
            tile_of = tab.map_tiles()
            act(tab.review, MoveThreshold(score=last.score))
            self.look(tab, is_new_visit=False)
            above = {get_name(tile) for tile in tiles if tile.score > last.score - 1e-5}
            assert tab.matches & tile_of.keys() == {n for n in tile_of if tile_of[n] in above}

    @rule()
    def restart(self):
        self.teardown()
        self.collection = Collection.open(self.directory)
        self.open_tabs()

    # What must hold after each step.

    @invariant()
    def every_number_equals_a_recount(self):
        for tab in self.tabs:
            update = tab.review.render()
            assert update.screen == tab.screen
            assert all(tab.name_filter in name for name in tab.map_tiles())
            self.check_summary(tab, update.status)
            self.check_history(update.status)
            if tab.screen.view == "audit":
                self.check_audit(tab, update.status)

    def check_summary(self, tab, status):
        unmarked = self.list_unmarked(tab.name_filter)
        assert status.counts.found == sum(self.marks.values())
        assert ("Every photo" in status.summary) == (not unmarked and tab.name_filter != "zzz")
        assert ("Every photo" in status.empty_text) <= (not unmarked)
        assert ("check what is left" in status.advice) <= bool(unmarked)
        expected = [len(unmarked)]
        if tab.screen.view == "results":
            expected.insert(0, len(unmarked & tab.matches))
            assert find_numbers(status.threshold_label) == expected[:1]
            assert status.counts.matches.unranked == len(unmarked - tab.ranked)
            sides = [
                {get_name(each) in tab.matches for each in [tile, *tile.burst]}
                for tile in list_tiles(tab.screen)
            ]
            above = tab.screen.content.threshold.tiles_above
            if above is None:
                assert sides in ([{True}] * len(sides), [{False}] * len(sides))
            else:
                assert sides == [{True}] * above + [{False}] * (len(sides) - above)
        assert find_numbers(status.summary) == (expected if unmarked else [])

    def check_history(self, status):
        tiles, finds = {}, Counter()
        for name, (visit, tile, is_passed) in self.looks.items():
            if is_passed or name in self.marks:
                tiles.setdefault(visit, set()).add(tile)
                finds[visit] += self.marks.get(name, False)
        pages = [(len(tiles[visit]), finds[visit]) for visit in self.visits if visit in tiles]
        assert [(page.reviewed, page.finds) for page in status.counts.pages] == pages
        fruitless = sum(size for size, _ in takewhile(lambda page: not page[1], reversed(pages)))
        assert re.findall(r"last (\d+) photo", status.advice) in ([], [str(fruitless)])
        assert status.is_audit_due <= (fruitless >= 2 * PAGE_SIZE)

    def check_audit(self, tab, status):
        unmarked = self.list_unmarked(tab.name_filter)
        assert all(offer.size <= len(unmarked) for offer in status.audit_offers)
        scope = tab.name_filter if tab.name_filter in self.audits else ""
        if scope not in self.audits:
            assert status.audit_statement == ""
            return
        population, sample = self.audits[scope]
        if "Another tab" in status.audit_statement:
            shown = {name for name, photo in self.photos.items() if tab.name_filter in name}
            listed = tab.review._shown_page.view.listed.tolist()
            assert {self.photos[name].number for name in sample & shown} != set(listed)
            return
        assert tab.map_tiles().keys() <= sample
        if to_go := sample - self.marks.keys():
            expected = [len(sample), len(to_go), len(to_go - unmarked)]
        else:
            found = sum(self.marks[name] for name in sample)
            covered = population - self.marks.keys()
            left = compute_bound(len(population), len(sample), found)
            left -= sum(self.marks.get(name, False) for name in population - sample)
            bound = [min(left, len(covered)), len(covered)] if left >= 0 else []
            expected = [found, len(sample), *bound, len(self.list_unmarked(scope) - population)]
        assert find_numbers(status.audit_statement) == [number for number in expected if number]


@pytest.fixture(scope="session")
def paintings_and_bursts(once):
    def make(folder):
        paint_folder(folder, 16)
        for name, scene in [("disc", painting(90, disc=True)), ("empty", painting(91))]:
            scene = scene.resize((240, 180), Image.Resampling.BICUBIC)
            for frame in range(3):
                trap_frame(scene, frame).save(folder / f"burst-{name}-{frame}.png")

    return once("paintings and bursts", make)


def test_every_number_equals_a_recount(indexed, paintings_and_bursts, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", PAGE_SIZE)
    monkeypatch.setattr(sentences, "ENOUGH_WITHOUT_FINDS", 2 * PAGE_SIZE)
    for module in (state, sentences):
        monkeypatch.setattr(module, "AUDIT_SIZES", AUDIT_SIZES)
    collection = indexed("bursts", "classic", paintings_and_bursts)
    review = open_review(collection, "browsing")
    pages = [act(review, TurnPage(page=page)) for page in range(3)]
    assert [len(tile.burst) for page in pages for tile in list_tiles(page) if tile.burst] == [2, 2]
    collection._backend.store.database.close()

    copies = (shutil.copytree(collection.directory, tmp_path / f"copy {i}") for i in count())
    run_state_machine_as_test(
        lambda: Review(next(copies)),
        settings=settings(
            max_examples=30,
            stateful_step_count=40,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
