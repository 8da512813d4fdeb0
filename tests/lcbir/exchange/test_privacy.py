"""What is made to be shared holds nothing that is not needed."""

import io
import zipfile

import pytest
from PIL import Image
from PIL.ExifTags import Base

from lcbir import Collection
from lcbir._exchange.export import list_formats
from tests.clips import paint_clip
from tests.helpers import DISC, encoded, painting, photos, put, zipped
from tests.pictures import xmp


def read_all(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def private_jpeg(seed):
    exif = Image.Exif()
    exif[Base.Artist] = "secret artist"
    options = {"exif": exif, "xmp": xmp("<dc:source>secret</dc:source>"), "comment": "secret"}
    return encoded(painting(seed), "JPEG", **options)


def test_a_saved_search_has_no_metadata_and_nothing_that_was_taken_away(tmp_path):
    names = ["a.jpg", "b.jpg", "secret removed.jpg", "secret edited.jpg"]
    folder = put(tmp_path / "photos", {name: private_jpeg(n) for n, name in enumerate(names)})
    example = put(tmp_path / "secret folder", {"c.jpg": private_jpeg(9)}) / "c.jpg"
    (collection := Collection.named("own", "classic")).add(folder)
    search = collection.search("s")
    search.mark_all([example, *(folder / name for name in names[1:])], [folder / "a.jpg"])
    collection.remove(folder / names[2])
    collection.add(put(folder, {names[3]: private_jpeg(8)}))
    report = search.save(tmp_path / "s.lcbir")
    assert (report.photos, report.notes[0][-2:]) == (3, "2.")
    members = read_all(tmp_path / "s.lcbir")
    assert b"secret" not in b"".join(members.values())
    pictures = [Image.open(io.BytesIO(data)) for name, data in members.items() if "/" in name]
    assert [(picture.size, len(picture.getexif())) for picture in pictures] == [((160, 120), 0)] * 3

    # A copy on this machine keeps every mark, and still knows which photo was removed.
    copy = search.copy_to(Collection.named("other", "classic"))
    copy.save(tmp_path / "copy.lcbir")
    assert (len(copy.marks()), b"secret" in (tmp_path / "copy.lcbir").read_bytes()) == (5, False)


@pytest.mark.parametrize("name", [name for name in list_formats() if name not in ("csv", "json")])
def test_an_export_names_no_folder_above_those_that_were_added(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(home := tmp_path / "alice"))
    monkeypatch.setenv("LCBIR_HOME", str(home / "data"))
    sources = [
        put(home / "Pictures", {"trip/a.png": 0, "gone.png": 1}),
        put(tmp_path / "drive" / "Pictures", {"trip/a.png": 2}),
        put(home / "Desktop", {"b.png": 3}) / "b.png",
        zipped(home / "sent.zip", {"day/c.png": 4, "lost.png": 5}),
        paint_clip(home / "Desktop" / "walk.mp4", ".") if name == "clips" else home / "sent.zip",
    ]
    (collection := Collection.named("own", "classic")).add(sources)
    search = collection.search("s")
    for photo in photos(collection):
        search.mark(photo.id, box=DISC)
    for lost in (home / "Pictures" / "gone.png", *collection.directory.rglob("lost.png")):
        lost.unlink()
    search.export(out := tmp_path / "out.zip", name, which="marked")
    members = {"coco": out.read_bytes()} if name == "coco" else read_all(out)
    text = b"".join([*members.values(), *map(str.encode, members)])
    assert not any(
        word.encode() in text for word in ("alice", "Desktop", tmp_path.name, "originals")
    )
    paths = (
        "home/Pictures/trip/a.png",
        "drive/Pictures/trip/a.png",
        "b.png",
        "sent.zip/day/c.png",
    )
    named = ["walk.mp4"] if name == "clips" else [*paths, "gone.png", "lost.png"]
    assert all(path.encode() in text for path in named)
