"""Keywords in XMP sidecars, read back with the standard library."""

import zipfile
from xml.etree import ElementTree

import pytest
from PIL import Image
from PIL.ExifTags import Base

from lcbir import Collection, LcbirError
from tests.helpers import (
    assert_one_sentence,
    discs,
    encoded,
    lcbir,
    paint_folder,
    painting,
    photos,
    put,
)
from tests.pictures import RGB, dng, sony_ycbcr, with_iptc, xmp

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


def keywords(path, name="subject"):
    return [item.text for item in ElementTree.parse(path).findall(f".//{{*}}{name}//{{*}}li")]


def bag(name, *texts, kind="Bag"):
    items = "".join(f"<rdf:li>{text}</rdf:li>" for text in texts)
    return f"<{name}><rdf:{kind}>{items}</rdf:{kind}></{name}>"


def mark_all(tmp_path, files):
    """Return a folder of these files, and a search that has all its photos marked relevant."""
    (collection := Collection.named("library", "classic")).add(put(tmp_path / "library", files))
    (search := collection.search("wren")).mark_all([photo.id for photo in photos(collection)])
    return tmp_path / "library", search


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
    assert keywords(folder / "003-disc.png.xmp", "hierarchicalSubject") == [name]
    assert (search.tag().unchanged, state(folder)) == (3, after)
    search.tag("matches")
    assert state(folder).keys() - after.keys() == {"009-disc.png.xmp"}
    assert Collection.named("own").add(folder).skipped == []


@pytest.mark.parametrize("name", ["000-disc.png.xmp", "000-disc.xmp", "000-disc.XMP"])
def test_a_sidecar_keeps_all_else(search, folder, name):
    (sidecar := folder / name).write_text(EDITED, "utf-8")
    search.tag()
    assert keywords(sidecar) == ["été", "discs"]
    kept = sidecar.read_text("utf-8").replace("<rdf:li>discs</rdf:li>", "")
    assert canonical(kept) == canonical(EDITED)
    assert len(list(folder.glob("000-disc*"))) == 2
    assert keywords(sidecar, "hierarchicalSubject") == ["seasons|été", "discs"]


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
    assert "000-disc.jpg is another picture" in report.skipped[0][1]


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


@pytest.mark.parametrize("short_names", [False, True])
@pytest.mark.parametrize(
    ("sidecar", "other"),
    [("a.xmp", {"a.dng": dng()}), ("a.xmp", {"a.MOV": b"a live photo"}), ("a.jpg.xmp", {})],
)
def test_no_second_sidecar_shadows_one_that_is_there(tmp_path, sidecar, other, short_names):
    files = {"a.jpg": encoded(Image.fromarray(RGB), "JPEG"), sidecar: EDITED.encode(), **other}
    folder, search = mark_all(tmp_path, files)
    search.tag(short_names=short_names)
    assert [path.name for path in folder.glob("*.xmp")] == [sidecar]
    assert keywords(folder / sidecar) == ["été", "wren"]


def test_a_sidecar_that_another_picture_shares_is_neither_changed_nor_shadowed(tmp_path):
    files = {"a.jpg": encoded(painting(1), "JPEG"), "a.png": 2, "a.xmp": EDITED.encode()}
    folder, search = mark_all(tmp_path, files)
    before = state(folder)
    assert (len(search.tag().skipped), state(folder)) == (2, before)


