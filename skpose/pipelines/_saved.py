"""The pipelines and meta-estimators that versions 0.1.0 and 0.2.0 saved.

``skpose._utils._moved`` gives these classes the old ones' names. Those versions kept
what a model knew of its faces in its steps, so only here are the steps searched.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.pipeline import FeatureUnion, Pipeline

from skpose._intake import check_size, is_blank
from skpose._labels import ANGLE_NAMES, Circles
from skpose._utils._migration import State
from skpose._utils._typing import Array, Images
from skpose._windows import resize
from skpose.augment import CropRefiner
from skpose.augment._alignment import Aligner
from skpose.embedding import PosesAsClasses
from skpose.head import HeadCropper
from skpose.head._face_model import CROP_SIZE, FaceModel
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
    _mark_of_format_1 = "n_refinements"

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

    def _face_model(self, steps_before: list[Any]) -> FaceModel | None:
        if not steps_before:
            own = self._face_model_with(None)
            return own._replace(crop_scale=_CROP_SCALE if own.framing is None else None)
        if len(steps_before) > 1 or not isinstance(steps_before[0], HeadCropper):
            return None
        cropper = steps_before[0]._as_fitted()
        own = self._face_model_with(cropper)._replace(size=check_size(cropper.size))
        if cropper._takes_boxes_only:
            return own._replace(told="boxes")
        return own._replace(framing=None) if own.cropper else own

    def _migrate(self, state: State, saved_format: int) -> None:
        super()._migrate(state, saved_format)
        if saved_format >= 3:
            return
        if isinstance(state.get("mirror", "auto"), str):  # a trial model found the rule
            state["mirror"] = False
        if saved_format == 1:
            _move_refining_into_the_estimator(state)
        if "estimator_" in state:
            framings = (
                getattr(s, "framing_", None) for s in _steps(state["estimator_"])
            )
            circles = state.setdefault("_circles", Circles.uncut())
            state.update(
                cropper_=None,
                columns_=state.get("_angle_names") or ANGLE_NAMES,
                period_=float(circles.turns[0]),
                framing_=next((own for own in framings if own is not None), None),
                _crop_size=CROP_SIZE,
                _told="readings",
            )


def _steps(model: Any) -> Iterator[Any]:
    if isinstance(model, Pipeline | FeatureUnion):
        steps = model.steps if isinstance(model, Pipeline) else model.transformer_list
        for _, step in steps:
            yield from _steps(step)
    else:
        yield model


def _move_refining_into_the_estimator(state: State) -> None:
    n_steps, size = state.pop("n_refinements"), state.pop("size")
    aligner, fitted_size = state.pop("_aligner", None), state.pop("_size", None)
    state.pop("_features", None)
    if not n_steps and size is None:
        return

    def refined(estimator: Any, refiner: CropRefiner) -> Pipeline:
        is_pipeline = isinstance(estimator, Pipeline)
        steps = estimator.steps if is_pipeline else [("estimator", estimator)]
        return Pipeline([("refine", refiner), *steps])

    params = {"n_steps": n_steps, "size": size, "n_jobs": state["n_jobs"]}
    estimator = PoseRegressor(state["estimator"])._unfitted()
    if size is not None:
        state["_stack_size"] = None
    elif not hasattr(next(_steps(estimator)), "image_shape"):  # rows stay rows
        params["image_shape"] = state["image_shape"]
    state["estimator"] = refined(estimator, CropRefiner(**params))
    if "estimator_" in state:
        refiner = CropRefiner(**params)
        refiner.size_, refiner._aligner = fitted_size, aligner or Aligner()
        refiner._crop_shape = fitted_size or state["_stack_size"] or ()
        state["estimator_"] = refined(state["estimator_"], refiner)
