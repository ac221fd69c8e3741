"""Ask a model that the user trained for the angles of the faces in a frame."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skpose._networks import Face
from skpose._pixels import crop_box
from skpose._typing import Array
from skpose.head import HeadCropper
from skpose.head._boxes import fit_boxes
from skpose.head._framing import framed_boxes

# In heights of the face's box, for a model that has not learnt its framing: a crop
# between those of Pointing'04 (1.2) and make_heads (1.6), and HeadCropper's head box.
_CROP_SCALE, _HEAD_HEIGHT = 1.4, 1.5
_CROP_SIZE = (128, 128)


class OwnModel:
    """Crops each face as the model's training images were cropped, and predicts."""

    def __init__(self, model: Any, crop_scale: float | None) -> None:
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
        model = getattr(model, "best_estimator_", model)
        self._scale, self._size = crop_scale or _CROP_SCALE, _CROP_SIZE
        if isinstance(model, Pipeline) and isinstance(model[0], HeadCropper):
            # The cropper would find one head, and not always the one that is meant.
            self._scale = crop_scale or _HEAD_HEIGHT * model[0].scale
            self._size, model = model[0].size, model[1:]
        first, last = (
            (model[0], model[-1]) if isinstance(model, Pipeline) else (model, model)
        )
        self._framing = None if crop_scale else getattr(first, "_framing", None)
        parameters = inspect.signature(last.predict).parameters
        self._model, self._has_bounds = model, "return_interval" in parameters

    def __call__(self, image: Array, faces: Sequence[Face]) -> Array:
        """Return each angle with its low and high bound; NaN for what is not given."""
        answers = np.full((len(faces), 3, 3), np.nan)
        if not faces:
            return answers
        if self._framing is None:
            boxes = fit_boxes(np.array([f.box for f in faces]), self._size, self._scale)
        else:
            boxes = framed_boxes(self._framing, faces)
        crops = np.stack([crop_box(image, box, self._size) for box in boxes])
        if self._has_bounds:
            angles, bounds = self._model.predict(crops, return_interval=True)
        else:
            angles = self._model.predict(crops)
            bounds = np.full((*np.shape(angles), 2), np.nan)
        columns = np.concatenate([np.asarray(angles)[..., None], bounds], axis=-1)
        columns = columns.reshape(len(faces), -1, 3)
        if columns.shape[1] > 3:
            raise ValueError(
                f"The model predicts {columns.shape[1]} columns. Train it on yaw, "
                "pitch and roll, or on the first of them."
            )
        answers[:, : columns.shape[1]] = columns
        return answers
