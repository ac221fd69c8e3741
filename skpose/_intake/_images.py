"""Turn any accepted ``X`` into valid images, or say how to mend it."""

import math
import os
import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from skpose._intake._chunks import CHUNK_VALUES
from skpose._io._pillow import to_array
from skpose._utils._sklearn import chunk_slices
from skpose._utils._typing import Array, Images, Size

# OpenCV counts pixels in 32 bits.
MAX_PIXELS = 2**30
# scikit-learn's checks pass such short rows without image_shape. No picture is that
# small, so they can safely count as images one pixel high.
MAX_ROW_WITHOUT_SHAPE = 16
CHANNELS = (1, 3, 4)

_SINGLE_IMAGE_FIX = "To pass a single image, wrap it in a list: [image]."
FILE_CONTENT_FIX = (
    "Open bytes with PIL.Image.open(io.BytesIO(content)), or a file object with "
    "PIL.Image.open(file), and pass a list of the results to the estimator."
)


def check_size(size: Any, name: str = "size") -> Size:
    """Return ``size`` as ``(height, width)``, or say what is wrong with it."""
    if np.shape(size) != (2,) or not all(
        isinstance(side, Integral) and int(side) > 0 for side in size
    ):
        raise ValueError(
            f"{name} must be (height, width), two positive integers; got {size!r}."
        )
    height, width = int(size[0]), int(size[1])
    _check_pixel_limit((height, width), name)
    return height, width


def as_batch(images: Images) -> Images:
    """Return checked images in a form that another step cannot take for one image."""
    is_narrow = not isinstance(images, list) and images.shape[2] in CHANNELS
    return list(images) if is_narrow else images


