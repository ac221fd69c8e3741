import os

# Set before SciPy loads, or scikit-learn skips its array API check.
os.environ["SCIPY_ARRAY_API"] = "1"
# onnxruntime reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import matplotlib
import pytest
from hypothesis import settings

from benchmarks.studio import load_qmul
from skpose.datasets import fetch_pointing04
from skpose.datasets._layout import data_folder

DOCTESTS_WITH_CASCADES = (
    "EllipsoidYawEstimator",
    "CropRefiner",
    "predict_faces",
    "HOGFeatures",
    "make_pose_pipeline",
    "quickstart.rst",
    "ellipsoid.rst",
    "pitfalls.rst",
)

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cascade") and not hasattr(cv2, "CascadeClassifier"):
        pytest.skip("this OpenCV has no cascades")


def pytest_collection_modifyitems(items):
    for item in items:
        for name in {"qmul", "faults"}.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(name)
        is_doctest = isinstance(item, pytest.DoctestItem)
        if is_doctest and item.name.endswith(DOCTESTS_WITH_CASCADES):
            item.add_marker("cascade")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # Docstring examples that need a user's files are marked as skipped.
    is_doctest = isinstance(item, pytest.DoctestItem)
    if report.skipped and item.config.getoption("--no-skips") and not is_doctest:
        report.outcome = "failed"
    return report


def _real_data(name, load):
    """Skip without a data set, unless SKPOSE_DATA promises that it is there."""
    try:
        return load()
    except FileNotFoundError:
        if os.environ.get("SKPOSE_DATA"):
            raise
        pytest.skip(f"set SKPOSE_DATA to the folder that holds {name}")


def _pointing04(crop):
    data = _real_data(
        "pointing04",
        lambda: fetch_pointing04(download_if_missing=False, crop=crop, n_jobs=2),
    )
    data.images.flags.writeable = False
    return data


@pytest.fixture(scope="session")
def pointing():
    """The default crops of Pointing'04."""
    return _pointing04(crop=True)


@pytest.fixture(scope="session")
def pointing_frames():
    """The whole RGB frames of Pointing'04."""
    return _pointing04(crop=False)


@pytest.fixture(scope="session")
def qmul():
    """Tight grey crops from a second studio. They cannot be downloaded."""
    return _real_data("qmul12.npz", load_qmul)


@pytest.fixture(scope="session")
def faults():
    """The folder of hard excerpts of Intel's sample videos."""
    return _real_data("faults", lambda: data_folder("faults", None).resolve(True))
