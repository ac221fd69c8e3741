"""The two studio sets on which the papers' methods are measured."""

import os
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skpose.datasets import fetch_pointing04


def load_qmul() -> Bunch:
    """Read 12 people of the QMUL Multiview Face Dataset, which cannot be shipped."""
    path = Path(os.environ.get("SKPOSE_DATA") or "~/skpose_data", "qmul12.npz")
    if not path.expanduser().is_file():
        raise FileNotFoundError(
            f"There is no {path}, with the arrays images, angles and subjects."
        )
    with np.load(path.expanduser()) as arrays:
        return Bunch(**arrays)


def qmul_if_present() -> dict[str, Bunch]:
    try:
        return {"QMUL": load_qmul()}
    except FileNotFoundError as error:
        print(f"QMUL is left out. {error}\n")
        return {}


def studio_sets() -> dict[str, Bunch]:
    return {"Pointing'04": fetch_pointing04(n_jobs=-1), **qmul_if_present()}
