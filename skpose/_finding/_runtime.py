"""Run ONNX files with OpenCV, safely under threads and pickling."""

import cv2
import numpy as np

from skpose._utils._pool import Pool
from skpose._utils._typing import Array

# Enough for the pyramids of the common proportions of photo.
_KEPT_SHAPES = 48
# A network holds its working memory, so one that ran on more pixels is not kept.
_MAX_KEPT_PIXELS = 2**20
# Images run in the largest of these batches that they fill. The outputs are the same.
_BATCHES = (16, 4, 1)


class Network:
    """A network from a stack of grey images to an array for each."""

    def __init__(self, onnx: bytes) -> None:
        content = np.frombuffer(onnx, np.uint8)
        # A change of input shape costs more than a run, so each shape has its copies.
        self._nets = Pool(lambda _: cv2.dnn.readNetFromONNX(content), _KEPT_SHAPES)

    def __call__(self, stack: Array, colors: Array | None = None) -> Array:
        """Run it. The finder takes one image, and also its ``colors``."""
        if len(stack) in _BATCHES:
            with self._nets.borrow(stack.shape, stack.size <= _MAX_KEPT_PIXELS) as net:
                net.setInput(stack[:, None], "pixels")
                if colors is not None:
                    net.setInput(colors, "colors")
                return net.forward()
        size = next(size for size in _BATCHES if size < len(stack))
        cuts = range(size, len(stack), size)
        return np.concatenate([self(part) for part in np.split(stack, cuts)])
