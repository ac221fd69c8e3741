"""Crops from boxes that the caller already has."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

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
    boxes: Any,
    *,
    box_format: str = "xywh",
    size: Size = (128, 128),
    scale: float = 1.0,
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Images:
    """Cut boxes out of images, without distorting them.

    Each box grows about its centre to the proportions of ``size``. Where it leaves
    the frame, the frame's edge is repeated.

    Parameters
    ----------
    images : array-like or list of images
        Images in any form that :ref:`conventions` lists.
    boxes : array-like of shape (n_images, 4), or a sequence of (n_boxes, 4)
        ``(x, y, width, height)`` in pixels from the top-left corner. With one box for
        each image, a None or a row of NaN gives a blank crop. With a list of boxes for
        each image, every box gives a crop, in order.
    box_format : {"xywh", "xyxy"}, default="xywh"
        "xyxy" takes ``boxes`` as corners, ``(left, top, right, bottom)``.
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
    crops : ndarray of shape (n_crops, height, width[, channels])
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
    uniform = not isinstance(images, list) or _is_uniform(images)
    boxes = _entries(boxes)
    depths = {np.ndim(own) for own in boxes if not _is_missing(own)}
    one_each = depths == {1} or (not depths and any(map(np.size, boxes)))
    if one_each:
        if widths := {np.size(own) for own in boxes if not _is_missing(own)} - {4}:
            raise ValueError(
                f"A box is (x, y, width, height), but boxes has rows of {widths.pop()} "
                "values. Leave out any others, such as scores: boxes[:, :4]."
            )
        boxes = [None if _is_missing(own) else [own] for own in boxes]
    per_image = check_boxes_per_image(boxes, images, box_format)
    if one_each:
        per_image = [own if len(own) else np.full((1, 4), np.nan) for own in per_image]
    sources = [image for image, own in zip(images, per_image, strict=True) for _ in own]
    if not sources:
        return np.empty((0, *size, *images[0].shape[2:]), images[0].dtype)
    regions = fit_boxes(np.concatenate(per_image), size, scale)
    crop = partial(crop_each, size=size, stack=uniform)
    return map_images(crop, sources, regions, n_jobs=n_jobs, verbose=verbose)


def fit_boxes(boxes: Array, size: Size, scale: float) -> Array:
    """Grow boxes about their centres to the proportions of ``size``, then scale."""
    centers = boxes[..., :2] + boxes[..., 2:] / 2
    proportions = np.array(size[::-1])
    sides = scale * proportions * (boxes[..., 2:] / proportions).max(-1, keepdims=True)
    return np.concatenate([centers - sides / 2, sides], axis=-1)


def _is_uniform(images: list[Array]) -> bool:
    """Tell whether crops of these images would stack: same dtype and channels."""
    return len({(image.dtype, image.shape[2:]) for image in images}) == 1


def crop_each(images: Images, boxes: Array, size: Size, stack: bool) -> Images:
    """Cut a box out of each image. A box of NaN gives zeros."""
    crops = [
        np.zeros(size + image.shape[2:], image.dtype)
        if np.isnan(box[0])
        else crop_box(image, box, size)
        for image, box in zip(images, boxes, strict=True)
    ]
    return np.stack(crops) if stack else crops


def _entries(boxes: Any) -> list[Any]:
    is_table = hasattr(boxes, "columns")
    return list(boxes.to_numpy(np.float64, na_value=np.nan) if is_table else boxes)


def _is_missing(boxes: Any) -> bool:
    """Tell None, NaN and [] from one box or several."""
    return (
        boxes is None
        or np.size(boxes) == 0
        or (np.ndim(boxes) == 0 and np.isnan(boxes))
    )


def check_boxes_per_image(
    boxes: Any, images: Images, box_format: str = "xywh"
) -> list[Array]:
    """Return one valid array of rows ``(x, y, width, height)`` for each image."""
    if box_format not in ("xywh", "xyxy"):
        raise ValueError(f"box_format must be 'xywh' or 'xyxy'; got {box_format!r}.")
    layout = (
        "boxes must hold one array of shape (n_boxes, 4), of (x, y, width, height), "
        f"for each of the {len(images)} images, with [] for none"
    )
    boxes = _entries(boxes)
    if len(boxes) != len(images):
        raise ValueError(f"{layout}; got {len(boxes)}. For one image, pass [boxes].")
    arrays = [np.array([] if _is_missing(own) else own, np.float64) for own in boxes]
    for index, own in enumerate(arrays):
        if own.size and own.shape[1:] != (4,):
            raise ValueError(
                f"{layout}; boxes[{index}] has shape {own.shape}. With one box for "
                "each image, pass np.asarray(boxes)[:, None]."
            )
    arrays = [own.reshape(-1, 4) for own in arrays]
    arrays = [own[~np.isnan(own).all(axis=1)] for own in arrays]
    if box_format == "xyxy":
        for own in arrays:
            own[:, 2:] -= own[:, :2]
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
