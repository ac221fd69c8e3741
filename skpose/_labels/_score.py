"""The ``score`` of the regressors of angles."""

__lazy_modules__ = ["sklearn.metrics"]

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array

from skpose._labels._angles import Circles
from skpose._labels._columns import in_models_order


class AngleRegressorMixin(MultiOutputMixin, RegressorMixin):
    """Mixin of the regressors that note their labels' circles and names in ``fit``."""

    _helpers: dict[str, Any] = {"_circles": Circles}
    _circles: Circles
    _angle_names: tuple[str, ...] | None

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return R², the short way round. An answer of NaN costs a quarter of a turn.

        Parameters
        ----------
        X : array-like
            As for ``predict``.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            True angles. A table is matched with the model's columns by name.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each sample.

        Returns
        -------
        score : float
            1 is perfect. It is the mean over the angles.
        """
        predicted = self.predict(X)
        y = in_models_order(y, self, predicted[0].size)
        labels = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        if len(labels) != len(predicted) or labels.size != predicted.size:
            raise ValueError(
                f"y has shape {labels.shape}, but the model predicts "
                f"{predicted.shape}. Pass the same angles as in fit."
            )
        labels = self._circles.unwrap(labels.reshape(predicted.shape))
        missed = labels + self._circles.turns / 4
        answers = np.where(np.isnan(predicted), missed, self._circles.unwrap(predicted))
        return float(r2_score(labels, answers, sample_weight=sample_weight))
