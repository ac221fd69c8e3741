"""Turn decoded frames into the pixels that a player shows."""

import math
import weakref
from contextlib import ExitStack
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import DTypeLike

from skpose._utils._pool import Pool
from skpose._utils._typing import Array, Show

# Pixels within this share of square are not stretched.
_NEARLY_SQUARE = 0.03
# Colour of up to this many bits is a phone's or a film's, and 8 bits keep a face whole.
_MAX_ORDINARY_BITS = 10
# FFmpeg's numbers of the colour matrices that it can convert. Others are rare.
_COLOR_MATRICES = (0, 1, 2, 4, 5, 6, 7, 9)
# Those of nearly all cameras, for which FFmpeg has a short way to planes of RGB.
_ORDINARY_FORMATS = ("yuv420p", "yuvj420p")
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

    def prepare(self, frame: Any) -> Show:
        """Take a frame as it is decoded, and return a call that gives its pixels."""
        if self._is_first and (tag := frame.side_data.get("DISPLAYMATRIX")):
            self._matrix = np.frombuffer(tag, np.int32).reshape(3, 3).copy()
        self._is_first = False
        stretch = float(self._shape or self._codec.sample_aspect_ratio or 1)
        return partial(self._pixels, frame, stretch)

    def _pixels(self, frame: Any, stretch: float, may_be_planar: bool) -> Array:
        is_square = abs(stretch - 1) <= _NEARLY_SQUARE
        is_upright = (self._matrix.diagonal()[:2] > abs(self._matrix[0, 1])).all()
        if not _has_short_way(frame):
            pixels = self._converted(frame)
        elif may_be_planar and is_square and is_upright:
            return np.moveaxis(self._planes(frame), 0, 2)
        else:
            packed = self._recycled((frame.height, frame.width, 3), np.uint8)
            pixels = cv2.merge(list(self._planes(frame)), packed)
        if not is_square:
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

    def _planes(self, frame: Any) -> Array:
        """Return red, green and blue, which FFmpeg gives twice as fast apart."""
        planes = self._recycled((3, frame.height, frame.width), np.uint8)
        red, green, blue = planes
        target = av.VideoFrame.from_dlpack((green, blue, red), "gbrp")
        # Threads would cost more than they save on so short a job.
        self._converter.reformat_to(frame, target, _color_matrix(frame), threads=1)
        return planes

    def _converted(self, frame: Any) -> Array:
        """Return RGB of 8 bits, or else deep RGB or grey of 16."""
        bits = [component.bits for component in frame.format.components]
        if len(bits) == 1:
            layout = "gray16le" if bits[0] > 8 else "rgb24"
        else:
            layout = "rgb48le" if bits[0] > _MAX_ORDINARY_BITS else "rgb24"
        return self._converter.reformat(
            frame, format=layout, src_colorspace=_color_matrix(frame)
        ).to_ndarray()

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


def _has_short_way(frame: Any) -> bool:
    is_even = frame.width % _ROW_BLOCK == frame.height % 2 == 0
    return is_even and frame.format.name in _ORDINARY_FORMATS


def _color_matrix(frame: Any) -> Colorspace | None:
    return None if frame.colorspace in _COLOR_MATRICES else Colorspace.ITU709
