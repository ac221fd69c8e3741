"""Time tasks, and write a row of ratios."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

Task = Callable[[], Any]
HEADER = ["task", "skpose", "against", "its time", "ratio"]


def seconds(task: Task, repeats: int = 3) -> float:
    """Return the best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
    return min(times)


def show(duration: float) -> str:
    return f"{duration:.3g} s" if duration >= 0.9995 else f"{1000 * duration:.3g} ms"


def row(task: str, ours: float, rival: str, theirs: float) -> list[str]:
    ratio = theirs / ours
    return [
        task,
        show(ours),
        rival,
        show(theirs),
        f"{ratio:.{0 if ratio > 9.5 else 2}f}x",
    ]


def in_turns(*tasks: Task, rounds: int = 9, before: Task = lambda: None) -> list[float]:
    """Return each task's median time. They take turns, so a busy spell hits all."""
    times = np.empty((rounds, len(tasks)))
    for turn, index in np.ndindex(times.shape):
        before()
        times[turn, index] = seconds(tasks[index], 1)
    return np.median(times, axis=0).tolist()


def peak_megabytes(task: Task) -> float:
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def traced(task: Task, output_bytes: int = 0) -> list[str]:
    """Return the time and the peak allocation of one run, which tracing slows."""
    start = time.perf_counter()
    peak = peak_megabytes(task) - output_bytes / 1e6
    return [show(time.perf_counter() - start), f"{peak:.0f} MB"]
