"""Turn decoded frames into the pixels that a player shows."""

import struct
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from skpose._utils._typing import Array

# Pixels within this share of square are not stretched.
_NEARLY_SQUARE = 0.03
# Colour of up to this many bits is a phone's or a film's, and 8 bits keep a face whole.
_MAX_ORDINARY_BITS = 10
# FFmpeg's numbers of the colour matrices that it can convert. Others are rare.
_COLOR_MATRICES = (0, 1, 2, 4, 5, 6, 7, 9)
# PyAV converts into given memory only if the width is a multiple of this.
_ROW_BLOCK = 16


class Display:
    """Turns a stream's frames into cropped, upright RGB with square pixels."""

    def __init__(self, stream: Any) -> None:
        self._codec, self._converter = stream.cctx, VideoReformatter()
        # The container may overrule the codec, whose own shape may change on the way.
        shape = stream.sample_aspect_ratio
        self._shape = None if shape == self._codec.sample_aspect_ratio else shape
        crop = self._codec.coded_side_data.get("frame_cropping", bytes(16))
        top, bottom, left, right = struct.unpack("<4I", crop)
        self._shown = slice(top, -bottom or None), slice(left, -right or None)
        self._matrix: list[int] = []

    def pixels(self, frame: Any) -> Array:
        """Return a new array for the frame that was decoded last."""
        if not self._matrix:
            tag = frame.side_data.get("DISPLAYMATRIX")
            self._matrix = (
                list(struct.unpack_from("5i", tag)) if tag else [1, 0, 0, 0, 1]
            )
        pixels = self._converted(frame)[self._shown]
        stretch = float(self._shape or self._codec.sample_aspect_ratio or 1)
        if abs(stretch - 1) > _NEARLY_SQUARE:
            pixels = cv2.resize(pixels, None, None, stretch, 1)
        along_x, x_to_y, _, y_to_x, along_y = self._matrix
        if abs(x_to_y) > abs(along_x):
            pixels, along_x, along_y = cv2.transpose(pixels), y_to_x, x_to_y
        for axis, direction in enumerate((along_y, along_x)):
            if direction < 0:
                pixels = cv2.flip(pixels, axis)
        if pixels.ndim == 2:
            return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        return np.ascontiguousarray(pixels)

    def _converted(self, frame: Any) -> Array:
        """Return RGB of 8 bits, or else deep RGB or grey of 16."""
        bits = [component.bits for component in frame.format.components]
        if len(bits) == 1:
            layout = "gray16le" if bits[0] > 8 else "rgb24"
        else:
            layout = "rgb48le" if bits[0] > _MAX_ORDINARY_BITS else "rgb24"
        matrix = None if frame.colorspace in _COLOR_MATRICES else Colorspace.ITU709
        if layout != "rgb24" or frame.width % _ROW_BLOCK:
            converted = self._converter.reformat(
                frame, format=layout, src_colorspace=matrix
            )
            return converted.to_ndarray(copy=True)
        # NumPy gets memory several times as fast as FFmpeg does, and then threads would
        # cost more than they save.
        rgb = np.empty((frame.height, frame.width, 3), np.uint8)
        target = av.VideoFrame.from_numpy_buffer(rgb)
        self._converter.reformat_to(frame, target, matrix, threads=1)
        return rgb
