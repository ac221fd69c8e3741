"""Run a function over chunks of a batch, with joblib and a progress bar.

The thread counts of BLAS and OpenCV belong to the whole process. Changing them even for
a moment can undo what another thread has set, so skpose never does.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from skpose._utils._sklearn import chunk_slices
from skpose._utils._typing import Images

# About as many pixel values as stay in a core's cache.
CHUNK_VALUES = 2**20


def map_chunks(
    function: Callable[..., Any],
    *batches: Any,
    slices: Iterable[slice],
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Any:
    """Call ``function`` on the same slice of each batch and join the results.

    The ``slices`` cover the batches in order. ``function`` returns one entry
    per item, as an array or as a list, and the result is of the same kind. Arrays are
    copied into place as they arrive, so working memory does not grow with the batch.
    """
    slices, n_items = list(slices), len(batches[0])
    if len(slices) == 1 and not verbose:
        return function(*batches)
    chunks = ([batch[part] for batch in batches] for part in slices)
    if len(slices) == 1 or effective_n_jobs(n_jobs) == 1:
        results = (function(*chunk) for chunk in chunks)
    else:
        backend, _ = get_active_backend(prefer="threads")
        return_as = "generator" if backend.supports_return_generator else "list"
        results = Parallel(n_jobs, prefer="threads", return_as=return_as)(
            delayed(function)(*chunk) for chunk in chunks
        )
    joined: Any = None
    with ExitStack() as stack:
        if verbose:
            progress = stack.enter_context(tqdm(total=n_items, unit="image"))
        for part, result in zip(slices, results, strict=True):
            if joined is None:
                joined = _allocate(n_items, like=result)
            joined[part] = result
            if verbose:
                progress.update(len(result))
    return joined


def _allocate(length: int, like: Any) -> Any:
    if isinstance(like, list):
        return [None] * length
    return np.empty((length, *like.shape[1:]), like.dtype)


def map_images(
    function: Callable[..., Any],
    images: Images,
    *per_image: Any,
    max_chunk: int = 64,
    n_jobs: int | None = None,
    verbose: int = 0,
    clip: Callable[[Images], Images] | None = None,
) -> Any:
    """Apply ``function(chunk, *per_image_chunks)`` to cache-sized chunks of images.

    The chunks do not depend on ``n_jobs``, so neither do the results. Each chunk goes
    through ``clip`` first.
    """
    if clip:
        function = partial(_on_clipped, clip, function)
    if isinstance(images, list):
        largest = max(image.size for image in images)
    else:
        largest = images[0].size
    length = min(max(CHUNK_VALUES // largest, 1), max_chunk)
    slices = chunk_slices(len(images), length)
    return map_chunks(
        function, images, *per_image, slices=slices, n_jobs=n_jobs, verbose=verbose
    )


def _on_clipped(
    clip: Any, function: Callable[..., Any], images: Images, *others: Any
) -> Any:
    return function(clip(images), *others)
