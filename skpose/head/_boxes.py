"""Crops from boxes that the caller already has."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpose._intake import check_images, check_size, map_images
from skpose._pixels import crop_box
from skpose._sklearn import Interval, validate_params
from skpose._typing import Array, Images, Size


@validate_params(
    {
        "size": ["array-like"],
        "scale": [Interval(Real, 0, None, closed="neither")],
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    },
    prefer_skip_nested_validation=True,
)
def crop_boxes(
    images: Any,
    boxes: ArrayLike,
    *,
    size: Size = (128, 128),
    scale: float = 1.0,
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Images:
    """Cut one box out of each image, without distorting it.

    Each box grows about its centre to the proportions of ``size``. Where it leaves
    the frame, the frame's edge is repeated.

    Parameters
    ----------
    images : array-like or list of images
        Images in any form that :ref:`conventions` lists.
    boxes : array-like of shape (n_images, 4)
        ``(x, y, width, height)`` in pixels from the top-left corner.
    size : (height, width), default=(128, 128)
        Size of the crops.
    scale : float, default=1.0
        Factor by which each box is enlarged. 1.8 turns a face into a whole head.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``images`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    crops : ndarray of shape (n_images, height, width[, channels])
        With the images' dtype and channels; a list if those differ between images.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.head import crop_boxes
    >>> frames = np.zeros((2, 240, 320, 3), np.uint8)
    >>> crop_boxes(frames, [[100, 50, 80, 100], [-10, 0, 60, 60]], size=(64, 64)).shape
    (2, 64, 64, 3)
    """
    images = check_images(images, image_shape)
    size = check_size(size)
    boxes = fit_boxes(_check_boxes(boxes, images), size, scale)
    uniform = not isinstance(images, list) or _is_uniform(images)
    crop = partial(_crop_chunk, size=size, stack=uniform)
    return map_images(crop, images, boxes, n_jobs=n_jobs, verbose=verbose)


def fit_boxes(boxes: Array, size: Size, scale: float) -> Array:
    """Grow boxes about their centres to the proportions of ``size``, then scale."""
    centers = boxes[..., :2] + boxes[..., 2:] / 2
    proportions = np.array(size[::-1])
    sides = scale * proportions * (boxes[..., 2:] / proportions).max(-1, keepdims=True)
    return np.concatenate([centers - sides / 2, sides], axis=-1)


def _is_uniform(images: list[Array]) -> bool:
    """Tell whether crops of these images would stack: same dtype and channels."""
    return len({(image.dtype, image.shape[2:]) for image in images}) == 1


def _crop_chunk(images: Images, boxes: Array, size: Size, stack: bool) -> Images:
    crops = [crop_box(*pair, size) for pair in zip(images, boxes, strict=True)]
    return np.stack(crops) if stack else crops


def _check_boxes(boxes: ArrayLike, images: Images) -> Array:
    boxes = np.asarray(boxes, dtype=np.float64)
    if boxes.shape != (len(images), 4):
        raise ValueError(
            f"boxes must have shape ({len(images)}, 4), one (x, y, width, height) per "
            f"image; got {boxes.shape}."
        )
    _check_in_frames(boxes, np.arange(len(images)), images)
    return boxes


def check_boxes_per_image(boxes: Any, images: Images) -> list[Array]:
    """Return one valid array ``(n_boxes, 4)`` for each image."""
    layout = (
        "boxes must hold one array of shape (n_boxes, 4) for each of the "
        f"{len(images)} images, with [] for none"
    )
    if len(boxes) != len(images):
        raise ValueError(f"{layout}; got {len(boxes)}. For one image, pass [boxes].")
    arrays = [np.asarray([] if own is None else own, np.float64) for own in boxes]
    for index, own in enumerate(arrays):
        if own.size and own.shape[1:] != (4,):
            raise ValueError(
                f"{layout}; boxes[{index}] has shape {own.shape}. With one box for "
                "each image, pass np.asarray(boxes)[:, None]."
            )
    arrays = [own.reshape(-1, 4) for own in arrays]
    arrays = [own[~np.isnan(own).all(axis=1)] for own in arrays]
    owners = np.repeat(np.arange(len(images)), [len(own) for own in arrays])
    joined = np.concatenate(arrays)
    _check_in_frames(joined, owners, images)
    if (tiny := (joined[:, 2:] <= 1).all(axis=1)).any():
        raise ValueError(
            f"boxes[{owners[tiny.argmax()]}] has a box of at most one pixel. If boxes "
            "are in 0..1, multiply them by the image's (width, height, width, height)."
        )
    return arrays


def are_in_frames(boxes: Array, owners: Array, images: Images) -> Array:
    """Tell whether each box is finite and overlaps ``images[owner]``."""
    frames = np.array([image.shape[1::-1] for image in images])[owners]
    corners, sides = boxes[:, :2], boxes[:, 2:]
    valid: Any = np.isfinite(boxes).all(axis=1) & (sides > 0).all(axis=1)
    valid[valid] = ((corners < frames) & (corners > -sides))[valid].all(axis=1)
    return valid


def _check_in_frames(boxes: Array, owners: Array, images: Images) -> None:
    if not (valid := are_in_frames(boxes, owners, images)).all():
        index = valid.argmin()
        height, width = images[owners[index]].shape[:2]
        raise ValueError(
            f"boxes[{owners[index]}] gives {boxes[index].tolist()}, but a box is "
            "(x, y, width, height) in pixels, with positive sides, and must overlap "
            f"its image ({width} wide, {height} high)."
        )
