"""From a folder of photos and clips to a moment that is played, corrected and cut out."""

import csv
import io
import shutil
import zipfile

import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.clips import hold, measure_difference, read_first_frame, write_clip
from tests.helpers import sample

WINDMILLS = 109, 6, 24, 58
# The lightness of the playing video, which is 0 until it shows.
READ_VIDEO = """video => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(video, 0, 0, 1, 1);
    return [video.currentTime, video.videoWidth, context.getImageData(0, 0, 1, 1).data[1]];
}"""


def load(number):
    return ImageOps.fit(Image.open(sample(number)).convert("RGB"), (480, 360))


def test_a_moment_is_found_played_corrected_and_cut_out(server, tab, worded, tmp_path):
    folder = tmp_path / "trip"
    shots = [(80, 2), *((number, 1.5) for number in WINDMILLS), (90, 2), (107, 2)]
    frames = hold(*((load(number), seconds) for number, seconds in shots))
    # No browser has this codec.
    write_clip(folder / "<i>walk.avi", frames, codec="mpeg4", options={"qmax": "3"})
    write_clip(folder / "pets.mov", hold((load(74), 2), (load(104), 2)), has_sound=True)
    shutil.copy(sample(26), folder)
    tab.page.goto(f"{server.url}/collections")
    tab.add_folder(folder)
    tab.expect_text("2 added, 2 of them clips, 1 already there.")
    tab.button("Search it").click()
    tab.tiles.first.wait_for()
    tab.type_words("windmill")

    tile = tab.tile("<i>walk.avi 0:02.0 to 0:08.0")
    expect(tile.locator(".burst")).to_have_text("4 frames")
    tile.scroll_into_view_if_needed()
    width = tile.bounding_box()["width"]
    for share, time in ((0.1, "0:02.0"), (0.6, "0:05.0")):
        tile.hover(position={"x": share * width, "y": 70})
        expect(tile.locator(".times")).to_have_text(f"▶ {time}")
    tab.save_screenshot("clip tiles")

    view = tab.large_view
    view.open(tile)
    clock = view.node.locator(".clip-panel .note")
    expect(clock).to_contain_text("of 0:12.0. The span is 0:02.0 to 0:08.0.")
    expect(view.objects).to_have_count(1)
    tab.save_screenshot("clip in the large view")
    view.press_keys(" ")
    video = view.node.locator("video").last
    tab.wait_until(lambda: video.evaluate(READ_VIDEO)[0] > 0)
    _, video_width, lightness = video.evaluate(READ_VIDEO)
    assert (video_width, lightness > 50) == (480, True)
    expect(clock).to_contain_text("0:07.")
    expect(view.button("Play the span")).to_be_visible()

    timeline = view.node.locator(".timeline")
    timeline.click(position={"x": timeline.bounding_box()["width"] * 2.5 / 12, "y": 20})
    view.press_keys(".")
    expect(clock).to_contain_text("0:03.5 of")
    expect(view.objects).to_have_count(1)
    view.press_keys("ArrowDown", "Delete", "s")
    view.drag(box := (0.3, 0.1, 0.7, 0.9))
    view.press_keys("a")
    expect(clock).to_contain_text("0:05.0 of")
    tab.expect_marks(1, 0)
    (corrected,) = (mark for mark in worded.search("windmill").marks() if mark.objects)
    assert (corrected.span, corrected.boxes) == ((3.5, 5), (pytest.approx(box, abs=0.01),))
    expect(tab.page.locator(".status")).to_contain_text("1 found")
    view.button("Relevant").click()  # which must not cost the box that is out of sight
    view.settle()
    assert [mark.boxes for mark in worded.search("windmill").marks()] == [corrected.boxes]
    view.press_keys("z")
    timeline.click(position={"x": 5, "y": 20})
    expect(view.button("Frame")).to_have_attribute("aria-pressed", "true")
    size = tab.page.viewport_size
    tab.page.set_viewport_size({"width": 390, "height": 800})
    assert view.node.locator(".stage .photo").bounding_box()["height"] > 200
    tab.save_screenshot("clip on a phone")
    tab.page.set_viewport_size(size)
    view.close()

    tab.press("Browse")
    tab.filter_by_name("pets")
    view.open(tab.tile("pets.mov 0:00.0 to 0:04.0"))
    view.button("Whole clip").click()
    view.button("Irrelevant").click()
    tab.expect_marks(1, 1)
    view.press_keys("z")
    expect(view.advice).to_have_text("Took back a change to pets.mov, 0:00.0 to 0:04.0.")
    view.close()
    tab.filter_by_name("")

    with tab.export_dialog("Clips: each span cut out"):
        tab.expect_text("1 span, as")
        with zipfile.ZipFile(io.BytesIO(tab.download().read_bytes())) as archive:
            (row,) = csv.DictReader(archive.read("index.csv").decode("utf-8-sig").splitlines())
            first_frame = read_first_frame(archive.read(row["file"]))
    assert (row["start"], row["end"], row["time"]) == ("2.0", "8.0", "3.5")
    assert measure_difference(load(WINDMILLS[0]), first_frame) < 6
