"""Frames, times and dates are those that a player shows, whatever wrote the clip."""

import socket
import time
from datetime import datetime
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

from segmentation.media import TURNS, UnreadableImageError, turn_image
from segmentation.video import ClipPosition, ClipReader, select_frames
from tests.clips import hold, measure_difference, paint_clip, write_clip
from tests.helpers import mutants, painting

SHOTS = [painting(1), painting(2, disc=True), painting(3)]
FRAMES = hold(*zip(SHOTS, (1, 2, 1), strict=True))


def read(path):
    """Return the kept frames' times and pictures, the clip's end, and its warning."""
    reader = ClipReader(path)
    samples = list(select_frames(reader, 448, ClipPosition()))
    kept = {position.last_kept: picture for position, picture in samples if picture}
    end = samples[-1][0].read_until
    return kept, end, reader.describe_damage(end)


def assert_shows_the_shots(path):
    kept, end, warning = read(path)
    assert (list(kept), end, warning) == ([0, 1, 3], pytest.approx(4, abs=0.01), None)
    for (start, picture), shot in zip(kept.items(), SHOTS, strict=True):
        assert measure_difference(shot, picture.image) < 5
        assert ClipReader(path).read_picture(start).image == picture.image
        assert measure_difference(shot, ClipReader(path).read_picture(start + 0.95).image) < 5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {"has_sound": True}),
        ("late.mkv", {"start": 3600}),
        ("late.ts", {"start": 3600, "has_sound": True}),
        ("camcorder.m2ts", {"options": {"g": "7"}}),
        ("web.webm", {"codec": "libvpx-vp9"}),
        ("trap.avi", {"codec": "mjpeg", "pixel_format": "yuvj422p"}),
        ("b-frames.avi", {"codec": "mpeg4", "options": {"bf": "2", "qmax": "3"}}),
        ("h264.avi", {}),
        ("trimmed.mp4", {"start": -1}),
    ],
)
def test_every_container_gives_the_shots_at_their_times(tmp_path, name, options):
    hidden = hold((painting(9), 1)) if name == "trimmed.mp4" else []
    assert_shows_the_shots(write_clip(tmp_path / name, hidden + FRAMES, **options))


def test_a_frame_that_stays_long_is_seen_whenever_it_came(tmp_path):
    frames = [(0, SHOTS[0]), (0.1, SHOTS[0]), (1.1, SHOTS[1]), (9, SHOTS[2]), (9.1, SHOTS[2])]
    kept, _, _ = read(write_clip(tmp_path / "screen.mkv", frames))
    assert list(kept) == [0, 1.1, 9]


@pytest.mark.parametrize("turn", TURNS)
def test_a_display_matrix_turns_the_frames_as_ffmpegs_own_filters_would(tmp_path, turn):
    degrees, is_mirrored = {
        1: (0, False), 2: (0, True), 3: (180, False), 4: (180, True),
        5: (-90, True), 6: (-90, False), 7: (90, True), 8: (90, False),
    }[turn]  # fmt: skip
    path = write_clip(
        tmp_path / "phone.mov",
        [SHOTS[1]] * 3,
        configure=lambda stream: stream.set_display_rotation(degrees, hflip=is_mirrored),
    )
    picture, upright = ClipReader(path).read_picture(0), turn_image(SHOTS[1], turn)
    assert picture.size == upright.size
    assert measure_difference(upright, picture.image) < 5


def test_wide_pixels_become_square_and_fields_are_not_woven(tmp_path):
    fields = []
    for x in (20, 70):
        fields.append(Image.new("RGB", (120, 120), "black"))
        ImageDraw.Draw(fields[-1]).rectangle((x, 20, x + 30, 100), "white")
    woven = np.array(fields[0])
    woven[1::2] = np.array(fields[1])[1::2]

    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    frames, options = [Image.fromarray(woven)] * 5, {"x264-params": "tff=1"}
    path = write_clip(tmp_path / "tape.ts", frames, options=options, configure=widen)
    picture = ClipReader(path).read_picture(0)
    assert picture.size == (160, 120)
    assert min(measure_difference(picture.image, field) for field in fields) < 5


