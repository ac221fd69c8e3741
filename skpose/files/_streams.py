"""Run generators side by side, and yield their items in order."""

import atexit
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from queue import Queue, ShutDown
from threading import Event, Thread
from typing import Any, NamedTuple

_STARTED_PER_THREAD = 4


class _Task(NamedTuple):
    generator: Generator[Any]
    share: float
    queue: Queue[Any]
    errors: list[BaseException]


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
    stopped = stopped or Event()
    started: deque[_Task] = deque()
    untaken: Queue[_Task] = Queue()
    threads: list[Thread] = []

    def stop() -> None:
        stopped.set()
        untaken.shutdown(immediate=True)
        for task in list(started):
            task.queue.shutdown(immediate=True)
        for thread in list(threads):
            thread.join()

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
            started.append(_Task(generator, share, Queue(max_waiting), []))
            untaken.put(started[-1])
            if len(threads) < n_threads:
                # Python would wait for an executor's threads before it reaches atexit.
                thread = Thread(target=_work, args=[untaken], daemon=True)
                thread.start()
                threads.append(thread)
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


def _work(untaken: Queue[_Task]) -> None:
    with suppress(ShutDown):
        while task := untaken.get():
            try:
                with closing(task.generator):
                    for item in task.generator:
                        task.queue.put(item)
            except BaseException as error:
                task.errors.append(error)
            task.queue.shutdown()


def _drain(task: _Task) -> Iterator[Any]:
    with suppress(ShutDown):
        while True:
            yield task.queue.get()
    if task.errors:
        raise task.errors.pop()
