"""Run a function over chunks of a batch, with joblib and a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from tqdm import tqdm

from skpose._threads import SharedLimit, one_blas_thread


@contextmanager
def _limit_opencv() -> Iterator[None]:
    n_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(n_threads)


one_opencv_thread = SharedLimit(_limit_opencv)


def _run_single_threaded(function: Callable[..., Any], *chunks: Any) -> Any:
    with one_blas_thread, one_opencv_thread:
        return function(*chunks)


def map_chunks(
    function: Callable[..., Any],
    *batches: Any,
    bounds: Sequence[int],
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Any:
    """Call ``function`` on the same slice of each batch and join the results.

    The slices run between consecutive ``bounds``. ``function`` returns one entry
    per item, as an array or as a list, and the result is of the same kind. Arrays are
    copied into place as they arrive, so working memory does not grow with the batch.
    BLAS and OpenCV stay on one thread, which leaves ``n_jobs`` the only parallelism.
    """
    slices = [slice(start, stop) for start, stop in pairwise(bounds)]
    chunks = ([batch[part] for batch in batches] for part in slices)
    with one_blas_thread, one_opencv_thread:
        if len(slices) == 1 or effective_n_jobs(n_jobs) == 1:
            results = (function(*chunk) for chunk in chunks)
        else:
            backend, _ = get_active_backend(prefer="threads")
            return_as = "generator" if backend.supports_return_generator else "list"
            results = Parallel(n_jobs, prefer="threads", return_as=return_as)(
                delayed(_run_single_threaded)(function, *chunk) for chunk in chunks
            )
        joined: Any = None
        with ExitStack() as stack:
            if verbose:
                progress = stack.enter_context(tqdm(total=bounds[-1], unit="image"))
            for part, result in zip(slices, results, strict=True):
                if joined is None:
                    joined = _allocate(bounds[-1], like=result)
                joined[part] = result
                if verbose:
                    progress.update(len(result))
    return joined


def _allocate(length: int, like: Any) -> Any:
    if isinstance(like, list):
        return [None] * length
    return np.empty((length, *like.shape[1:]), like.dtype)
