"""A span that is cut out has the frames and the sound of that time, and no others."""

from datetime import datetime

import av
import numpy as np
import pytest

from segmentation.video import MP4, PREVIEW, ClipReader, cut_span
from tests.clips import measure_difference, paint_clip, write_clip
from tests.helpers import painting


@pytest.mark.parametrize("encoding", [MP4, PREVIEW], ids=["mp4", "preview"])
@pytest.mark.parametrize(("name", "start"), [("a.mov", 0), ("a.ts", 3600)])
def test_the_cut_is_exact_in_picture_and_sound(tmp_path, encoding, name, start):
    source = paint_clip(tmp_path / name, "..oo.", start=start, has_sound=True)
    cut_span(ClipReader(source), (2, 4), out := tmp_path / "out", encoding)
    with av.open(out) as container:
        frames = [(frame.time, frame.to_image()) for frame in container.decode(video=0)]
    assert [time for time, _ in frames] == pytest.approx(np.arange(20) / 10, abs=0.01)
    assert measure_difference(painting(502, disc=True), frames[0][1]) < 6
    assert measure_difference(painting(503, disc=True), frames[-1][1]) < 6
    with av.open(out) as container:
        sound = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert len(sound) / 48_000 == pytest.approx(2, abs=0.1)
    pitches = [np.abs(np.fft.rfft(second, 48_000)).argmax() for second in np.array_split(sound, 2)]
    assert pitches == pytest.approx([600, 800], abs=3)


def test_a_cut_is_upright_and_dated_and_a_still_frame_lasts_to_its_end(tmp_path):
    source = write_clip(
        tmp_path / "a.mov",
        [
            *((position / 10, painting(1)) for position in range(30)),
            (3, painting(2)),
            (9, painting(3)),
        ],
        tags={
            "com.apple.quicktime.creationdate": "2023-12-31T23:59:58-0500",
            "location": "+52+004/",
        },
        configure=lambda stream: stream.set_display_rotation(90),
    )
    cut_span(ClipReader(source), (4, 8), out := tmp_path / "out.mp4", MP4)
    cut = ClipReader(out)
    assert (cut.duration, cut.taken) == (pytest.approx(4, abs=0.05), datetime(2024, 1, 1, 0, 0, 2))
    assert measure_difference(painting(2).rotate(90, expand=True), cut.read_picture(0).image) < 6
    assert "location" not in cut.tags
