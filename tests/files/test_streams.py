"""Generators that run side by side."""

import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from skpose.files import _streams


def test_a_slow_reader_holds_the_work_back_and_closing_ends_it():
    made, n_threads = [], threading.active_count()

    def endless():
        while True:
            made.append(None)
            yield

    streams = _streams.in_order(iter(endless, None), 2, max_waiting=5)
    next(next(streams))
    time.sleep(0.1)
    streams.close()
    assert len(made) <= 2 * 4 * _streams._BUNCH
    assert threading.active_count() <= n_threads


@pytest.mark.parametrize("count", [0, 1, _streams._BUNCH, 5 * _streams._BUNCH + 2])
def test_every_item_comes_before_the_error_that_follows_it(count):
    def failing():
        yield from range(count)
        raise ValueError("damaged")

    taken, streams = [], _streams.in_order([failing()], 1, max_waiting=2)
    with pytest.raises(ValueError, match="damaged"):
        taken.extend(next(streams))
    streams.close()
    assert taken == list(range(count))


def test_python_exits_after_a_loop_that_was_left_early():
    code = """
import itertools
from skpose.files._streams import in_order
streams = in_order([(n for n in itertools.count())], 1, max_waiting=2)
next(next(streams))
"""
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120, cwd=root)
