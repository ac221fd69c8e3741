"""Steps that learn nothing work with and without ``fit``."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import skpose
from skpose import HeadCropper, PixelFeatures
from tests.intake.test_images import CASCADE, RGB


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (skpose.ContourletFeatures(), {"levels": (2, 3), "center_crop": 0.5}),
        (skpose.NetworkFeatures(), {"output": "pose"}),
        (
            HeadCropper(detector=skpose.FaceDetector()),
            {"scale": 3, "detector__min_size": 1},
        ),
    ],
)
def test_nothing_changes_before_the_next_fit(estimator, params):
    step = clone(estimator).fit(RGB)
    before = step.transform(RGB)
    assert_array_equal(step.set_params(**params).transform(RGB), before)
    assert not np.array_equal(step.fit_transform(RGB), before)


STATELESS = pytest.mark.parametrize(
    "step",
    [
        skpose.PixelFeatures(),
        skpose.PixelFeatures(size=None),
        skpose.LoGFeatures(),
        skpose.GradientFeatures(),
        skpose.WaveletFeatures(),
        skpose.ContourletFeatures(levels=(2, 3)),
        pytest.param(skpose.HOGFeatures(), marks=CASCADE),
        HeadCropper(),
        skpose.FaceDetector(),
        skpose.HeadPoseEstimator(),
        pytest.param(skpose.EllipsoidYawEstimator(), marks=CASCADE),
    ],
    ids=repr,
)


@STATELESS
def test_without_fit_the_answers_are_the_same_and_nothing_is_stored(step):
    before = dict(vars(step))
    assert_array_equal(step.transform(RGB), clone(step).fit_transform(RGB))
    assert_array_equal(make_pipeline(step).transform(RGB[:1]), step.transform(RGB[:1]))
    assert vars(step) == before


@STATELESS
def test_without_fit_the_parameters_are_checked(step):
    with pytest.raises(ValueError, match="'image_shape' parameter"):
        clone(step).set_params(image_shape=5).transform(RGB)


def test_without_fit_a_new_parameter_counts_at_once():
    step = PixelFeatures(size=(4, 4))
    assert step.transform(RGB).shape == (6, 16)
    table = step.set_params(size=(1, 2)).set_output(transform="pandas").transform(RGB)
    assert list(table) == ["pixel_r0_c0", "pixel_r0_c1"]


@pytest.mark.parametrize("step", [PixelFeatures(size=None), HeadCropper()])
def test_names_that_depend_on_the_images_need_a_fit(step):
    with pytest.raises(NotFittedError, match="depends on the images"):
        step.get_feature_names_out()


@pytest.mark.parametrize("center_crop", [0.4, -1])
def test_after_a_refit_that_failed_the_later_steps_get_nothing(center_crop):
    model = make_pipeline(PixelFeatures(), Ridge()).fit(RGB, np.arange(6))
    model.set_params(pixelfeatures__center_crop=center_crop)
    with pytest.raises(ValueError, match=r"NaN|center_crop"):
        model.fit(RGB * np.nan, np.arange(6))
    with pytest.raises(NotFittedError):
        model.set_params(pixelfeatures__center_crop=0.4).predict(RGB)
    with pytest.raises(NotFittedError, match="last fit"):
        model[0].transform(RGB)
    assert model.fit(RGB, np.arange(6)).predict(RGB).shape == (6,)
