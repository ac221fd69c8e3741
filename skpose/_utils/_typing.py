"""Type names shared by the package."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
# A stack (n, h, w) or (n, h, w, channels), or a list of images of any sizes.
type Images = Array | list[Array]
# (height, width)
type Size = tuple[int, int]
