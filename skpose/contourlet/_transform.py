"""The contourlet transform and its inverse."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skpose._utils._sklearn import StrOptions, chunk_slices, validate_params
from skpose._utils._typing import Array, Size
from skpose.contourlet._directional import (
    DIRECTIONALS,
    merge_directions,
    split_directions,
)
from skpose.contourlet._pyramid import (
    PYRAMIDS,
    invert_wavelet_step,
    lowpass,
    predict,
    wavelet_step,
)
from skpose.contourlet._sizes import band_shapes, check_levels, check_splittable

FILTER_CONSTRAINTS = {
    "pyramid": [StrOptions(set(PYRAMIDS))],
    "directional": [StrOptions(set(DIRECTIONALS))],
}
# Images are transformed a few at a time, so that their bands stay in the cache.
_CHUNK_PIXELS = 2**17
# A stack of images 3 or 4 pixels wide and higher than this is really one colour image.
_MAX_NARROW_HEIGHT = 16


@validate_params(FILTER_CONSTRAINTS, prefer_skip_nested_validation=True)
def decompose(
    images: ArrayLike,
    levels: Sequence[int] = (0, 1),
    pyramid: str = "9-7",
    directional: str = "pkva",
) -> list[Any]:
    """Compute the contourlet transform (Do and Vetterli, 2005).

    The coefficients are those of ``pdfbdec`` in the Contourlet Toolbox. Borders are
    periodic, and nothing is padded or cropped. See :ref:`contourlets`.

    Parameters
    ----------
    images : array-like of shape (h, w) or (n, h, w)
        One grey image or a stack.
    levels : sequence of int, default=(0, 1)
        One entry per scale, coarse to fine. An entry n gives ``2**n`` directional
        bands; 0 gives the three bands of a separable wavelet step.
    pyramid : {"9-7", "5-3"}, default="9-7"
        Filters of the Laplacian pyramid and the wavelet step.
    directional : {"pkva", "cd", "haar"}, default="pkva"
        Filters of the directional filter bank.

    Returns
    -------
    coefficients : list
        ``[lowpass, [coarsest bands], ..., [finest bands]]``, each array with a first
        axis of length n for a stack. float32 stays float32; all else is float64.

    Raises
    ------
    ValueError
        If the size cannot be split. The message names the nearest that can.

    References
    ----------
    M. N. Do and M. Vetterli, "The contourlet transform: an efficient directional
    multiresolution image representation", IEEE Transactions on Image Processing 14(12),
    2005.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.contourlet import decompose
    >>> lowpass, coarse, fine = decompose(np.eye(64), levels=(0, 3))
    >>> lowpass.shape, len(coarse), len(fine), fine[0].shape
    ((16, 16), 3, 8, (16, 32))
    """
    levels = check_levels(levels)
    x = _check_array(images, "images")
    if x.ndim == 3 and x.shape[2] in (3, 4) and x.shape[1] > _MAX_NARROW_HEIGHT:
        raise ValueError(
            f"images has shape {x.shape}, which is one colour image, not a stack. Make "
            "it grey first: images[..., :3].mean(axis=2)."
        )
    stack = x.reshape(-1, *x.shape[-2:])
    size = stack.shape[1], stack.shape[2]
    check_splittable(size, levels, directional)
    dtype = _working_dtype(x)
    scales = [
        [np.empty((len(stack), *shape), dtype) for shape in shapes]
        for shapes in band_shapes(size, levels)
    ]
    for rows in _chunks(stack):
        chunk = np.ascontiguousarray(stack[rows], dtype)
        results = analyze(chunk, levels, pyramid, directional, range(len(scales)))
        for scale, bands in results.items():
            for target, band in zip(scales[scale], bands, strict=True):
                target[rows] = band
    if x.ndim == 2:
        return [scales[0][0][0], *([band[0] for band in bands] for bands in scales[1:])]
    return [scales[0][0], *scales[1:]]


def analyze(
    x: Array,
    levels: Sequence[int],
    pyramid: str,
    directional: str,
    scales: Collection[int],
) -> dict[int, list[Array]]:
    """Compute only these scales of a float stack: 0 is the lowpass, 1 the coarsest."""
    bands = {}
    n_skipped = 0  # lowpass steps owed to x, merged into the next one that is needed
    for scale in range(len(levels), 0, -1):
        depth = levels[scale - 1]
        if scale not in scales:
            n_skipped += 1
            continue
        if depth == 0:
            x, *bands[scale] = wavelet_step(x, pyramid, n_skipped)
        else:
            fine = lowpass(x, pyramid, n_skipped)
            x = lowpass(fine, pyramid, 1)
            bands[scale] = split_directions(
                fine - predict(x, pyramid), depth, directional
            )
        n_skipped = 0
    if 0 in scales:
        bands[0] = [lowpass(x, pyramid, n_skipped)]
    return bands


@validate_params(FILTER_CONSTRAINTS, prefer_skip_nested_validation=True)
def reconstruct(
    coefficients: Sequence[Any],
    pyramid: str = "9-7",
    directional: str = "pkva",
    *,
    size: Size | None = None,
) -> Array:
    """Invert :func:`decompose`.

    Parameters
    ----------
    coefficients : list
        ``[lowpass, [coarsest bands], ..., [finest bands]]``, edited or not.
    pyramid : {"9-7", "5-3"}, default="9-7"
        As given to :func:`decompose`.
    directional : {"pkva", "cd", "haar"}, default="pkva"
        As given to :func:`decompose`.
    size : (height, width), default=None
        Size of the original. It is needed only if a side was odd, which the shapes
        of the bands do not tell.

    Returns
    -------
    images : ndarray of shape (h, w) or (n, h, w)
        The image or the stack.

    References
    ----------
    M. N. Do and M. Vetterli, "The contourlet transform: an efficient directional
    multiresolution image representation", IEEE Transactions on Image Processing 14(12),
    2005.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.contourlet import decompose, reconstruct
    >>> image = np.random.default_rng(0).random((120, 90))
    >>> np.allclose(reconstruct(decompose(image)), image)
    True
    """
    coarsest = _check_array(next(iter(coefficients), []), "The lowpass")
    dtype = _working_dtype(coarsest)
    scales = [
        [_check_array(band, "A band") for band in bands]
        for bands in ([coarsest], *coefficients[1:])
    ]
    levels, size = _infer_layout(scales, size)
    check_splittable(size, levels, directional)
    scales = [
        [band.reshape(-1, *band.shape[-2:]) for band in bands] for bands in scales
    ]
    stack = np.empty((len(scales[0][0]), *size), dtype)
    for rows in _chunks(stack):
        chunk = [[np.asarray(band[rows], dtype) for band in bands] for bands in scales]
        stack[rows] = _synthesize(chunk, levels, size, pyramid, directional)
    return stack if coarsest.ndim == 3 else stack[0]


def _synthesize(
    scales: list[list[Array]],
    levels: list[int],
    size: Size,
    pyramid: str,
    directional: str,
) -> Array:
    x = scales[0][0]
    for scale, bands in enumerate(scales[1:], start=1):
        ((target,), *_) = band_shapes(size, levels[scale:])
        if len(bands) == 3:
            x = invert_wavelet_step([x, *bands], pyramid, target)
        else:
            bandpass = merge_directions(bands, target, directional)
            # The dual frame: unlike adding the prediction, it damps errors in bands.
            x = bandpass + predict(x - lowpass(bandpass, pyramid, 1), pyramid)
    return x


def _chunks(stack: Array) -> list[slice]:
    return chunk_slices(len(stack), max(_CHUNK_PIXELS // stack[0].size, 1))


def _infer_layout(
    scales: list[list[Array]], size: Size | None
) -> tuple[list[int], Size]:
    """Return the levels and the image size that give bands of these shapes."""
    levels = [
        0 if len(bands) == 3 else max(len(bands).bit_length() - 1, 1)
        for bands in scales[1:]
    ]
    shapes = [[band.shape for band in bands] for bands in scales]
    if size is None and all(shapes):
        depth = levels[-1] if levels else None
        rows, columns = shapes[-1][-1][-2], shapes[-1][0][-1]
        size = (
            rows if depth is None else 2 * rows,
            columns if depth in (None, 1) else 2 * columns,
        )
    leading = shapes[0][0][:-2]
    if size is None or shapes != [
        [(*leading, *shape) for shape in level] for level in band_shapes(size, levels)
    ]:
        raise ValueError(
            f"Bands of shapes {shapes} are not a decomposition of size {size}. Keep "
            "the layout that decompose returns, and set unwanted bands to zero."
        )
    return levels, (size[0], size[1])


def _working_dtype(x: Array) -> DTypeLike:
    return np.float32 if x.dtype == np.float32 else np.float64


def _check_array(values: ArrayLike, name: str) -> Array:
    x = np.asarray(values)
    if x.ndim not in (2, 3) or x.size == 0 or x.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be real numbers of shape (h, w) or (n, h, w), and not empty; "
            f"got {x.dtype} of shape {x.shape}."
        )
    if x.dtype.kind == "f" and not np.isfinite([x.min(), x.max()]).all():
        raise ValueError(f"{name} must not contain NaN or infinity. Fill those values.")
    return x
