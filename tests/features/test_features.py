"""Each feature step against its definition."""

import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter, gaussian_laplace
from sklearn.utils.estimator_checks import check_estimator

from skpose import (
    ContourletFeatures,
    GradientFeatures,
    LoGFeatures,
    PixelFeatures,
    WaveletFeatures,
)
from skpose.contourlet import _transform, decompose
from skpose.features import ImageFeatures

IMAGES = np.random.default_rng(0).uniform(0, 255, (3, 64, 48))
AS_IS = {"size": None, "normalize": False}


def rows(*bands):
    return np.hstack([band.reshape(len(band), -1) for band in bands])


def block_means(stack, height, width):
    return stack.reshape(len(stack), height, -1, width, stack.shape[2] // width).mean(
        (2, 4)
    )


def test_pixels_are_standardised_area_means():
    means = rows(block_means(IMAGES, 16, 8))
    expected = (means - means.mean(1, keepdims=True)) / means.std(1, keepdims=True)
    assert_allclose(
        PixelFeatures(size=(16, 8)).fit_transform(IMAGES), expected, atol=1e-6
    )


def test_center_crop():
    features = PixelFeatures(center_crop=0.5, **AS_IS).fit_transform(IMAGES)
    assert_allclose(features, rows(IMAGES[:, 16:48, 12:36]))


def test_local_contrast():
    def blur(stack):
        return gaussian_filter(stack, (0, 2, 2), truncate=3)

    detail = IMAGES - blur(IMAGES)
    floor = 0.03 * IMAGES.var(axis=(1, 2), keepdims=True)
    features = PixelFeatures(local_contrast=2, **AS_IS).fit_transform(IMAGES)
    assert_allclose(
        features, rows(detail / np.sqrt(blur(detail**2) + floor)), atol=1e-9
    )


def test_laplacian_of_gaussian():
    expected = np.array([gaussian_laplace(image, 2) for image in IMAGES])
    features = LoGFeatures(sigma=2, **AS_IS).fit_transform(IMAGES)
    assert_allclose(features, rows(expected), atol=1e-9)


@pytest.mark.parametrize("details", [True, False])
def test_wavelet_bands(details):
    approximation, coarsest, _ = pywt.wavedec2(IMAGES, "db2", "periodization", 2)
    step = WaveletFeatures(wavelet="db2", details=details, **AS_IS)
    assert_allclose(
        step.fit_transform(IMAGES), rows(approximation, *coarsest * details)
    )
    assert len(step.get_feature_names_out()) == 16 * 12 * (4 if details else 1)


@pytest.mark.parametrize("wavelet", [*pywt.wavelist(kind="discrete")[::4], "haar"])
@pytest.mark.parametrize(
    ("size", "level"), [((120, 90), 2), ((37, 51), 3), ((2, 9), 1), ((5, 6), 5)]
)
def test_wavelet_bands_are_those_of_pywavelets(wavelet, size, level):
    approximation = images = np.random.default_rng(0).random((2, *size))
    for _ in range(level):
        approximation, details = pywt.dwt2(approximation, wavelet, "periodization")
    step = WaveletFeatures(wavelet=wavelet, level=level, **AS_IS)
    assert_allclose(step.transform(images), rows(approximation, *details), atol=1e-10)


def test_the_bilateral_filter_removes_noise_and_spares_edges():
    edge = np.repeat([[[0.0, 100.0]]], 24, axis=2).repeat(64, axis=1)
    noisy = edge + IMAGES[:1] / 20 - 6.375
    plain = WaveletFeatures(wavelet="haar", level=1, **AS_IS)
    smoothing = WaveletFeatures(wavelet="haar", level=1, bilateral=0.5, **AS_IS)
    clean = plain.fit_transform(edge)
    before, after = (
        abs(s.fit_transform(noisy) - clean).max() for s in (plain, smoothing)
    )
    assert after < before / 2


def test_the_default_contourlet_features_are_the_papers():
    images = np.random.default_rng(0).uniform(0, 255, (2, 120, 90))
    lowpass, coarse, _ = decompose(images)
    features = ContourletFeatures(normalize=False).fit_transform(images)
    assert features.shape == (2, 2760)
    assert_allclose(features, rows(lowpass, *coarse), atol=1e-10)