def is_blank(image: Array) -> bool:
    """Tell whether a picture has one colour all over. A single row is no picture."""
    first = image[0, 0]
    # Its middle row alone clears nearly every picture.
    return len(image) > 1 and all(
        (part == first).all() for part in (image[len(image) // 2], image)
    )


def is_rows(X: Any) -> bool:
    """Tell whether ``X`` is a table of numbers, as opposed to a batch of images."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and not _is_image(X[0]) and not _is_file(X[0])
    if issparse(X):
        return True
    if _is_column_of_images(X):
        return False
    array = X if hasattr(X, "ndim") and hasattr(X, "columns") else np.asarray(X)
    if array.ndim == 1 and array.dtype.kind in "OUS":
        return is_rows(list(array[:1]))
    return array.ndim in (1, 2)


def check_images(
    X: Any,
    image_shape: Sequence[int] | None = None,
    *,
    check_rows: Callable[[Any], Array] = check_array,
) -> Images:
    """Return ``X`` as a stack or a list of images, without copying arrays.

    Each image is ``(h, w)`` or ``(h, w, 1|3|4)``, finite, and keeps its dtype.
    """
    if _is_file(X):
        raise ValueError(_file_message(X))
    if _is_pillow(X):
        raise ValueError(f"X is one image, not a batch. {_SINGLE_IMAGE_FIX}")
    _check_unmasked(X, "X")
    if _is_column_of_images(X):
        X = X.iloc[:, 0]
    if is_rows(X):
        return _check_stack(_unflatten(_check_rows(X, check_rows), image_shape), "X")
    if not isinstance(X, list | tuple):
        X = np.asarray(X)
        if X.ndim == 0:
            raise ValueError(
                f"X must be an array or list of images, not {type(X.item()).__name__}."
            )
    if len(X) == 0:
        raise ValueError("X holds no images; at least 1 is required.")
    if isinstance(X, list | tuple) or X.ndim == 1:
        return [_check_item(item, f"X[{index}]") for index, item in enumerate(X)]
    declared = image_shape is not None and tuple(image_shape) == X.shape[1:]
    if X.ndim == 3 and X.shape[2] in CHANNELS and not declared:
        raise ValueError(
            f"X has shape {X.shape}, which is one colour image, not a batch. "
            f"{_SINGLE_IMAGE_FIX} If these are {len(X)} grey images, pass "
            f"image_shape={X.shape[1:]}."
        )
    return _check_stack(X, "X")


def _is_file(item: Any) -> bool:
    return isinstance(item, str | bytes | bytearray | os.PathLike) or hasattr(
        item, "read"
    )


def _is_pillow(item: Any) -> bool:
    return hasattr(item, "getbands")


def _is_image(item: Any) -> bool:
    return item is None or _is_pillow(item) or _is_pair(item) or np.ndim(item) >= 2


def _is_pair(item: Any) -> bool:
    """Tell whether an item is an image with its label, as data loaders yield them."""
    is_short = isinstance(item, list | tuple) and len(item) in (2, 3)
    return (
        is_short
        and (_is_pillow(item[0]) or getattr(item[0], "ndim", 0) >= 2)
        and np.shape(item[0]) != np.shape(item[-1])
    )


def _is_column_of_images(X: Any) -> bool:
    is_column = hasattr(X, "iloc") and X.ndim == 2 and X.shape[1] == 1 and len(X) > 0
    return is_column and not is_rows([X.iloc[0, 0]])


def _file_message(item: Any) -> str:
    if not isinstance(item, str | os.PathLike):
        return f"X holds the content of a file, not pixels. {FILE_CONTENT_FIX}"
    return (
        f"X holds text ({str(item)[:80]!r}), not pixels. Read files with "
        "skpose.datasets.load_images(paths).images."
    )


def _check_unmasked(X: Any, name: str) -> None:
    if np.ma.is_masked(X):
        raise ValueError(
            f"{name} is a masked array, and its masked pixels would count as real "
            f"ones. Fill them first, for example with {name}.filled({name}.mean())."
        )


def _check_rows(X: Any, check_rows: Callable[[Any], Array]) -> Array:
    # scikit-learn would only compare its width with that of the rows seen in fit.
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.size > MAX_ROW_WITHOUT_SHAPE:
        raise ValueError(
            f"X is a 1-D array of {X.size} values. Reshape your data: pass one "
            "flattened image as X[None], with image_shape=(height, width)."
        )
    return check_rows(X)


def _unflatten(rows: Array, image_shape: Sequence[int] | None) -> Array:
    n_rows, width = rows.shape
    if image_shape is None:
        if width <= MAX_ROW_WITHOUT_SHAPE:
            warnings.warn(
                f"X has rows of {width} values, and each is taken for an image one "
                "pixel high. If they are angles or features, pass the images instead.",
                UserWarning,
                stacklevel=2,
            )
            return rows[:, None, :]
        raise ValueError(
            f"X has shape {rows.shape}, and no image shape is guessed. If each row is "
            "a flattened image, pass image_shape=(height, width) or (height, width, "
            f"channels). {_SINGLE_IMAGE_FIX}"
        )
    shape = tuple(image_shape)
    size = check_size(shape[:2] if len(shape) == 3 else shape, "image_shape")
    channels, remainder = divmod(width, math.prod(size))
    if remainder or channels not in CHANNELS or shape[2:] not in ((), (channels,)):
        raise ValueError(
            f"Rows of {width} values do not hold images of image_shape={shape} with "
            f"1, 3 or 4 channels. Correct image_shape. {_SINGLE_IMAGE_FIX}"
        )
    return rows.reshape((n_rows, *size) if channels == 1 else (n_rows, *size, channels))


def _check_item(item: Any, name: str) -> Array:
    if _is_file(item):
        raise ValueError(_file_message(item))
    if item is None:
        raise ValueError(f"{name} is None, not an image. Was its file unreadable?")
    if _is_pillow(item):
        _check_pixel_limit((item.height, item.width), name)
        item = to_array(item)
    elif _is_pair(item):
        raise ValueError(
            f"{name} is an image with something else, such as its label. Split them: "
            "images, labels = zip(*X)."
        )
    _check_unmasked(item, name)
    return _check_stack(np.asarray(item)[None], name)[0]


def _check_stack(stack: Array, name: str) -> Array:
    shape = stack.shape[1:]
    if len(shape) not in (2, 3) or (len(shape) == 3 and shape[2] not in CHANNELS):
        hint = ""
        if len(shape) == 3 and shape[0] in CHANNELS:
            hint = f" Move the channels last: np.moveaxis({name}, -3, -1)."
        raise ValueError(
            f"An image must be (height, width) or (height, width, 1|3|4), but {name} "
            f"gives {shape}.{hint}"
        )
    if 0 in shape:
        raise ValueError(f"{name} gives an empty image of shape {shape}.")
    _check_pixel_limit(shape, name)
    if stack.dtype == object:
        stack = stack.astype(np.float64)
    if stack.dtype.kind not in "biuf":
        raise ValueError(
            f"Pixels must be integers or floats, but {name} has dtype {stack.dtype}."
        )
    if stack.dtype.kind == "f":
        _check_finite(stack, name)
    return stack.view(np.uint8) if stack.dtype == bool else stack


def _check_finite(stack: Array, name: str) -> None:
    length = max(CHUNK_VALUES // stack[0].size, 1)
    for rows in chunk_slices(len(stack), length):
        finite = np.isfinite(stack[rows])
        if not finite.all():
            index = rows.start + finite.reshape(len(finite), -1).all(axis=1).argmin()
            where = f"X[{index}]" if name == "X" else name
            raise ValueError(
                f"{where} contains NaN or infinity. Drop that image, or fill the "
                "pixels, for example with np.nan_to_num."
            )


def _check_pixel_limit(shape: tuple[int, ...], name: str) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(
            f"{name} gives an image of {shape[0]} x {shape[1]} pixels, past the limit "
            f"of {MAX_PIXELS:,}. Crop or shrink it."
        )
