"""What every release's set of networks can do."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from skpose._networks._faces import Face
from skpose._networks._reader import Reader
from skpose._utils._typing import Array
from skpose._windows import Window


class Networks:
    """Networks that were trained and calibrated together. They never change."""

    reader: Reader
    # The strictness of readings whose place is known: in crops, and of tracked faces.
    quick_strictness: float
    # The detector's default ``min_size`` when they were released.
    min_size: float
    # The error of their labels about the head's axes, in radians, which the network
    # cannot know of. Then, for yaw, pitch and roll, the factor from the expected error
    # to half a 90 % interval.
    label_errors: Sequence[float]
    interval_factors: Sequence[float]

    def search(
        self, image: Array, min_size: float, min_logit: float = 0.0
    ) -> Iterator[Face]:
        """Yield an image's faces, largest first."""
        raise NotImplementedError

    def search_beside(
        self, image: Array, min_size: float, min_logit: float, known: Sequence[Window]
    ) -> Iterator[Face]:
        """Search one of a video's many frames. ``known`` faces may be left out."""
        return self.search(image, min_size, min_logit)

    def positions(self, faces: Sequence[Face]) -> Array:
        """Return the point between the eyes in metres, for faces that have a view."""
        raise NotImplementedError

    def __deepcopy__(self, memo: Any) -> Self:
        return self
