"""Keywords in XMP sidecars, read back with the standard library."""

import zipfile
from xml.etree import ElementTree

import pytest

from lcbir import Collection, LcbirError
from tests.helpers import assert_one_sentence, discs, encoded, lcbir, paint_folder, painting, photos

SUBJECTS = ".//{http://purl.org/dc/elements/1.1/}subject//{*}li"
EDITED = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <!-- by hand -->
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmp:Rating="4">
   <dc:subject><rdf:Bag><rdf:li>été</rdf:li></rdf:Bag></dc:subject>
   <lr:hierarchicalSubject><rdf:Bag><rdf:li>seasons|été</rdf:li></rdf:Bag></lr:hierarchicalSubject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""  # noqa: E501


@pytest.fixture
def folder(tmp_path):
    return paint_folder(tmp_path / "photos", 12)


@pytest.fixture
def search(folder):
    collection = Collection.named("own", "classic")
    collection.add(folder)
    return discs(collection, folder)


def keywords(path):
    return [item.text for item in ElementTree.parse(path).findall(SUBJECTS)]


def canonical(text):
    return ElementTree.canonicalize(text, with_comments=True)


def state(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_relevant_photos_get_a_sidecar_once_and_are_not_touched(search, folder):
    search.rename(name := 'a <red> & "round" 円')
    before, report = state(folder), search.tag()
    after = state(folder)
    assert sorted(after.keys() - before.keys()) == [f"00{n}-disc.png.xmp" for n in (0, 3, 6)]
    assert (report.tagged, before.items() <= after.items()) == (3, True)
    assert keywords(folder / "003-disc.png.xmp") == [name]
    assert (search.tag().unchanged, state(folder)) == (3, after)
    search.tag("matches")
    assert state(folder).keys() - after.keys() == {"009-disc.png.xmp"}
    assert Collection.named("own").add(folder).skipped == []


@pytest.mark.parametrize("name", ["000-disc.png.xmp", "000-disc.xmp", "000-disc.XMP"])
def test_a_sidecar_keeps_all_else(search, folder, name):
    (sidecar := folder / name).write_text(EDITED, "utf-8")
    assert "hierarchies" in search.tag().notes[0]
    assert keywords(sidecar) == ["été", "discs"]
    kept = sidecar.read_text("utf-8").replace("<rdf:li>discs</rdf:li>", "")
    assert canonical(kept) == canonical(EDITED)
    assert len(list(folder.glob("000-disc*"))) == 2
    assert not search.tag(hierarchies=True).notes
    assert sidecar.read_text("utf-8").count(">discs<") == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sidecar_in_another_encoding(search, folder, encoding):
    (sidecar := folder / "000-disc.png.xmp").write_text(EDITED, encoding)
    search.tag()
    assert keywords(sidecar) == ["été", "discs"]


def test_a_sidecar_that_cannot_be_read_is_left_and_named(search, folder):
    (broken := folder / "000-disc.png.xmp").write_text(EDITED[:200], "utf-8")
    painting(50).save(folder / "003-disc.png")
    before, report = broken.read_bytes(), search.tag()
    assert (report.tagged, broken.read_bytes()) == (1, before)
    assert ["well-formed" in report.skipped[0][1], "changed" in report.skipped[1][1]] == [True] * 2


def test_a_short_name_is_not_shared_with_another_photo(search, folder):
    painting(50).save(folder / "000-disc.jpg")
    report = search.tag(short_names=True)
    assert sorted(path.name for path in folder.glob("*.xmp")) == ["003-disc.xmp", "006-disc.xmp"]
    assert "000-disc.jpg would share" in report.skipped[0][1]


def test_the_command_says_why_a_zip_gets_none(search, folder, tmp_path):
    assert "3 photos tagged" in lcbir("tag", "own", "discs").stderr
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.writestr("a.png", encoded(painting(60)))
    Collection.named("own").add(tmp_path / "sent.zip")
    (sent := Collection.named("own").search("sent")).mark(photos(Collection.named("own"))[-1].id)
    result = lcbir("tag", "own", "sent")
    assert_one_sentence(result, "No photo got the keyword")
    assert "add its folder" in result.stderr
    with pytest.raises(LcbirError, match="marked, matches"):
        sent.tag("top")


def test_the_sidecar_of_a_video_of_the_same_name_is_left(search, folder):
    (folder / "000-disc.MOV").write_bytes(b"a film")
    (folder / "000-disc.xmp").write_text(EDITED, "utf-8")
    search.tag()
    assert keywords(folder / "000-disc.xmp") == ["été"]
    assert keywords(folder / "000-disc.png.xmp") == ["discs"]
