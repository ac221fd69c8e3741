"""Turn decoded frames into the pixels that a player shows."""

import math
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import DTypeLike

from skpose._utils._pool import Pool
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
    """Turns a stream's frames into upright RGB with square pixels."""

    def __init__(self, stream: Any) -> None:
        self._codec, self._converter = stream.codec_context, VideoReformatter()
        # The container may overrule the codec, whose own shape may change on the way.
        shape = stream.sample_aspect_ratio
        self._shape = None if shape == self._codec.sample_aspect_ratio else shape
        self._matrix: Array = np.eye(3)
        self._is_first = True
        self._memory = Pool(bytearray, n_keys=2)

    def prepare(self, frame: Any) -> Callable[[], Array]:
        """Take a frame as it is decoded, and return a call that gives its pixels."""
        if self._is_first and (tag := frame.side_data.get("DISPLAYMATRIX")):
            self._matrix = np.frombuffer(tag, np.int32).reshape(3, 3).copy()
        self._is_first = False
        stretch = float(self._shape or self._codec.sample_aspect_ratio or 1)
        return partial(self._pixels, frame, stretch)

    def _pixels(self, frame: Any, stretch: float) -> Array:
        pixels = self._converted(frame)
        if abs(stretch - 1) > _NEARLY_SQUARE:
            pixels = cv2.resize(pixels, None, None, stretch, 1)
        (along_x, x_to_y, _), (y_to_x, along_y, _), _ = self._matrix.tolist()
        if abs(x_to_y) > abs(along_x):
            turned = self._recycled(pixels.swapaxes(0, 1).shape, pixels.dtype)
            pixels, along_x, along_y = cv2.transpose(pixels, turned), y_to_x, x_to_y
        for axis, direction in enumerate((along_y, along_x)):
            if direction < 0:
                cv2.flip(pixels, axis, pixels)
        if pixels.ndim == 3 and pixels.flags.c_contiguous:
            return pixels
        packed = self._recycled((*pixels.shape[:2], 3), pixels.dtype)
        packed[:] = np.atleast_3d(pixels)
        return packed

    def _converted(self, frame: Any) -> Array:
        """Return RGB of 8 bits, or else deep RGB or grey of 16."""
        components = frame.format.components
        shape: tuple[int, ...] = frame.height, frame.width
        if components[0].bits <= (8 if len(components) == 1 else _MAX_ORDINARY_BITS):
            layout, shape, dtype = "rgb24", (*shape, 3), "u1"
        elif len(components) == 1:
            layout, dtype = "gray16le", "<u2"
        else:
            layout, shape, dtype = "rgb48le", (*shape, 3), "<u2"
        colors = None if frame.colorspace in _COLOR_MATRICES else Colorspace.ITU709
        # The decoder's threads already fill the cores.
        how: Any = {"src_colorspace": colors, "threads": 1}
        if frame.width % _ROW_BLOCK:
            return self._converter.reformat(frame, format=layout, **how).to_ndarray()
        pixels = self._recycled(shape, dtype)
        target = av.VideoFrame.from_numpy_buffer(pixels, layout)
        self._converter.reformat_to(frame, target, **how)
        return pixels

    def _recycled(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Return an array in the memory of one that nobody holds any more.

        New memory would take as long to get as to fill.
        """
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        loan = ExitStack()
        memory = loan.enter_context(self._memory.borrow(n_bytes))
        array: Array = np.ndarray(shape, dtype, memory)
        weakref.finalize(array, loan.close)
        return array
