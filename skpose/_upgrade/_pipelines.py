"""The pipelines and meta-estimators that versions 0.1.0 and 0.2.0 saved.

Those versions kept what a model knew of its faces in its steps, so only in this package
are the steps searched.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import FeatureUnion, Pipeline

from skpose._intake import check_size, is_blank
from skpose._upgrade._networks import BoxesOnly
from skpose._utils._meta import unwrapped
from skpose._utils._saving import State
from skpose._utils._typing import Array, Images
from skpose._windows import resize
from skpose.embedding import PosesAsClasses
from skpose.head import HeadCropper
from skpose.head._face_model import FaceModel
from skpose.pipelines._regressor import PoseRegressor

# In heights of the face: their crop for a model that had not learnt its framing.
_CROP_SCALE = 1.4


class SavedPaperPipeline(Pipeline):
    """Becomes a ``Pipeline`` as it is loaded. It gave its steps classes by itself."""

    steps: list[tuple[str, Any]]

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        self.__class__ = Pipeline
        last = self.steps[-1][1]
        if hasattr(last, "__sklearn_tags__") and is_regressor(last):
            self.steps = [(name, _given_classes(step)) for name, step in self.steps]


def _given_classes(step: Any) -> Any:
    is_nca = isinstance(step, NeighborhoodComponentsAnalysis)
    if not (is_nca or (hasattr(step, "__sklearn_tags__") and is_classifier(step))):
        return step
    wrapper = PosesAsClasses(step)
    if hasattr(step, "n_features_in_"):
        wrapper.estimator_ = step
    return wrapper


class SavedRegressor(PoseRegressor):
    """Their ``AugmentedRegressor``. A cropper before it marked "no face" by zeros."""

    on_blank: str
    cropper, columns, period = None, None, "auto"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_copies: int = 1,
        max_copies: int = 3000,
        shift: float = 0.03,
        scale: float = 0.06,
        roll: float = 0,
        mirror: Any = False,
        on_blank: str = "predict",
        random_state: Any = 0,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        for name, value in list(locals().items()):
            if name != "self":
                setattr(self, name, value)

    def _record_framing(self, *args: Any) -> None:
        super()._record_framing(*args)
        self._stack_size = None
        self._rows = False

    def _in_form(self, images: Images) -> Images:
        if self._stack_size is None:
            return list(images)
        stack = np.stack([resize(image, self._stack_size) for image in images])
        return stack.reshape(len(stack), -1) if self._rows else stack

    def _crops_of(self, images: Images) -> tuple[Images, Array | None]:
        if self.on_blank == "predict":
            return images, None
        return images, np.array([not is_blank(image) for image in images])

    def _face_model(self, model: Any) -> FaceModel | None:
        if not (steps_before := _steps_before_the_last(model)):
            own = self._face_model_with(None)
            return own._replace(crop_scale=_CROP_SCALE if own.framing is None else None)
        if len(steps_before) > 1 or not isinstance(steps_before[0], HeadCropper):
            return None
        (cropper,) = steps_before
        cropper = cropper._as_fitted() if cropper._is_fitted() else cropper
        own = self._face_model_with(cropper)._replace(size=check_size(cropper.size))
        if isinstance(cropper._detector(), BoxesOnly):
            return own._replace(told="boxes")
        return own._replace(framing=None) if own.cropper else own


def _steps_before_the_last(model: Any) -> list[Any]:
    if not isinstance(model := unwrapped(model), Pipeline):
        return []
    return [step for _, step in model.steps[:-1]] + _steps_before_the_last(model[-1])


def steps_of(model: Any) -> Iterator[Any]:
    """Yield the steps of nested pipelines and unions, in order."""
    if isinstance(model, Pipeline | FeatureUnion):
        steps = model.steps if isinstance(model, Pipeline) else model.transformer_list
        for _, step in steps:
            yield from steps_of(step)
    else:
        yield model
