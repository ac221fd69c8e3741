"""Run generators side by side, and yield their items in order."""

import atexit
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from multiprocessing.pool import ThreadPool
from queue import Queue, ShutDown
from threading import Event
from typing import Any, NamedTuple

_STARTED_PER_THREAD = 4


class _Task(NamedTuple):
    queue: Queue[Any]
    errors: list[BaseException]
    share: float


def in_order[Item](
    jobs: Iterable[tuple[Generator[Item], float]],
    n_threads: int,
    max_waiting: int,
    stopped: Event | None = None,
) -> Generator[Iterator[Item]]:
    """Yield an iterator over each generator's items. Closing this stops the threads.

    A job is a generator and its share of the memory. Jobs run together while their
    shares add up to at most 1, and ``max_waiting`` of each one's items may wait for the
    reader. joblib has no such limits, and gives nothing of a job before all is done.
    ``stopped`` is set at the end, for generators that work long between two items.
    """
    # Unlike an executor's, these threads do not keep Python from reaching atexit.
    pool = ThreadPool(n_threads)
    started: deque[_Task] = deque()
    stopped = stopped or Event()

    def fill(task: _Task, generator: Generator[Item]) -> None:
        try:
            with closing(generator):
                for item in () if stopped.is_set() else generator:
                    task.queue.put(item)
        except BaseException as error:
            task.errors.append(error)
        task.queue.shutdown()

    def stop() -> None:
        stopped.set()
        for task in list(started):
            task.queue.shutdown(immediate=True)
        pool.close()
        pool.join()

    # A reader may leave its loop early, and never close this.
    atexit.register(stop)
    try:
        for generator, share in jobs:
            while started and (
                len(started) == _STARTED_PER_THREAD * n_threads
                or share + sum(task.share for task in started) > 1
            ):
                yield _drain(started[0])
                started.popleft()
            # Listed first, so that an interrupt leaves no thread that nothing stops.
            started.append(task := _Task(Queue(max_waiting), [], share))
            pool.apply_async(fill, (task, generator))
        while started:
            yield _drain(started[0])
            started.popleft()
    finally:
        atexit.unregister(stop)
        stop()


def read_ahead[Item](generator: Generator[Item], n_items: int) -> Generator[Item]:
    """Run a generator in a thread of its own, up to so many items ahead."""
    with closing(in_order([(generator, 0)], 1, n_items)) as streams:
        yield from next(streams)


def _drain(task: _Task) -> Iterator[Any]:
    with suppress(ShutDown):
        while True:
            yield task.queue.get()
    if task.errors:
        raise task.errors.pop()
