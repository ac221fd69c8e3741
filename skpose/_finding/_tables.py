"""Faces as columns, with one row for each face or for each image."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.utils import Bunch

from skpose._finding._faces import Face
from skpose._utils._typing import Array


def face_table(faces: Sequence[Face], image_index: Sequence[int] | Array) -> Bunch:
    """Return the three columns that every detector gives."""
    return Bunch(
        image_index=np.asarray(image_index, np.intp),
        boxes=np.array([face.box for face in faces]).reshape(-1, 4),
        scores=expit([face.logit for face in faces]),
    )


def landmarks_of(faces: Sequence[Face]) -> Array:
    """Return the column of landmarks."""
    return np.array([face.landmarks for face in faces]).reshape(-1, 5, 2)


def one_row_per_image(values: Array, image_index: Array, n_images: int) -> Array:
    """Place the rows of at most one face per image, with NaN for the other images."""
    rows = np.full((n_images, *values.shape[1:]), np.nan)
    rows[image_index] = values
    return rows
