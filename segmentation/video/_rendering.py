"""Turning a decoded frame into the picture that a player shows."""

from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image

from segmentation.media import TURNS, ColourCoding, Picture, render
from segmentation.media.decoders.base import DecodeRequest, Frame
from segmentation.video._container import MAX_FRAME_PIXELS, check_frame_size

# ITU-T H.273's code for a colour matrix that is not given.
MATRIX_UNSPECIFIED = 2
# Players then take frames that are taller than this for high definition, which has its own matrix.
MAX_STANDARD_HEIGHT = 576
# No camera's pixels are wider or narrower than by this factor.
MAX_PIXEL_ASPECT = 4


class FrameRenderer:
    """Makes a stream's frames upright, progressive sRGB pictures with square pixels."""

    def __init__(self, stream: av.VideoStream, first_frame: av.VideoFrame) -> None:
        aspect = stream.sample_aspect_ratio or Fraction(1)
        self._pixel_aspect = aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1
        self._orientation = _read_orientation(first_frame)
        self._reformatter = VideoReformatter()

    def render(self, frame: av.VideoFrame, max_side: int | None) -> Picture:
        """Return a frame's picture, reduced to at most `max_side` pixels a side."""
        size = max(1, round(frame.width * self._pixel_aspect)), frame.height
        check_frame_size(size)
        request = DecodeRequest(max_side, MAX_FRAME_PIXELS, ExitStack())
        width, height = request.compute_target_size(size)
        is_unmarked_hd = (
            frame.colorspace == MATRIX_UNSPECIFIED and frame.height > MAX_STANDARD_HEIGHT
        )
        rgb = self._reformatter.reformat(
            _deinterlace(frame) if frame.interlaced_frame else frame,
            width,
            height,
            "rgb24",
            src_colorspace=Colorspace.ITU709 if is_unmarked_hd else None,
            src_color_range=frame.color_range,
            interpolation="AREA" if frame.width > 2 * width else "BICUBIC",
            threads=1,
        )
        coding = ColourCoding(frame.color_primaries, frame.color_trc)
        image = Image.fromarray(rgb.to_ndarray())
        return render(Frame(image, size, self._orientation, colour_coding=coding), request, None)


def _read_orientation(frame: av.VideoFrame) -> int:
    """Return the EXIF orientation that is nearest to a frame's display matrix."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return 1
    matrix = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    return max(TURNS, key=lambda turn: float(np.sum(matrix * TURNS[turn].matrix)))


def _deinterlace(frame: av.VideoFrame) -> av.VideoFrame:
    """Return a frame at the moment of its first field. No neighbour is used, so a seek agrees."""
    graph = Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base
    )
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()
