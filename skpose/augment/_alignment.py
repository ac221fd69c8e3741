"""Refine crops without boxes, by learning to undo random shifts and zooms.

A linear model learns from HOG features how a window was moved. On a window that was not
moved, it reports how that crop departs from the consensus of the training set.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from skpose._utils._linalg import principal_subspace, project, ridge
from skpose._utils._typing import Array, Images
from skpose.augment._moves import compose, cut_window, grey_sources, random_changes
from skpose.features import HOGFeatures

# The size at which a window is described.
_SIZE = (40, 40)
# The middle of a crop: the face, whose place matters, more than the hair.
_CONTEXT = np.array([0, 0, np.log(0.66)])
# The largest shifts and zoom of the examples. A step corrects up to twice as much.
_LIMITS = np.array([0.06, 0.06, 0.12])
# The linear model's examples, principal components and relative ridge.
N_EXAMPLES = 1000
_N_COMPONENTS = 200
_RIDGE = 0.1
# A step that learnt from this many images is noisy enough to go only half of the way.
_HALF_TRUST = 200


class Aligner:
    """A cascade of linear steps, each of which corrects the windows once."""

    def __init__(
        self, hog: HOGFeatures | None = None, steps: Iterable[tuple[Array, Array]] = ()
    ) -> None:
        if hog is None:
            hog = HOGFeatures(size=_SIZE, contexts=(1,)).fit(np.zeros((1, *_SIZE)))
            hog.set_output(transform="default")
        self._hog, self._steps = hog, list(steps)

    def _asdict(self) -> dict[str, Any]:
        return {"hog": self._hog, "steps": self._steps}

    def add_step(
        self,
        images: Images,
        windows: Array,
        rng: np.random.RandomState,
        map_images: Callable[..., Any],
    ) -> None:
        """Learn one more step from images whose windows the earlier steps gave."""
        chosen = np.resize(np.arange(len(images)), min(N_EXAMPLES, 20 * len(images)))
        changes = random_changes(len(chosen), _LIMITS[0], _LIMITS[2], rng)
        moved = compose(windows[chosen], changes)
        features = map_images(self._describe, [images[i] for i in chosen], moved)
        mean, basis = principal_subspace(features, _N_COMPONENTS)
        Z = project(features, mean, basis).astype(np.float64)
        alpha = _RIDGE * np.vdot(Z, Z) / Z.shape[1] or 1
        trust = len(images) / (len(images) + _HALF_TRUST)
        self._steps.append((mean, trust * basis @ ridge(Z, changes, alpha)))

    def refine(self, images: Images, windows: Array, first_step: int = 0) -> Array:
        """Return better windows."""
        for mean, weights in self._steps[first_step:]:
            changes = (self._describe(images, windows) - mean) @ weights
            windows = compose(windows, -changes.clip(-2 * _LIMITS, 2 * _LIMITS))
        return windows

    def _describe(self, images: Images, windows: Array) -> Array:
        pairs = zip(grey_sources(images, (96, 96)), windows + _CONTEXT, strict=True)
        return self._hog.transform(
            np.stack([cut_window(*pair, _SIZE) for pair in pairs])
        )
