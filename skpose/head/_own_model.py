"""Ask a model that the user trained for the angles of any faces in a frame."""

import inspect
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from skpose._finding import check_detector, is_own_detector
from skpose._intake import ImageEstimator, check_size
from skpose._labels import predicted_names
from skpose._networks import Face, KeepsNetworks, framed_boxes, shipped_networks
from skpose._utils._typing import Array, Size
from skpose._windows import crop_box, fit_boxes
from skpose.head._cropper import HeadCropper

# In heights of the face's box, for a model that has not learnt its framing: a crop
# between those of Pointing'04 (1.2) and make_heads (1.6).
_CROP_SCALE = 1.4
_CROP_SIZE = (128, 128)


class OwnModel:
    """Crops each face as the model's training images were cropped, and predicts."""

    def __init__(self, model: Any, crop_scale: float | None = None) -> None:
        if not hasattr(model, "predict"):
            raise TypeError(
                "model must be a fitted estimator, such as make_pose_pipeline().fit("
                f"images, angles); got {type(model).__name__}."
            )
        check_is_fitted(model)
        if is_classifier(model):
            raise TypeError(
                "model is a classifier, and its classes would pass for angles. Use a "
                "regressor, such as make_pose_pipeline()."
            )
        self._cropper, model = _split_cropper(getattr(model, "best_estimator_", model))
        if self._cropper and self._cropper.locate == "grabcut" and not crop_scale:
            raise ValueError(
                'The model crops with locate="grabcut", which finds only one head in '
                "the middle of a frame. Call its predict, or train it without that."
            )
        self._model, self._crop_scale = model, crop_scale
        parts = list(_parts(model))
        #: Those that the model was fitted with: its framing holds for their faces.
        self.networks = next(
            (
                p._networks
                for p in (self._cropper, *parts)
                if isinstance(p, KeepsNetworks)
            ),
            shipped_networks(),
        )
        self.detector = check_detector(
            self._cropper and self._cropper.detector, self.networks
        )
        framings = (getattr(part, "framing_", None) for part in parts)
        self._framing = next((own for own in framings if own is not None), None)
        #: Which of yaw, pitch and roll each column is, if the model was given names.
        self.names = predicted_names(model)
        self._has_bounds = (
            "return_interval" in inspect.signature(parts[-1].predict).parameters
        )

    def predict(self, crops: list[Array]) -> tuple[Array, Array]:
        """Return the angles and their bounds, which are NaN if the model gives none."""
        if self._has_bounds:
            angles, bounds = self._model.predict(crops, return_interval=True)
        else:
            angles = self._model.predict(crops)
            bounds = np.full((*np.shape(angles), 2), np.nan)
        return np.reshape(angles, (len(crops), -1)), bounds.reshape(len(crops), -1, 2)

    def crop(self, frame: Array, faces: Sequence[Face]) -> list[Array]:
        """Cut faces out of a frame whose outliers have been clipped."""
        size = check_size(self._cropper.size) if self._cropper else _CROP_SIZE
        return [crop_box(frame, box, size) for box in self._regions(faces, size)]

    def _regions(self, faces: Sequence[Face], size: Size) -> Array:
        """Frame faces by crop_scale, the cropper, the learnt framing or the default."""
        if not self._crop_scale:
            # A cropper with another detector knows its boxes, and not skpose's faces.
            are_read = any(face.has_pose for face in faces)
            if self._cropper and (is_own_detector(self.detector) or not are_read):
                boxes = self._cropper._boxes_of(faces)
                return fit_boxes(boxes, size, self._cropper.scale)
            if self._framing is not None:
                return framed_boxes(self._framing, faces)
        boxes = np.array([face.box for face in faces])
        return fit_boxes(boxes, size, self._crop_scale or _CROP_SCALE)


def _split_cropper(model: Any) -> tuple[HeadCropper | None, Any]:
    """Return the cropper that a pipeline starts with, and the pipeline without it.

    The cropper would find one head in a crop, and not always the one that is meant.
    """
    if isinstance(model, HeadCropper):
        return model._as_fitted(), "passthrough"
    if not isinstance(model, Pipeline):
        return None, model
    (name, first), *others = model.steps
    cropper, rest = _split_cropper(first)
    model = copy(model)
    model.steps = [(name, rest), *others]
    return cropper, model


def _parts(model: Any) -> Iterator[Any]:
    """Yield the fitted estimators inside a model, in the order in which they run."""
    if isinstance(model, Pipeline | FeatureUnion):
        steps = model.steps if isinstance(model, Pipeline) else model.transformer_list
        for _, step in steps:
            yield from _parts(step)
    elif isinstance(model, ImageEstimator) and hasattr(model, "estimator_"):
        yield from _parts(model.estimator_)
    else:
        yield model
