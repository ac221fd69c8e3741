"""Turn decoded frames into the pixels that a player shows."""

import math
import weakref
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
# FFmpeg writes rows in blocks of this many pixels.
_ROW_BLOCK = 16


class Display:
    """Turns a stream's frames into upright RGB with square pixels."""

    def __init__(self, stream: Any) -> None:
        self._codec, self._converter = stream.codec_context, VideoReformatter()
        # The container may overrule the codec, whose own shape may change on the way.
        shape = stream.sample_aspect_ratio
        self._shape = None if shape == self._codec.sample_aspect_ratio else shape
        self._matrix: Array = np.eye(3)
        self._is_first = True
        self._spare: list[bytearray] = []

    def __call__(self, frame: Any) -> Array:
        if self._is_first and (tag := frame.side_data.get("DISPLAYMATRIX")):
            self._matrix = np.frombuffer(tag, np.int32).reshape(3, 3).copy()
        self._is_first = False
        pixels = self._converted(frame)
        stretch = float(self._shape or self._codec.sample_aspect_ratio or 1)
        if abs(stretch - 1) > _NEARLY_SQUARE:
            pixels = cv2.resize(pixels, None, None, stretch, 1)
        (along_x, x_to_y, _), (y_to_x, along_y, _), _ = self._matrix.tolist()
        if abs(x_to_y) > abs(along_x):
            pixels, along_x, along_y = cv2.transpose(pixels), y_to_x, x_to_y
        for axis, direction in enumerate((along_y, along_x)):
            if direction < 0:
                pixels = cv2.flip(pixels, axis)
        return (
            np.dstack([pixels] * 3)
            if pixels.ndim == 2
            else np.ascontiguousarray(pixels)
        )

    def _converted(self, frame: Any) -> Array:
        """Return RGB of 8 bits, or else deep RGB or grey of 16."""
        components = frame.format.components
        size = frame.height, _ROW_BLOCK * math.ceil(frame.width / _ROW_BLOCK)
        if components[0].bits <= (8 if len(components) == 1 else _MAX_ORDINARY_BITS):
            layout, padded = "rgb24", self._recycled((*size, 3), "u1")
        elif len(components) == 1:
            layout, padded = "gray16le", self._recycled(size, "<u2")
        else:
            layout, padded = "rgb48le", self._recycled((*size, 3), "<u2")
        pixels = padded[:, : frame.width]
        self._converter.reformat_to(
            frame,
            av.VideoFrame.from_numpy_buffer(pixels, layout),
            None if frame.colorspace in _COLOR_MATRICES else Colorspace.ITU709,
            threads=1,  # the decoder's threads already fill the cores
        )
        return pixels

    def _recycled(self, shape: tuple[int, ...], dtype: str) -> Array:
        """Return an array in the memory of one that nobody holds any more.

        New memory would take as long to get as to fill.
        """
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        memory = self._spare.pop() if self._spare else bytearray()
        if len(memory) != n_bytes:
            memory = bytearray(n_bytes)
        array: Array = np.ndarray(shape, dtype, memory)
        weakref.finalize(array, self._spare.append, memory)
        return array
