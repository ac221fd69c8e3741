"""Run generators side by side, and yield their items in order."""

import atexit
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.pool import AsyncResult, ThreadPool
from queue import Full, Queue
from threading import Event
from typing import Any, TypeVar

Item = TypeVar("Item")

_STARTED_PER_THREAD = 4
_POLL_SECONDS = 0.1
_END = object()


def in_order(
    generators: Iterable[Iterator[Item]], n_threads: int, max_waiting: int
) -> Generator[Iterator[Item], None, None]:
    """Yield an iterator over each generator's items. Closing this stops the threads.

    A generator runs at most ``max_waiting`` items ahead of the reader. joblib has no
    such limit, and gives nothing of a task, such as a video, before all of it is done.
    """
    pool, is_stopped = ThreadPool(n_threads), Event()

    def put(queue: Queue[Any], item: Any) -> bool:
        while not is_stopped.is_set():
            with suppress(Full):
                queue.put(item, timeout=_POLL_SECONDS)
                return True
        return False

    def fill(queue: Queue[Any], generator: Any) -> None:
        try:
            if not is_stopped.is_set():
                all(put(queue, item) for item in generator)
        finally:
            put(queue, _END)
            generator.close()

    def start(generator: Iterator[Item]) -> Iterator[Item]:
        queue: Queue[Any] = Queue(max_waiting)
        return _drain(queue, pool.apply_async(fill, (queue, generator)))

    def stop() -> None:
        is_stopped.set()
        pool.close()
        pool.join()

    # A reader may leave its loop early, and never close this.
    atexit.register(stop)
    try:
        streams = map(start, generators)
        started = deque(islice(streams, _STARTED_PER_THREAD * n_threads))
        while started:
            yield started.popleft()
            started.extend(islice(streams, 1))
    finally:
        atexit.unregister(stop)
        stop()


def _drain(queue: Queue[Any], task: AsyncResult[None]) -> Iterator[Any]:
    while (item := queue.get()) is not _END:
        yield item
    task.get()
