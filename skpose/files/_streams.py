"""Run generators side by side, and yield their items in order."""

import atexit
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from multiprocessing.pool import AsyncResult, ThreadPool
from queue import Queue
from threading import Event
from typing import Any, TypeVar

Item = TypeVar("Item")

_STARTED_PER_THREAD = 4
_END = object()


def in_order(
    generators: Iterable[Iterator[Item]], n_threads: int, max_waiting: int
) -> Generator[Iterator[Item], None, None]:
    """Yield an iterator over each generator's items. Closing this stops the threads.

    A generator runs at most ``max_waiting`` items ahead of the reader, which must be 2
    or more. joblib has no such limit, and gives nothing of a task, such as a video,
    before all of it is done.
    """
    pool, is_stopped = ThreadPool(n_threads), Event()
    started: deque[tuple[Queue[Any], AsyncResult[None]]] = deque()

    def fill(queue: Queue[Any], generator: Any) -> None:
        try:
            while (
                not is_stopped.is_set() and (item := next(generator, _END)) is not _END
            ):
                queue.put(item)
        finally:
            queue.put(_END)
            generator.close()

    def start(generators: Iterable[Iterator[Item]]) -> None:
        for generator in generators:
            queue: Queue[Any] = Queue(max_waiting)
            started.append((queue, pool.apply_async(fill, (queue, generator))))

    def stop() -> None:
        is_stopped.set()
        # Make room for the one more item and the end that each thread may put.
        for queue, _ in started:
            for _ in range(queue.qsize()):
                queue.get()
        pool.close()
        pool.join()

    # A reader may leave its loop early, and never close this.
    atexit.register(stop)
    try:
        waiting = iter(generators)
        start(islice(waiting, _STARTED_PER_THREAD * n_threads))
        while started:
            yield _drain(*started[0])
            started.popleft()
            start(islice(waiting, 1))
    finally:
        atexit.unregister(stop)
        stop()


def _drain(queue: Queue[Any], task: AsyncResult[None]) -> Iterator[Any]:
    while (item := queue.get()) is not _END:
        yield item
    task.get()


def read_ahead(items: Iterator[Item], n_together: int) -> Generator[Item, None, None]:
    """Yield items that another thread makes, and hands over so many at a time."""
    with closing(in_order([_bunches(items, n_together)], 1, 2)) as streams:
        for bunch in next(streams):
            yield from bunch


def _bunches(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    bunch: list[Item] = []
    try:
        for item in items:
            bunch.append(item)
            if len(bunch) == size:
                yield bunch
                bunch = []
    except Exception:
        yield bunch
        raise
    yield bunch
