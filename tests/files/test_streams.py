"""Generators that run side by side."""

import itertools
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from skpose.files import predict_files
from skpose.files._streams import in_order
from skpose.video import PoseTracker
from tests.scenes import write_video


def test_a_slow_reader_holds_the_work_back_and_closing_ends_it():
    made, is_full, n_threads = [], threading.Event(), threading.active_count()

    def endless():
        for number in itertools.count():
            made.append(number)
            if number == 6:  # one was taken, and five wait
                is_full.set()
            yield

    streams = in_order(((endless(), 0) for _ in itertools.count()), 1, max_waiting=5)
    next(next(streams))
    is_full.wait()
    streams.close()
    assert made == list(range(7))
    assert threading.active_count() <= n_threads


@pytest.mark.parametrize("count", [0, 1, 20])
def test_every_item_comes_before_the_error_that_follows_it(count):
    def failing():
        yield from range(count)
        raise ValueError("damaged")

    taken, streams = [], in_order([(failing(), 0)], 1, max_waiting=2)
    with pytest.raises(ValueError, match="damaged"):
        taken.extend(next(streams))
    streams.close()
    assert taken == list(range(count))


@pytest.mark.parametrize(("size", "n_together"), [((3240, 5760), 1), ((2160, 3840), 2)])
def test_two_4k_videos_run_at_once_and_a_larger_one_alone(tmp_path, size, n_together):
    frames = np.zeros((3, *size, 3), np.uint8)
    path = write_video(tmp_path / "a.mp4", frames, options={"preset": "ultrafast"})
    begun, together = [], threading.Barrier(n_together, timeout=120)

    class Counting(PoseTracker):
        def reset(self):
            super().reset()
            if threading.current_thread() is not threading.main_thread():
                begun.append(together.wait())

    results = predict_files([path] * 6, tracker=Counting(), n_jobs=6)
    for index, _ in enumerate(results):
        assert len(begun) <= index // 3 + n_together
    assert len(begun) == 6


def test_python_exits_after_200_loops_that_were_left_early():
    """Each has threads within its threads, as videos have that are read ahead."""
    code = """
from skpose.files._streams import in_order, read_ahead
def clip(length):
    yield from read_ahead((number for number in range(length)), 2)
held = []
for length in range(1, 201):
    held.append(in_order([(clip(length % 12 + 1), 0) for _ in range(9)], 2, 3))
    next(next(held[-1]))
"""
    command, root = [sys.executable, "-c", code], Path(__file__).parents[2]
    done = subprocess.run(command, capture_output=True, timeout=600, cwd=root)
    assert (done.returncode, done.stderr) == (0, b"")
