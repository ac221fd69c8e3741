"""Find and read image files, for users and for every loader."""

import os
import stat
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch, gen_batches

from skpose._intake import FILE_CONTENT_FIX, check_size, map_chunks
from skpose._io._paths import (
    IMAGE_SUFFIXES,
    StrPath,
    expand_user,
    file_mode,
    find_files,
)
from skpose._io._pictures import decode
from skpose._utils._sklearn import validate_params
from skpose._utils._typing import Array, Size
from skpose._windows import crop_box, resize, to_grey

FILES_PER_CHUNK = 16
# A JPEG may be shrunk as it is decoded, down to this multiple of the size asked for.
_DECODED_DETAIL = 2


@validate_params(
    {
        "size": ["array-like", None],
        "grey": ["boolean"],
        "skip_unreadable": ["boolean"],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    },
    prefer_skip_nested_validation=True,
)
def load_images(
    folder_or_paths: StrPath | Iterable[StrPath],
    *,
    size: Size | None = None,
    grey: bool = False,
    skip_unreadable: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Read image files, upright and at their full bit depth.

    Parameters
    ----------
    folder_or_paths : path or iterable of paths
        A folder is searched recursively and read in natural order (``2.jpg`` before
        ``10.jpg``); hidden files and files of other types are skipped. Paths are
        read in the order given, so that they line up with a table of labels.
    size : (height, width), default=None
        Resize each image as it is read, which bounds memory. An image of other
        proportions is padded by repeating its edge, never stretched. None keeps the
        sizes.
    grey : bool, default=False
        Return the mean of R, G and B, in a third of the memory.
    skip_unreadable : bool, default=False
        Leave out files that cannot be read, and list them, instead of raising an error.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    data : :class:`~sklearn.utils.Bunch`
        ``images``: RGB ``(n, h, w, 3)`` or grey ``(n, h, w)``; an object array of
        ``n`` images if they differ in size or depth. ``filenames``: their paths.
        ``unreadable``: a dict from the path of each skipped file to the reason.

    Raises
    ------
    ValueError
        If a file cannot be decoded. No file is ever left out silently.

    Examples
    --------
    >>> from skpose.datasets import load_images
    >>> data = load_images("photos", size=(240, 320))  # doctest: +SKIP
    """
    paths = _list_images(folder_or_paths)
    size = None if size is None else check_size(size)
    images = _read_all(paths, None, size, grey, skip_unreadable, n_jobs, verbose)
    is_read = [isinstance(image, np.ndarray) for image in images]
    unreadable = {
        str(path): str(error)
        for path, error in zip(paths, images, strict=True)
        if isinstance(error, Exception)
    }
    if not any(is_read):
        raise ValueError(f"None of the {len(paths)} files could be read. {images[0]}")
    images = list(compress(images, is_read))
    filenames = np.array(paths, dtype=str)[is_read]
    return Bunch(images=_stack(images), filenames=filenames, unreadable=unreadable)


def read_images(
    paths: Sequence[Path],
    boxes: Array | None = None,
    *,
    size: Size | None = None,
    grey: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Array:
    """Read files, each cropped to its box, or resized, if that is asked for."""
    return _stack(_read_all(paths, boxes, size, grey, False, n_jobs, verbose))


def _read_all(
    paths: Sequence[Path],
    boxes: Array | None,
    size: Size | None,
    grey: bool,
    skip: bool,
    n_jobs: int | None,
    verbose: int,
) -> list[Any]:
    return map_chunks(
        partial(_read_chunk, size=size, grey=grey, skip=skip),
        paths,
        [None] * len(paths) if boxes is None else boxes,
        slices=gen_batches(len(paths), FILES_PER_CHUNK),
        n_jobs=n_jobs,
        verbose=verbose,
    )


def _list_images(source: StrPath | Iterable[StrPath]) -> list[Path]:
    if isinstance(source, str | os.PathLike):
        if expand_user(source).is_file():
            return [expand_user(source)]
        paths = [p for p in find_files(source) if p.suffix.lower() in IMAGE_SUFFIXES]
        if not paths:
            raise ValueError(f"There are no image files in or below '{source}'.")
        return paths
    if isinstance(source, bytes) or hasattr(source, "read"):
        raise TypeError(f"load_images takes paths. {FILE_CONTENT_FIX}")
    if hasattr(source, "columns"):
        raise TypeError('Pass one column of paths, such as table["file"].')
    paths = []
    for index, entry in enumerate(source):
        if isinstance(entry, bytes) or hasattr(entry, "read"):
            raise TypeError(f"Entry {index} is not a path. {FILE_CONTENT_FIX}")
        if not isinstance(entry, str | os.PathLike):
            raise TypeError(
                f"Entry {index} of the paths is {entry!r}, not a path. If they come "
                "from a table, drop its empty rows first."
            )
        paths.append(expand_user(entry))
        if not stat.S_ISREG(file_mode(paths[-1])):
            raise FileNotFoundError(f"There is no file '{entry}' (entry {index}).")
    if not paths:
        raise ValueError("The list of paths is empty.")
    return paths


def _read_chunk(
    paths: Sequence[Path], boxes: Any, size: Size | None, grey: bool, skip: bool
) -> list[Any]:
    """Return each file's picture or, if it is to be skipped, its error."""
    results: list[Any] = []
    for path, box in zip(paths, boxes, strict=True):
        try:
            results.append(_read(path, box, size, grey))
        except (OSError, ValueError) as error:
            if not skip:
                raise
            results.append(error)
    return results


def _read(path: Path, box: Any, size: Size | None, grey: bool) -> Array:
    is_resized = size is not None and box is None
    image, _ = decode(
        path, _DECODED_DETAIL * max(size) if size and is_resized else None
    )
    if size is not None:
        image = (
            _resize_and_pad(image, size) if is_resized else crop_box(image, box, size)
        )
    if not grey:
        return image
    mean = to_grey(image, np.result_type(image.dtype, np.float32))
    return (mean if image.dtype.kind == "f" else np.rint(mean)).astype(image.dtype)


def _resize_and_pad(image: Array, size: Size) -> Array:
    zoom = min(size[0] / image.shape[0], size[1] / image.shape[1])
    height, width = (max(round(side * zoom), 1) for side in image.shape[:2])
    top, left = (size[0] - height) // 2, (size[1] - width) // 2
    margins = (top, size[0] - height - top), (left, size[1] - width - left), (0, 0)
    return np.pad(resize(image, (height, width)), margins, "edge")


def _stack(images: list[Array]) -> Array:
    first = images[0]
    if all((i.shape, i.dtype) == (first.shape, first.dtype) for i in images):
        stack = np.empty((len(images), *first.shape), first.dtype)
    else:
        stack = np.empty(len(images), object)
    # Each image is released once copied, so the batch is never held twice.
    for index in reversed(range(len(images))):
        stack[index] = images.pop()
    return stack