@pytest.mark.parametrize("earlier", [{}, {"a.jpg.xmp": xmp(bag("dc:subject", "wren"))}])
def test_a_new_sidecar_starts_from_the_metadata_inside_its_photo(tmp_path, earlier):
    inside = xmp(
        bag("dc:subject", "Grandma", "Holiday")
        + bag("lr:hierarchicalSubject", "People|Grandma")
        + bag("dc:title", "At the mill", kind="Alt")
        + "<xmp:Rating>5</xmp:Rating><xmp:Label>Red</xmp:Label>"
        + "<tiff:Orientation>1</tiff:Orientation><darktable:history_end>3</darktable:history_end>"
    )
    exif = Image.Exif()
    exif[Base.Artist], exif[Base.Copyright] = "Zoë Müller".encode(), "CC BY"
    exif[Base.XPKeywords] = "Küste;Holiday\0".encode("utf-16-le")
    iptc = [(25, "Mühle".encode()), (120, "Où est le café?".encode("cp1252")), (5, b"Untitled")]
    jpeg = with_iptc(encoded(painting(0), "JPEG", xmp=inside, exif=exif), iptc)
    folder, search = mark_all(tmp_path, {"a.jpg": jpeg, **earlier})
    assert search.tag().tagged == 1
    sidecar, flat = folder / "a.jpg.xmp", {"Holiday", "Mühle", "Küste", "wren"}
    assert sorted(keywords(sidecar)) == sorted({*flat, "Grandma"})
    assert sorted(keywords(sidecar, "hierarchicalSubject")) == sorted({*flat, "People|Grandma"})
    texts = [keywords(sidecar, name) for name in ("title", "description", "creator", "rights")]
    assert texts == [["At the mill"], ["Où est le café?"], ["Zoë Müller"], ["CC BY"]]
    values = map(ElementTree.parse(sidecar).findtext, (".//{*}Rating", ".//{*}Label"))
    assert list(values) == ["5", "Red"]
    assert not any(word in sidecar.read_text("utf-8") for word in ("Orientation", "history_end"))


def test_a_keyword_goes_into_every_list_and_hides_none_of_the_others(tmp_path):
    digikam = xmp(bag("dc:subject", "coast", "sea") + bag("digiKam:TagsList", "places/coast"))
    folder, search = mark_all(tmp_path, {"a.png": 0, "a.png.xmp": digikam})
    search.tag(keyword="birds|Troglodytes")
    sidecar = folder / "a.png.xmp"
    assert keywords(sidecar) == ["coast", "sea", "Troglodytes"]
    assert keywords(sidecar, "hierarchicalSubject") == ["places|coast", "sea", "birds|Troglodytes"]
    assert keywords(sidecar, "TagsList") == ["places/coast", "sea", "birds/Troglodytes"]
    with pytest.raises(LcbirError, match="give some text"):
        search.tag(keyword=" | ")


def test_tagging_again_takes_the_keyword_off_an_irrelevant_photo_alone(search, folder):
    (sidecar := folder / "000-disc.xmp").write_text(EDITED, "utf-8")
    search.tag()
    search.mark(folder / "000-disc.png", False)
    search.unmark(folder / "003-disc.png")
    assert "1 marked irrelevant lost the keyword" in lcbir("tag", "own", "discs").stderr
    assert canonical(sidecar.read_text("utf-8")) == canonical(EDITED)
    assert keywords(folder / "003-disc.png.xmp") == ["discs"]
    assert (search.tag().untagged, list(folder.glob("001*.xmp"))) == (0, [])


def test_the_users_own_nested_keyword_of_that_name_is_another_keyword(tmp_path):
    own = xmp(bag("dc:subject", "wren") + bag("lr:hierarchicalSubject", "Boats|wren"))
    folder, search = mark_all(tmp_path, {"a.png": 0, "a.png.xmp": own})
    search.tag()
    assert keywords(folder / "a.png.xmp", "hierarchicalSubject") == ["Boats|wren", "wren"]
    search.mark(folder / "a.png", False)
    search.tag()
    assert canonical((folder / "a.png.xmp").read_text()) == canonical(own.decode())


def test_only_a_cameras_own_raw_counts_as_tagged_for_lightroom(tmp_path):
    jpeg = encoded(painting(1), "JPEG")
    _, search = mark_all(tmp_path, {"a.arw": sony_ycbcr(), "b.dng": dng(), "c.jpg": jpeg})
    report = search.tag(short_names=True)
    assert (report.tagged, report.not_for_lightroom, len(report.notes)) == (1, 2, 1)


def test_nothing_is_written_in_another_programs_library(tmp_path):
    folder, search = mark_all(tmp_path, {"P.photoslibrary/originals/A/a.png": 0, "b.png": 1})
    ((_, reason),) = search.tag().skipped
    assert [path.name for path in folder.rglob("*.xmp")] == ["b.png.xmp"]
    assert "P.photoslibrary, which belongs to another program" in reason
    with pytest.raises(LcbirError, match="another program"):
        search.export(folder / "P.photoslibrary" / "out.csv", "csv")
