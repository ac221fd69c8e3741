"""Image intake: turn any accepted ``X`` into valid images, and map work over them."""

import math
import os
from collections.abc import Callable, Sequence
from functools import wraps
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, validate_data

from skpose._parallel import map_chunks
from skpose._typing import Array, Images, Size

# Also where OpenCV's decoders stop, so arrays and files have one limit.
MAX_PIXELS = 2**30
# No picture is this narrow, so such rows cannot be a flattened image or a lone one.
MAX_BARE_ROW = 16
CHANNELS = (1, 3, 4)
# Pillow modes whose array is not grey or RGB(A): palette indices, inks and the like.
_INDIRECT_MODES = ("P", "PA", "LA", "La", "CMYK", "YCbCr", "HSV", "LAB")
_CHUNK_VALUES = 2**20

_SINGLE_IMAGE_FIX = "To pass a single image, wrap it in a list: [image]."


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


def is_rows(X: Any) -> bool:
    """Tell whether ``X`` is a table of numbers, as opposed to a batch of images."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and not _is_image(X[0]) and not _is_path(X[0])
    if issparse(X):
        return True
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
    if _is_path(X):
        raise ValueError(_path_message(X))
    if _is_pillow(X):
        raise ValueError(f"X is one image, not a batch. {_SINGLE_IMAGE_FIX}")
    if is_rows(X):
        return _check_stack(_unflatten(_check_rows(X, check_rows), image_shape), "X")
    if not isinstance(X, list | tuple):
        X = np.asanyarray(X)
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


def map_images(
    function: Callable[..., Any],
    images: Images,
    *per_image: Any,
    max_chunk: int = 64,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Any:
    """Apply ``function(chunk, *per_image_chunks)`` to cache-sized chunks of images.

    The chunks do not depend on ``n_jobs``, so neither do the results.
    """
    if isinstance(images, list):
        largest = max(image.size for image in images)
    else:
        largest = images[0].size
    length = min(max(_CHUNK_VALUES // largest, 1), max_chunk)
    bounds = [*range(0, len(images), length), len(images)]
    return map_chunks(
        function, images, *per_image, bounds=bounds, n_jobs=n_jobs, verbose=verbose
    )


class ImageEstimator(BaseEstimator):
    """Base of the estimators whose ``X`` holds images."""

    _parameter_constraints: dict[str, list[Any]] = {
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    image_shape: Sequence[int] | None
    n_jobs: int | None
    verbose: int

    def _validate_images(self, X: Any, *, reset: bool) -> Images:
        """Return the images in ``X``. Only rows set or check ``n_features_in_``."""
        if reset:
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
        return check_images(
            X,
            self.image_shape,
            check_rows=lambda rows: validate_data(self, rows, reset=reset),
        )

    def _map_images(
        self,
        function: Callable[..., Any],
        images: Images,
        *per_image: Any,
        max_chunk: int = 64,
    ) -> Any:
        return map_images(
            function,
            images,
            *per_image,
            max_chunk=max_chunk,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def tables_only_for_rows(cls: Any) -> Any:
    """Decorate a step that returns images, so that ``set_output`` leaves them alone."""

    def choose(with_tables: Any) -> Any:
        @wraps(with_tables)
        def method(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
            chosen = with_tables if is_rows(X) else with_tables.__wrapped__
            return chosen(self, X, *args, **kwargs)

        return method

    cls.transform, cls.fit_transform = choose(cls.transform), choose(cls.fit_transform)
    return cls


def _is_path(item: Any) -> bool:
    return isinstance(item, str | bytes | os.PathLike)


def _is_pillow(item: Any) -> bool:
    return hasattr(item, "getbands")


def _is_image(item: Any) -> bool:
    return item is None or _is_pillow(item) or np.ndim(item) >= 2


def _path_message(path: Any) -> str:
    return (
        f"X holds text ({str(path)[:80]!r}), not pixels. Read files with "
        "skpose.datasets.load_images(paths).images."
    )


def _check_rows(X: Any, check_rows: Callable[[Any], Array]) -> Array:
    # scikit-learn would only compare its width with that of the rows seen in fit.
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.size > MAX_BARE_ROW:
        raise ValueError(
            f"X is a 1-D array of {X.size} values. Reshape your data: pass one "
            "flattened image as X[None], with image_shape=(height, width)."
        )
    return check_rows(X)


def _unflatten(rows: Array, image_shape: Sequence[int] | None) -> Array:
    n_rows, width = rows.shape
    if image_shape is None:
        if width <= MAX_BARE_ROW:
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
    if _is_path(item):
        raise ValueError(_path_message(item))
    if item is None:
        raise ValueError(f"{name} is None, not an image. Was its file unreadable?")
    if _is_pillow(item):
        _check_pixel_limit((item.height, item.width), name)
        if item.mode in _INDIRECT_MODES:
            item = item.convert("RGBA" if item.mode == "P" else "RGB")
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
    length = max(_CHUNK_VALUES // stack[0].size, 1)
    for start in range(0, len(stack), length):
        finite = np.isfinite(stack[start : start + length])
        if not finite.all():
            index = start + finite.reshape(len(finite), -1).all(axis=1).argmin()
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
