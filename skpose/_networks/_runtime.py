"""Run ONNX files with OpenCV, safely under threads and pickling."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from skpose._utils._typing import Array

# Enough for the pyramids of a few proportions of photo.
_KEPT_SHAPES = 32
# A network holds its working memory, so one that ran on more pixels is not kept.
_MAX_KEPT_PIXELS = 2**20


class Network:
    """A network from a stack of grey images to an array for each."""

    def __init__(self, onnx: bytes) -> None:
        self._onnx = np.frombuffer(onnx, np.uint8)
        # Two threads cannot share a cv2.dnn.Net, and a change of input shape costs
        # more than a run. So each call borrows an idle copy made for its shape.
        self._idle: Any = lru_cache(_KEPT_SHAPES)(lambda shape: [])

    def __call__(self, stack: Array) -> Array:
        idle: list[Any] = self._idle(stack.shape)
        try:
            net = idle.pop()
        except IndexError:
            net = cv2.dnn.readNetFromONNX(self._onnx)
        net.setInput(stack[:, None])
        output = net.forward()
        if stack.size <= _MAX_KEPT_PIXELS:
            idle.append(net)
        return output
