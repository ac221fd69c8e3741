"""Prepare validated images: make them grey, resize them and standardise them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike

from skpose._utils._opencv import with_opencv
from skpose._utils._typing import Array, Images, Size

# A strip of this many values stays in the cache as floats.
_STRIP_VALUES = 2**19


def float_dtype(images: Images) -> np.dtype[Any]:
    """Return float32 if it holds the pixels exactly, and float64 otherwise."""
    dtypes = {image.dtype for image in images} if isinstance(images, list) else None
    exact = all(np.can_cast(dtype, np.float32) for dtype in dtypes or [images[0].dtype])
    return np.dtype(np.float32 if exact else np.float64)


def to_floats(image: Array, dtype: DTypeLike = np.float32) -> Array:
    """Return R, G and B as floats, or else the one channel without its axis."""
    if image.ndim == 3:
        image = image[..., 0] if image.shape[2] == 1 else image[..., :3]
    return np.asarray(image, dtype, order="C")


def to_grey(image: Array, dtype: DTypeLike = np.float32) -> Array:
    """Return the mean of R, G and B as floats. Alpha is ignored."""
    image = np.asarray(image, dtype)
    if image.ndim == 2 or image.shape[2] == 1:
        return image.reshape(image.shape[:2])
    # Unit weights keep the sum of integers exact, so BGR equals RGB to the last bit.
    weights = np.array([[1.0, 1.0, 1.0, 0.0][: image.shape[2]]])
    grey = cv2.transform(image, weights)
    grey /= 3
    return grey


def resize(image: Array, size: Size) -> Array:
    """Resize, averaging over areas to shrink and interpolating to enlarge."""
    height, width = image.shape[:2]
    if (height, width) == size:
        return image
    if (size[0] - height) * (size[1] - width) < 0:
        return resize(resize(image, (height, size[1])), size)
    shrinks = size[0] < height or size[1] < width
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return with_opencv(
        lambda source: cv2.resize(source, size[::-1], interpolation=method), image
    )


def resize_grey(image: Array, size: Size, dtype: DTypeLike = np.float32) -> Array:
    """Return the image grey, resized and unrounded, whatever its dtype."""
    return resize_as(partial(to_grey, dtype=dtype), image, size)


def resize_as(convert: Callable[[Array], Array], image: Array, size: Size) -> Array:
    """Convert an image to floats and resize it, without a large copy."""
    if image.size > 2 * _STRIP_VALUES and image.shape[1] > size[1]:
        # Resizing is separable: narrow a large photo strip by strip, in the cache.
        # Its rows shrink there too, if no area straddles two strips.
        shrink = 1 if len(image) % size[0] else len(image) // size[0]
        height = shrink * math.ceil(_STRIP_VALUES / image[:shrink].size)
        image = np.concatenate(
            [
                resize(convert(strip), (len(strip) // shrink, size[1]))
                for strip in np.split(image, range(height, len(image), height))
            ]
        )
    return resize(convert(image), size)


def grey_stack(
    images: Images, size: Size, dtype: DTypeLike, center_crop: float = 1.0
) -> Array:
    """Return a new float stack ``(n, *size)`` of the images' central parts."""
    if not isinstance(images, list) and images[0].size <= _STRIP_VALUES:
        centers = images[(slice(None), *_center(images.shape[1:], center_crop))]
        n_images, height, width = centers.shape[:3]
        if height >= size[0] and width >= size[1]:
            # Areas never straddle two images, so the stack shrinks as one tall image.
            tall = np.array(centers, dtype, order="C").reshape(-1, *centers.shape[2:])
            tall = resize(to_grey(tall, dtype), (n_images * size[0], size[1]))
            return tall.reshape(n_images, *size)
    stack = np.empty((len(images), *size), dtype)
    for index, image in enumerate(images):
        stack[index] = resize_grey(
            image[_center(image.shape, center_crop)], size, dtype
        )
    return stack


def _center(shape: tuple[int, ...], center_crop: float) -> tuple[slice, ...]:
    margins = (crop_margin(side, center_crop) for side in shape[:2])
    return tuple(slice(margin, -margin or None) for margin in margins)


def crop_margin(side: int, center_crop: float) -> int:
    """Return the pixels to drop from each end of a side to keep that share of it."""
    return min(round(side * (1 - center_crop) / 2), (side - 1) // 2)


def standardize(stack: Array) -> Array:
    """Give each image zero mean and unit variance, in place. Blank images become 0."""
    rows = stack.reshape(len(stack), -1)
    # One pass, summed in float64.
    means, deviations = np.reshape([cv2.meanStdDev(row) for row in rows], (-1, 2)).T
    # OpenCV resizes with float32 weights, which leave a ripple on a constant image.
    noise = 8 * np.finfo(np.float32).eps * np.abs(means) + np.finfo(stack.dtype).tiny
    deviations[deviations <= noise] = np.inf
    rows -= means.astype(stack.dtype)[:, None]
    rows *= (1 / deviations).astype(stack.dtype)[:, None]
    return stack
