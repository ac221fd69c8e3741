"""Run generators side by side, and yield their items in order."""

import atexit
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from multiprocessing.pool import AsyncResult, ThreadPool
from queue import Queue
from threading import Event
from typing import Any

_STARTED_PER_THREAD = 4
# A thread that is woken for every item finds its code and data gone from the cache.
_BUNCH = 6


def in_order[Item](
    generators: Iterable[Iterator[Item]], n_threads: int, max_waiting: int
) -> Generator[Iterator[Item]]:
    """Yield an iterator over each generator's items. Closing this stops the threads.

    Items are handed over a few at a time, and about ``max_waiting`` of each generator's
    may wait for the reader. joblib has no such limit, and gives nothing of a task, such
    as a video, before all of it is done.
    """
    pool, is_stopped = ThreadPool(n_threads), Event()
    started: deque[tuple[Queue[Any], AsyncResult[None]]] = deque()

    def fill(queue: Queue[Any], generator: Any) -> None:
        bunch: deque[Any] = deque()
        try:
            for item in () if is_stopped.is_set() else generator:
                bunch.append(item)
                if len(bunch) == _BUNCH:
                    queue.put(bunch)
                    bunch = deque()
                if is_stopped.is_set():
                    break
        finally:
            if not is_stopped.is_set():
                queue.put(bunch)
            queue.put(None)
            generator.close()

    def start(generators: Iterable[Iterator[Item]]) -> None:
        for generator in generators:
            queue: Queue[Any] = Queue(max(max_waiting // _BUNCH, 2))
            started.append((queue, pool.apply_async(fill, (queue, generator))))

    def stop() -> None:
        is_stopped.set()
        # Make room for the one more bunch and the end that each thread may put.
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
    while (bunch := queue.get()) is not None:
        while bunch:
            yield bunch.popleft()
    task.get()
