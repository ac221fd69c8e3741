"""What the estimators that search frames for a head share."""

import os
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from skpose._intake import ImageEstimator
from skpose._sklearn import Interval
from skpose._typing import Images
from skpose.head._cascades import check_cascade
from skpose.head._faces import Face, find_face
from skpose.head._frame import Frame
from skpose.head._outline import Outline


class HeadSearch(TransformerMixin, ImageEstimator):
    """Holds the settings of the face search. Nothing is learnt from the images."""

    _parameter_constraints = {
        **ImageEstimator._parameter_constraints,
        "cascade": [str, os.PathLike],
        "min_size": [Interval(Real, 0, 1, closed="right")],
        "max_roll": [Interval(Real, 0, 45, closed="both")],
        "grabcut_size": [Interval(Integral, 16, None, closed="left"), None],
    }

    cascade: str | os.PathLike[str]
    min_size: float
    max_roll: float

    def _fit(self, X: Any) -> Images:
        images = self._validate_images(X, reset=True)
        self.cascade_ = check_cascade(self.cascade)
        return images

    def _search(self, function: Callable[[Images], Any], X: Any) -> Any:
        check_is_fitted(self, "cascade_")
        images = self._validate_images(X, reset=False)
        return self._map_images(function, images, max_chunk=8)

    def _find_face(
        self, frame: Frame, outline: Outline | None, min_size: float = 0
    ) -> Face | None:
        min_size = max(self.min_size, min_size)
        return find_face(frame, outline, self.cascade_, min_size, self.max_roll)
