"""A pipeline that ends in a nearest neighbour, for angles and for classes alike."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from skpose._labels import encode_labels
from skpose.metrics import exact_rate


class NearestPosePipeline(Pipeline):
    """A ``Pipeline`` whose middle steps may need classes while its last takes angles.

    A ``Pipeline`` gives every step the same ``y``, and steps such as LDA refuse rows of
    angles. They get a class number for each distinct pose instead.
    """

    def _fit(self, X: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        # Here scikit-learn fits every step but the last.
        if y is not None and any(_needs_classes(step) for _, step in self.steps[:-1]):
            y = encode_labels(y)
        return super()._fit(X, y, *args, **kwargs)

    @available_if(lambda pipeline: hasattr(pipeline, "transform"))
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit and transform. In ``model[:-1]``, the last step may need classes too."""
        if y is not None and _needs_classes(self.steps[-1][1]):
            y = encode_labels(y)
        return super().fit_transform(X, y, **params)

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any
    ) -> float:
        """Return the accuracy for a 1-D ``y`` of integers, and R² for angles.

        Integers may be class numbers, whose differences mean nothing.
        """
        labels = np.asarray(y)
        if labels.ndim == 1 and labels.dtype.kind in "biu":
            predicted = self.predict(X, **params)
            return exact_rate(labels, predicted, sample_weight=sample_weight)
        return super().score(X, y, sample_weight, **params)


def _needs_classes(step: Any) -> bool:
    is_estimator = hasattr(step, "__sklearn_tags__")
    return is_estimator and (
        is_classifier(step) or isinstance(step, NeighborhoodComponentsAnalysis)
    )
