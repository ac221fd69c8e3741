"""Keep native thread pools from oversubscribing, and leave them as they were."""

import threading
from collections.abc import Callable, Iterator
from contextlib import (
    AbstractContextManager,
    ContextDecorator,
    ExitStack,
    contextmanager,
)
from functools import cache
from typing import Any

from skpose._sklearn import threadpool_controller


class SharedLimit(ContextDecorator):
    """A process-wide limit: the first thread in sets it, the last one out lifts it."""

    def __init__(self, limit: Callable[[], AbstractContextManager[Any]]) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self._users = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._limit())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


@cache
def _blas_pools() -> list[Any]:
    return threadpool_controller().select(user_api="blas").lib_controllers


@contextmanager
def _limit_blas() -> Iterator[None]:
    # Not threadpoolctl's limit(), which only the thread that set it can lift.
    counts = [pool.num_threads for pool in _blas_pools()]
    for pool in _blas_pools():
        pool.set_num_threads(1)
    try:
        yield
    finally:
        for pool, count in zip(_blas_pools(), counts, strict=True):
            pool.set_num_threads(count)


one_blas_thread = SharedLimit(_limit_blas)
