"""A trained model as the tracker, ``predict_faces`` and the command use it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from skpose._finding import (
    Face,
    Networks,
    check_detector,
    framed_boxes,
    shipped_networks,
)
from skpose._labels import ANGLE_NAMES, Circles, check_columns
from skpose._utils._meta import final_step, gives_bounds
from skpose._utils._typing import Array, Size
from skpose._windows import crop_box, fit_boxes
from skpose.head._cropper import HeadCropper

# For a model whose training crops were not all of one size.
CROP_SIZE = (128, 128)


class FaceModel(NamedTuple):
    """How to crop a face for a model, and what its answers mean."""

    predict: Callable[..., Any]  # takes a stack of crops
    has_bounds: bool
    networks: Networks  # its framing holds for their faces
    detector: Any
    size: Size = CROP_SIZE
    # The first of these three that applies frames a face.
    crop_scale: float | None = None
    framing: Any = None
    cropper: HeadCropper | None = None
    # What its detector told of the training faces: "readings", "angles" or "boxes".
    told: str = "readings"
    columns: tuple[str, ...] = ()
    circles: Circles | None = None

    def crop(self, frame: Array, face: Face) -> Array:
        """Cut a face out of a frame whose outliers have been clipped."""
        if self.crop_scale:
            box = fit_boxes(np.array(face.box), self.size, self.crop_scale)
        elif self.cropper and (self.framing is None or not face.is_read):
            (box,) = self.cropper._regions([face])
        else:
            (box,) = framed_boxes(self.framing, [face])
        return crop_box(frame, box, self.size)

    def as_detected(self, reading: Face, box: Sequence[float]) -> Face:
        """Return the face in a given box as the model's detector would tell of it."""
        if reading.is_unseen or self.told == "boxes":
            return Face.from_box(box)
        if self.told == "angles":
            return Face.from_box(box)._replace(matrix=reading.matrix)
        return reading

    def answer(self, crops: list[Array]) -> Array:
        """Return each column's value, low and high bound; NaN for bounds it lacks."""
        is_uniform = len({(crop.shape, crop.dtype) for crop in crops}) == 1
        batch = np.stack(crops) if is_uniform else crops
        if self.has_bounds:
            angles, bounds = self.predict(batch, return_interval=True)
        else:
            angles = self.predict(batch)
            bounds = np.full((*np.shape(angles), 2), np.nan)
        angles = np.reshape(angles, (len(crops), -1))
        return np.dstack([angles, bounds.reshape(len(crops), -1, 2)])


def face_model(
    model: Any,
    crop_scale: float | None,
    columns: Sequence[str] | None = None,
    *,
    needs_columns: bool = False,
) -> FaceModel:
    """Ask a ``PoseRegressor`` what it has recorded. Of other models the user tells."""
    if not hasattr(model, "predict"):
        raise TypeError(
            "model must be a fitted estimator, such as make_pose_pipeline().fit("
            f"images, angles); got {type(model).__name__}."
        )
    check_is_fitted(model)
    final = final_step(model)
    gives_angles = hasattr(final, "poses_") and final.poses_.dtype.kind in "iuf"
    if is_classifier(model) and not gives_angles:
        raise TypeError(
            "model is a classifier, and its classes would pass for angles. Use a "
            "regressor, such as make_pose_pipeline(), or fit one of skpose's pipelines "
            "on angles."
        )
    own = final._face_model(model) if hasattr(final, "_face_model") else None
    if own is None:
        networks, has_bounds = shipped_networks(), gives_bounds(model)
        predict = partial(_on_list, model.predict)
        own = FaceModel(predict, has_bounds, networks, check_detector(None, networks))
    own = own._replace(
        crop_scale=crop_scale or own.crop_scale,
        columns=own.columns if columns is None else check_columns(columns),
    )
    missing = []
    if needs_columns and not set(own.columns) & set(ANGLE_NAMES):
        missing.append(
            f"which of {own.columns or 'its columns'} are yaw, pitch and roll: name "
            'them in order, as in columns=["pitch", "yaw"] or --columns pitch,yaw'
        )
    if not (own.crop_scale or own.cropper or own.framing is not None):
        missing.append(
            "how its training images framed their faces: give a crop's side in heights "
            "of the face, as in crop_scale=1.4 or --crop-scale 1.4"
        )
    if missing:
        raise ValueError(
            f"This model does not say {'. Nor does it say '.join(missing)}. A "
            "PoseRegressor that is not inside another estimator records both in fit, "
            "if y names its columns so and skpose sees faces in the images."
        )
    return own


def _on_list(predict: Callable[..., Any], crops: Any, **params: Any) -> Any:
    return predict(list(crops), **params)
