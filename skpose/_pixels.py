"""Pixel operations on validated images: grey, resize, crop, standardise."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike

from skpose._typing import Array, Images, Size

_OPENCV_DTYPES = tuple(map(np.dtype, ("u1", "u2", "i2", "f4", "f8")))
_STRIP_VALUES = 2**19
_MAX_WARP_SIDE = 2**15 - 1
_MIN_PICTURE_SIDE = 32
# Between the red and blue of a photo, the edges correlate this well: less will do if
# nearly every block agrees. The standardised values differ by this much. These knew
# three in four FairFace photos, and took no three frames of a video for one.
_AGREEMENT, _BLOCK_AGREEMENT, _MIN_TINT = (0.88, 0.78), 0.5, 0.03


def require_opencv(name: str) -> Any:
    """Return a class that plain OpenCV 5 lacks, or say what to install."""
    if not hasattr(cv2, name):
        raise ImportError(
            f"OpenCV {cv2.__version__} has no {name}. Uninstall it, then install "
            "'opencv-python-headless<5' or 'opencv-contrib-python-headless'."
        )
    return getattr(cv2, name)


def float_dtype(images: Images) -> np.dtype[Any]:
    """Return float32 if it holds the pixels exactly, and float64 otherwise."""
    dtypes = {image.dtype for image in images} if isinstance(images, list) else None
    exact = all(np.can_cast(dtype, np.float32) for dtype in dtypes or [images[0].dtype])
    return np.dtype(np.float32 if exact else np.float64)


def is_blank(image: Array) -> bool:
    """Tell whether a picture has one colour all over. A single row is no picture."""
    first = image[0, 0]
    # Its middle row alone clears nearly every picture.
    return len(image) > 1 and all(
        (part == first).all() for part in (image[len(image) // 2], image)
    )


def is_channels_first(stack: Array) -> bool:
    """Tell whether three or four grey images are really the colours of one.

    Colours share their edges, yet differ all over the picture. Frames of one scene
    differ only by noise, by exposure and where something has moved.
    """
    if len(stack) not in (3, 4) or min(stack.shape[1:]) < _MIN_PICTURE_SIDE:
        return False
    if 0 < stack.strides[0] < stack.strides[2] < stack.strides[1]:
        return True  # in memory, the values of one pixel still lie together
    if stack.dtype.kind not in "iuf" or not np.isfinite(stack[:3]).all():
        return False
    red, _, blue = standardize(grey_stack(list(stack[:3]), (64, 64), np.float64))
    first, second = (cv2.Laplacian(plane, -1) for plane in (red, blue))
    products = np.array([first * second, first**2, second**2])
    shared, *own = products.reshape(3, 8, 8, 8, 8).sum(axis=(2, 4)).reshape(3, -1)
    has_detail = sum(own) >= np.median(sum(own))
    agreement = (shared / np.sqrt(own[0] * own[1] + 1e-12))[has_detail]
    overall = shared.sum() / np.sqrt(own[0].sum() * own[1].sum() + 1e-12)
    is_even = np.quantile(agreement, 0.1) > _BLOCK_AGREEMENT
    tint = np.median(np.abs(cv2.blur(red - blue, (3, 3))))
    return bool(overall > _AGREEMENT[int(is_even)] and tint > _MIN_TINT)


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
    if image.size > 2 * _STRIP_VALUES and image.shape[1] > size[1]:
        # Resizing is separable: narrow a large photo strip by strip, in the cache.
        n_strips = min(image.size // _STRIP_VALUES, len(image))
        image = np.concatenate(
            [
                resize(to_grey(strip, dtype), (len(strip), size[1]))
                for strip in np.array_split(image, n_strips)
            ]
        )
    return resize(to_grey(image, dtype), size)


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


def crop_box(image: Array, box: Any, size: Size) -> Array:
    """Resample a box ``(x, y, width, height)``, keeping the dtype and channels.

    The box may be fractional and may leave the frame, whose edge is then repeated.
    """
    x, y, width, height = map(float, box)
    rows, y_step, y_start, n_rows = _crop_axis(y, height, image.shape[0], size[0])
    columns, x_step, x_start, n_columns = _crop_axis(x, width, image.shape[1], size[1])
    if max(*size, n_rows, n_columns) >= _MAX_WARP_SIDE:
        raise ValueError(
            f"A crop of size {size} is too long for OpenCV. Use a smaller size."
        )
    region = resize(image[rows, columns], (n_rows, n_columns))
    to_region = np.array([[x_step, 0, x_start], [0, y_step, y_start]])
    return with_opencv(
        lambda source: cv2.warpAffine(
            source,
            to_region,
            size[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        ),
        region,
    )


def _crop_axis(
    start: float, length: float, side: int, n_out: int
) -> tuple[slice, float, float, int]:
    """Plan one axis of a crop: average whole pixels first, so that nothing aliases.

    Returns the pixels to read, the step and first position of the output's samples
    among their averages, and the number of averages.
    """
    step = length / n_out
    factor = min(max(int(step + 0.25), 1), side)
    first = min(max(math.floor(start) - factor, 0), side - factor)
    last = min(math.ceil(start + length) + 2 * factor, side)
    n_averages = max((last - first) // factor, 1)
    position = (start + step / 2 - first) / factor - 0.5
    return (
        slice(first, first + n_averages * factor),
        step / factor,
        position,
        n_averages,
    )


def opencv_view(image: Array) -> Array:
    """Return the image itself, or as float64 if OpenCV does not know its dtype."""
    return image if image.dtype in _OPENCV_DTYPES else image.astype(np.float64)


def with_opencv(operation: Callable[[Array], Array], image: Array) -> Array:
    """Run a geometric operation on any dtype, keeping the dtype and channel axis."""
    result = operation(opencv_view(image))
    if result.dtype.kind == "f" and image.dtype.kind != "f":
        result = np.rint(result)
    shape = result.shape[:2] + image.shape[2:]
    return result.astype(image.dtype, copy=False).reshape(shape)
