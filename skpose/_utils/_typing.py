"""Type names shared by the package."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A stack (n, h, w) or (n, h, w, channels), or a list of images of any sizes.
Images: TypeAlias = Array | list[Array]
# (height, width)
Size: TypeAlias = tuple[int, int]
# Gives a frame's RGB. Its argument allows colours that lie in separate planes.
Show: TypeAlias = Callable[[bool], Array]