@pytest.mark.parametrize("scales", [(0,), (1,), (3, 0), (2, 3), "all"])
def test_contourlet_scales(scales):
    options = {"levels": (2, 0, 3), "pyramid": "5-3", "directional": "cd"}
    lowpass, *bands = decompose(IMAGES, **options)
    kept = range(4) if scales == "all" else sorted(scales)
    expected = rows(*(band for scale in kept for band in [[lowpass], *bands][scale]))
    step = ContourletFeatures(scales=scales, **options, **AS_IS)
    assert_allclose(step.fit_transform(IMAGES), expected, atol=1e-10)
    assert len(set(step.get_feature_names_out())) == expected.shape[1]


def test_contourlet_magnitude_and_energy():
    lowpass, bands = decompose(IMAGES, (2,))
    step = ContourletFeatures(levels=(2,), output="magnitude", **AS_IS)
    assert_allclose(step.fit_transform(IMAGES), rows(lowpass, *np.abs(bands)))
    step.set_params(output="energy", pool=(4, 2), power=0.5)
    energies = [block_means(band**2, 4, 2) ** 0.25 for band in bands]
    expected = rows(block_means(lowpass, 4, 2), *energies)
    assert_allclose(step.fit_transform(IMAGES), expected, rtol=1e-6)
    assert step.get_feature_names_out()[-1] == "scale1_band3_r3_c1"


def test_bands_that_are_not_kept_are_not_computed(monkeypatch):
    monkeypatch.setattr(_transform, "split_directions", None)
    assert ContourletFeatures().fit_transform(IMAGES).shape == (3, 2760)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"levels": (3,), "size": (124, 90)}, "124x88 and 124x92"),
        ({"scales": (3,)}, "from 0 .* to 2"),
    ],
)
def test_contourlet_settings_are_checked_in_fit(params, message):
    with pytest.raises(ValueError, match=message):
        ContourletFeatures(**params).fit(IMAGES)


def test_every_choice_of_levels_works_and_gives_other_features():
    grid = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 1), (2, 3), (3,), (1, 2, 3)]
    features = [ContourletFeatures(levels=own).fit_transform(IMAGES) for own in grid]
    assert len({own.tobytes() for own in features}) == len(grid)
    assert ContourletFeatures(levels=(0, 3)).fit(IMAGES).size_ == (120, 88)


class ColumnMeans(ImageFeatures):
    def extract(self, grey):
        return grey.mean(axis=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_feature_step_of_the_user_is_a_whole_estimator():
    check_estimator(ColumnMeans())
    step = ColumnMeans(size=(4, 3), n_jobs=2).fit(IMAGES)
    pixels = PixelFeatures(size=(4, 3)).fit_transform(IMAGES)
    assert_allclose(step.transform(IMAGES), pixels.reshape(-1, 4, 3).mean(axis=1))
    assert step.get_feature_names_out()[-1] == "columnmeans2"


def test_gradients_by_direction():
    padded = np.pad(IMAGES, [(0, 0), (1, 1), (1, 1)], "edge")
    down, right = (2 * g[:, 1:-1, 1:-1] for g in np.gradient(padded, axis=(1, 2)))
    y, x = np.indices((64, 48)) + 0.5
    expected = np.empty((3, 6, 4, 2))
    for direction, row, column in np.ndindex(6, 4, 2):
        away = np.angle((right + 1j * down) / np.exp(1j * direction * np.pi / 3))
        own = np.hypot(right, down) * (1 - abs(away) / (np.pi / 3)).clip(0)
        squared = (y / 16 - row - 0.5) ** 2 + (x / 24 - column - 0.5) ** 2
        blur = np.exp(-squared / (2 * 0.5**2))
        expected[:, direction, row, column] = (own * blur).sum((1, 2)) / blur.sum()
    step = GradientFeatures(n_directions=6, pool=(4, 2), **AS_IS)
    assert_allclose(step.fit_transform(IMAGES), rows(expected**0.5), rtol=1e-6)
    assert step.get_feature_names_out()[-1] == "direction5_r3_c1"


def test_contourlet_contexts_are_joined_central_crops():
    params = {"size": (32, 32), "levels": (2, 2), "output": "energy"}
    step = ContourletFeatures(contexts=(1, 0.5), **params)
    parts = [
        ContourletFeatures(center_crop=share, **params).fit_transform(IMAGES)
        for share in (1, 0.5)
    ]
    assert_allclose(step.fit_transform(IMAGES), rows(*parts))
    assert len(set(step.get_feature_names_out())) == rows(*parts).shape[1]
    with pytest.raises(ValueError, match="contexts must list shares"):
        ContourletFeatures(contexts=(2,)).fit(IMAGES)
