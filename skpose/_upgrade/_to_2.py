"""From format 1 to 2.

Neither states its number, so states of both come here. Each change goes by an attribute
that only format 1 has.
"""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from skpose._upgrade._helpers import SavedIntervals, uncut_circles
from skpose._upgrade._pipelines import SavedRegressor, steps_of
from skpose._utils._saving import State, Versioned
from skpose.augment import CropRefiner
from skpose.augment._alignment import Aligner
from skpose.head import EllipsoidYawEstimator, FaceDetector, HeadCropper
from skpose.label_distribution import LabelDistributionRegressor
from skpose.label_distribution._calibration import FeatureRanges
from skpose.label_distribution._guide import Guide
from skpose.pipelines import PoseRegressor


def to_2(estimator: Versioned, state: State) -> None:
    """Change the state in place."""
    match estimator:
        case HeadCropper() if "cascade" in state:
            _replace_cascades_by_a_detector(state)
            state["missing"] = "center"
            del state["cascade"]
            if state.pop("cascade_", None):
                state["crop_shape_"] = state.pop("_crop_shape")
        case EllipsoidYawEstimator() if "max_roll" in state:
            _replace_cascades_by_a_detector(state)
            sweep = state.get("_sweep")
            if sweep and state["head_width"] is None and not sweep.whole:
                # The default width was 1.2 windows of the cascade, and then 1.35.
                width = round(sweep.head_width * 9 / 8)
                state["_sweep"] = sweep._replace(head_width=width)
        case LabelDistributionRegressor() if "_reach" in state:
            _add_a_guess_and_ranges_without_effect(state)
        case SavedRegressor() if "n_refinements" in state:
            _move_refining_into_the_estimator(state)


def _replace_cascades_by_a_detector(state: State) -> None:
    state["detector"] = FaceDetector(min_size=state.pop("min_size"))
    del state["max_roll"]


def _add_a_guess_and_ranges_without_effect(state: State) -> None:
    """Format 1 had no first guess, and intervals that stayed within the labels."""
    seen = np.array([state.pop("_low"), state.pop("_high")])
    n_angles, mean, model = seen.shape[1], state["_mean"], state["_model"]
    factors, strange = state.pop("_reach"), np.r_[state.pop("_familiar"), 0]
    state.update(
        _seen=seen,
        _circles=uncut_circles(),
        _guide=Guide.without_effect(seen[0]),
        _model=model._replace(
            weights=np.pad(model.weights, [(0, 0), (0, n_angles)]),
            intercept=np.pad(model.intercept, (0, n_angles)),
        ),
        _ranges=FeatureRanges(mean, np.full_like(mean, np.inf)),
        _intervals=SavedIntervals(factors, np.zeros(2), strange, seen, seen),
    )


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
    elif not hasattr(next(steps_of(estimator)), "image_shape"):  # rows stay rows
        params["image_shape"] = state["image_shape"]
    state["estimator"] = refined(estimator, CropRefiner(**params))
    if "estimator_" in state:
        refiner = CropRefiner(**params)
        refiner.size_, refiner._aligner = fitted_size, aligner or Aligner()
        refiner._crop_shape = fitted_size or state["_stack_size"] or ()
        refiner._dtype = refiner.dtype
        state["estimator_"] = refined(state["estimator_"], refiner)
