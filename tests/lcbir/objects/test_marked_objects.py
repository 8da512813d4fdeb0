"""Objects that are saved with a mark."""

import shutil

import pytest

from lcbir import Collection, LcbirError, Object
from tests.helpers import DISC, discs


def test_confirmed_outlines_survive_undo_new_regions_and_a_backup(paintings, painted, tmp_path):
    search = discs(paintings, painted)
    hit = search.rank(limit=1)[0]
    proposed = hit.objects()[0]
    search.mark(hit, boxes=[proposed, (0, 0, 0.2, 0.2)])
    search.mark(hit, box=DISC)
    search.mark(hit, False)
    assert (search.undo(), search.undo()) == (True, True)
    paintings.redescribe()
    paintings._backend.store.database.close()
    backup = Collection.open(shutil.copytree(paintings.directory, tmp_path / "backup"))
    confirmed, drawn = backup.search("discs").marks()[-1].objects
    assert (confirmed.source, drawn) == ("confirmed", Object((0, 0, 0.2, 0.2)))
    assert (confirmed.mask(proposed.mask().shape) == proposed.mask()).all()


def test_a_search_learns_what_is_within_an_outline_and_not_its_box(paintings, painted):
    search = paintings.search("s")

    def count_discs_found(outline):
        search.mark(painted / "000-disc.png", boxes=[Object((0, 0, 1, 1), outline)])
        return sum("disc" in hit.path.name for hit in search.rank(limit=9))

    all_but_disc = "M0 0 1000 0 1000 1000 0 1000ZM550 150 950 150 950 650 550 650Z"
    only_disc = "M650 250 850 250 850 550 650 550Z"
    assert count_discs_found(all_but_disc) < 6 < count_discs_found(only_disc)


@pytest.mark.parametrize("box", [(), (0.5, 0.5, 0.5, 0.9), (0.6, 0, 0.4, 1), (0, 0, 2, 1), 0.5])
def test_a_bad_box_among_good_ones_is_refused(paintings, painted, box):
    search = paintings.search("s")
    with pytest.raises(LcbirError, match="is no box"):
        search.mark(painted / "000-disc.png", boxes=[DISC, box])
    assert search.marks() == []
