"""Open estimators that earlier versions saved.

Each function takes the attributes of such an estimator and makes them today's. The
estimators import this module, so it imports them only when a file is loaded.
"""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

State = dict[str, Any]


class Migrating:
    """Mixin of the estimators whose attributes have changed since a release."""

    def __setstate__(self, state: State) -> None:
        for cls in type(self).__mro__:
            if cls.__module__.startswith("skpose.") and cls.__name__ in _MIGRATIONS:
                old_attribute, migrate = _MIGRATIONS[cls.__name__]
                if old_attribute in state:
                    migrate(state)
        # A parameter that is newer than the file has the default that changes nothing.
        for name, parameter in signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        super().__setstate__(state)  # type: ignore[misc]


def _label_distribution_regressor(state: State) -> None:
    """Add a guide that has no effect, and intervals that stay within the labels."""
    from skpose.label_distribution._guide import Guide
    from skpose.label_distribution._intervals import FeatureRanges, Intervals

    seen = state["_seen"] = np.array([state.pop("_low"), state.pop("_high")])
    n_angles, mean, model = seen.shape[1], state["_mean"], state["_model"]
    state["_circles"] = _no_wrap()
    state["_guide"] = Guide(
        columns=np.empty(0, int),
        slopes=np.empty((0, n_angles)),
        intercepts=seen[0],
        errors=np.full(n_angles, 1e-12),
        blur=np.full(n_angles, np.inf),
    )
    state["_model"] = model._replace(
        weights=np.pad(model.weights, [(0, 0), (0, n_angles)]),
        intercept=np.pad(model.intercept, (0, n_angles)),
    )
    state["_ranges"] = FeatureRanges(mean, np.full_like(mean, np.inf))
    strange = np.r_[state.pop("_familiar"), 0]
    state["_intervals"] = Intervals(
        state.pop("_reach"), np.zeros(2), strange, seen, seen
    )


def _augmented_regressor(state: State) -> None:
    """Move refining and resizing into a first step of the estimator."""
    from skpose.augment import AugmentedRegressor, CropRefiner
    from skpose.augment._alignment import Aligner
    from skpose.augment._routing import first_step

    n_steps, size = state.pop("n_refinements"), state.pop("size")
    aligner, fitted_size = state.pop("_aligner", None), state.pop("_size", None)
    state.pop("_features", None)
    if "estimator_" in state:
        state["_circles"] = _no_wrap()
    if not n_steps and size is None:
        return

    def refined(estimator: Any, refiner: CropRefiner) -> Pipeline:
        is_pipeline = isinstance(estimator, Pipeline)
        steps = estimator.steps if is_pipeline else [("estimator", estimator)]
        return Pipeline([("refine", refiner), *steps])

    params = {"n_steps": n_steps, "size": size, "n_jobs": state["n_jobs"]}
    estimator = AugmentedRegressor(state["estimator"])._unfitted()
    if size is not None:
        state["_stack_size"] = None
    elif not hasattr(first_step(estimator), "image_shape"):  # rows stay rows
        params["image_shape"] = state["image_shape"]
    state["estimator"] = refined(estimator, CropRefiner(**params))
    if "estimator_" in state:
        refiner = CropRefiner(**params)
        refiner.size_, refiner._aligner = fitted_size, aligner or Aligner()
        refiner._crop_shape = fitted_size or state["_stack_size"] or ()
        state["estimator_"] = refined(state["estimator_"], refiner)


def _head_cropper(state: State) -> None:
    """Find faces with the detector in place of the cascades."""
    from skpose.head import FaceDetector

    detector = FaceDetector(min_size=state.pop("min_size"))
    state.update(detector=detector, missing="center")
    del state["cascade"], state["max_roll"]
    if state.pop("cascade_", None):
        state["crop_shape_"] = state.pop("_crop_shape")


def _ellipsoid_yaw_estimator(state: State) -> None:
    """Keep the search and the placement of one that an earlier version fitted."""
    from skpose._ellipsoid._placement import Placement
    from skpose._ellipsoid._strips import StripSweep

    if "max_roll" in state:
        _ellipsoid_without_detector(state)
    if "_sweep" in state and "_placement" not in state:
        state["_sweep"] = StripSweep(*state["_sweep"])
        state["_placement"] = Placement(
            box_depth=0, outline_weight=1, least_outline_width=0, n_windows=1.35
        )


def _ellipsoid_without_detector(state: State) -> None:
    """Find faces with the detector, and search their views at the size of 0.2.0."""
    from skpose.head import FaceDetector

    state["detector"] = FaceDetector(min_size=state.pop("min_size"))
    del state["max_roll"]
    sweep = state.get("_sweep")
    if sweep and state["head_width"] is None and not sweep.whole:
        # The default width was 1.2 windows of the cascade, and then 1.35.
        state["_sweep"] = sweep._replace(head_width=round(sweep.head_width * 9 / 8))


def _no_wrap() -> Any:
    from skpose._labels import Circles

    return Circles(np.array([360.0]), np.array([np.inf]), np.array([0.0]))


# For each class: an attribute without which there is nothing to do, and the migration.
_MIGRATIONS = {
    "AugmentedRegressor": ("n_refinements", _augmented_regressor),
    "EllipsoidYawEstimator": ("cascade", _ellipsoid_yaw_estimator),
    "HeadCropper": ("cascade", _head_cropper),
    "LabelDistributionRegressor": ("_reach", _label_distribution_regressor),
}