@pytest.mark.parametrize(("transfer", "signal"), [(16, 0.428), (18, 0.38)])
def test_high_dynamic_range_shows_a_grey_card_as_a_photo_does(tmp_path, transfer, signal):
    """By BT.2408 a grey card lies at 38% of HLG's signal, with 26 cd/m²; 42.8% of PQ's has 44."""

    def tag(stream):
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = transfer, 9, 9

    card = Image.new("RGB", (64, 64), (round(255 * signal),) * 3)
    path = write_clip(tmp_path / "hdr.mkv", [card] * 2, pixel_format="yuv420p10le", configure=tag)
    light = {16: 44, 18: 26}[transfer] / 203
    expected = 255 * (1.055 * light ** (1 / 2.4) - 0.055)
    assert ClipReader(path).read_picture(0).image.getpixel((9, 9))[1] == pytest.approx(
        expected, abs=4
    )


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"com.apple.quicktime.creationdate": "2023-12-31T21:30:00-0500"}, "2023-12-31 21:30"),
        ({"com.samsung.android.utc_offset": "+0900"}, "2024-01-01 11:30"),
        ({"com.android.version": "14"}, "2023-12-31 18:30"),
        ({}, "2024-01-01 02:30"),
        ({"creation_time": "1970-01-01T00:00:01Z"}, None),
    ],
)
def test_a_date_is_by_the_cameras_clock(tmp_path, monkeypatch, tags, expected):
    tags = {"creation_time": "2024-01-01T02:30:00Z"} | tags
    path = write_clip(tmp_path / "a.mov", SHOTS, tags=tags)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "PST8")
        time.tzset()
        taken = ClipReader(path).taken
    time.tzset()
    assert taken == (expected and datetime.fromisoformat(expected))


def test_a_camcorders_date_is_read_from_among_its_frames(tmp_path):
    record = b"MDPM\x02\x18\x02\x20\x11\x07\x19\x25\x00\x00\x03\x01"
    unit = (
        b"\0\0\0\1\6\5\x1f" + bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + record + b"\x80"
    )
    with (
        av.open(write_clip(tmp_path / "plain.ts", SHOTS)) as source,
        av.open(tmp_path / "00001.m2ts", "w") as target,
    ):
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            dated = av.Packet(bytes(packet)[:6] + unit + bytes(packet)[6:])
            dated.pts, dated.dts, dated.time_base = packet.pts, packet.dts, packet.time_base
            dated.stream = stream
            target.mux(dated)
    assert ClipReader(tmp_path / "00001.m2ts").taken == datetime(2011, 7, 25, 0, 0, 1)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_clip_that_is_cut_short_is_read_as_far_as_it_goes(tmp_path, name):
    flags = {"movflags": "faststart"} if name == "a.mp4" else None
    path = paint_clip(tmp_path / name, "." * 9, container_options=flags, options={"g": "1"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    kept, end, warning = read(path)
    assert 3 < end < 7
    assert len(kept) == pytest.approx(end, abs=1)
    assert f"only {end:.1f} of its 9.0 s" in warning


def test_a_playlist_is_never_followed(tmp_path):
    real = paint_clip(tmp_path / "real.ts", "..")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        header = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n"
        lists = [f"{header}{target}\n#EXT-X-ENDLIST\n" for target in (real, real.name, url)]
        for text in [*lists, "ffconcat version 1.0\nfile real.ts\n"]:
            for name in ("list.mp4", "list.m3u8"):
                (tmp_path / name).write_text(text)
                with pytest.raises(UnreadableImageError, match="playlist"):
                    ClipReader(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_limits_name_themselves(tmp_path, monkeypatch):
    long = write_clip(tmp_path / "long.mkv", [(0, SHOTS[0]), (49 * 3600, SHOTS[1])])
    with pytest.raises(UnreadableImageError, match="48 hours"):
        ClipReader(long)
    monkeypatch.setattr("segmentation.video._container.MAX_FRAME_PIXELS", 10_000)
    with pytest.raises(UnreadableImageError, match="160 x 120 pixels is over the limit"):
        ClipReader(paint_clip(tmp_path / "large.mp4", "."))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_mutated_clip_gives_frames_in_order_or_a_reason(tmp_path, name):
    data = paint_clip(tmp_path / name, ".o", has_sound=name != "a.avi").read_bytes()
    n_read = 0
    for mutant in mutants(data, 60):
        (tmp_path / name).write_bytes(mutant)
        try:
            kept, end, _ = read(tmp_path / name)
        except UnreadableImageError:
            continue
        assert list(kept) == sorted(kept)
        assert 0 <= min(kept) <= max(kept) < end
        n_read += 1
    assert n_read > 10
