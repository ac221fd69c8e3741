"""Keep each stage's result on disk, so that a run can be resumed."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import joblib
import numpy as np
import torch
from threadpoolctl import threadpool_limits

_MAX_LOADED_BYTES = 10**8


def run_stage(
    work: Path, seed: int, name: str, make: Callable[[np.random.Generator], Any]
) -> Any:
    """Return a stage's result, and make it first if it is not in ``work``."""
    path = work / f"{name}.joblib"
    if not path.exists():
        logging.info("making %s", name)
        result = make(np.random.default_rng([seed, *name.encode()]))
        joblib.dump(result, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
        del result
    # Tiles take gigabytes, which the system can share and page out.
    is_large = path.stat().st_size > _MAX_LOADED_BYTES
    return joblib.load(path, mmap_mode="r" if is_large else None)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep every library to one thread."""
    os.environ["LP_NUM_THREADS"] = "0"  # Mesa's software renderer
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    # Weights that decay towards 0 would otherwise slow the processor down.
    torch.set_flush_denormal(True)
    with threadpool_limits(1):
        yield
