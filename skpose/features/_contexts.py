"""Describing several concentric parts of each image."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from skpose._utils._typing import Array, Images
from skpose.features._base import ImageFeatures


class ContextFeatures(ImageFeatures):
    """Base of the steps that join the features of each of their ``contexts``."""

    _parameter_constraints = {
        **ImageFeatures._parameter_constraints,
        "contexts": ["array-like"],
    }

    contexts: Sequence[float]

    def _prepare(self) -> None:
        if len(self.contexts) == 0 or not all(
            0 < share <= 1 for share in self.contexts
        ):
            raise ValueError(
                f"contexts must list shares above 0 and up to 1; got {self.contexts!r}."
            )

    def _describe(self, images: Images, dtype: DTypeLike) -> Array:
        parts = [
            self.extract(self._grey(images, dtype, self.center_crop * share))
            for share in self.contexts
        ]
        joined = parts[0] if len(parts) == 1 else np.hstack(parts)
        return joined.astype(dtype, copy=False)
