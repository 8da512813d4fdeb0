"""Which frames are kept: few of an empty scene, and every one in which something has come."""

from itertools import pairwise

import pytest
from PIL import Image, ImageDraw

from segmentation.video import ClipPosition, ClipReader, select_frames
from tests.camera_trap import windy_frame
from tests.clips import write_clip
from tests.helpers import painting, sample


def list_kept(path, start=None):
    samples = select_frames(ClipReader(path), 448, start or ClipPosition())
    return [position.last_kept for position, picture in samples if picture]


def film_trap(path, number, seconds, visit):
    """Film a windy scene under a ticking clock, which a tiny animal visits for a span of time."""
    scene = Image.open(sample(number)).convert("RGB").resize((480, 320))

    def draw(position):
        time = position / 2
        frame = windy_frame(scene, position, (0.8, 0.6) if visit[0] <= time < visit[1] else None)
        pen = ImageDraw.Draw(frame)
        pen.rectangle((0, 300, 480, 320), "black")
        pen.text((300, 302), f"05:{int(time) // 60:02}:{int(time) % 60:02}", font_size=15)
        return frame

    return write_clip(path, map(draw, range(2 * seconds)), 2, options={"g": "20"})


@pytest.mark.parametrize("number", [13, 67, 115])
def test_wind_noise_and_a_clock_cost_few_frames_and_a_tiny_animal_is_kept(tmp_path, number):
    kept = list_kept(film_trap(tmp_path / "trap.mp4", number, 40, (25, 28)))
    assert [time for time in kept if time > 5] == [25, 28]
    assert len(kept) <= 6


def test_traffic_that_never_stops_is_not_taken_for_wind(tmp_path):
    def draw(position):
        frame = Image.open(sample(63)).convert("RGB").resize((320, 240))
        for car in range(4):
            x, colour = (
                (37 * position + 90 * car) % 360 - 40,
                ("white", "navy")[(car + position // 9) % 2],
            )
            ImageDraw.Draw(frame).rectangle((x, 130, x + 40, 155), colour)
        return frame

    kept = list_kept(write_clip(tmp_path / "road.mp4", map(draw, range(40)), 2))
    assert max(later - earlier for earlier, later in pairwise([*kept, 20])) == 1


def test_a_cut_is_kept_at_once_though_a_frame_was_just_kept(tmp_path):
    ImageDraw.Draw(visited := painting(1)).ellipse((50, 50, 58, 58), "red")
    frames = [painting(1)] * 4 + [visited] + [painting(2)] * 3
    assert list_kept(write_clip(tmp_path / "a.mp4", frames, 2)) == [0, 2, 2.5]


def test_going_on_from_any_position_keeps_what_one_reading_does(tmp_path):
    path = film_trap(tmp_path / "trap.ts", 13, 16, (11, 13))
    samples = list(select_frames(ClipReader(path), 448, ClipPosition()))
    for stop in (0, 3, 21, 23, len(samples) - 1):
        later = [position.last_kept for position, picture in samples[stop + 1 :] if picture]
        assert list_kept(path, samples[stop][0]) == later
