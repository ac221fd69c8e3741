"""Every form of X, good and bad, through every image estimator."""

import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_validate

import skpose
from skpose import HeadCropper, PixelFeatures, make_lde_pipeline, make_pose_pipeline
from skpose.datasets import make_heads
from tests import scenes

CASCADE = pytest.mark.cascade
ESTIMATORS = [
    skpose.PixelFeatures(local_contrast=2),
    skpose.LoGFeatures(),
    skpose.GradientFeatures(),
    skpose.WaveletFeatures(bilateral=0.5),
    skpose.ContourletFeatures(),
    skpose.AugmentedRegressor(),
    pytest.param(skpose.HOGFeatures(), marks=CASCADE),
    skpose.HeadCropper(size=(16, 16)),
    skpose.NetworkFeatures(),
    pytest.param(skpose.CropRefiner(), marks=CASCADE),
    pytest.param(skpose.EllipsoidYawEstimator(), marks=CASCADE),
    pytest.param(skpose.EllipsoidYawEstimator(locate="grabcut"), marks=CASCADE),
    pytest.param(make_pose_pipeline()["pose"], marks=CASCADE),
]
every = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
HEADS = make_heads(
    2,
    poses=[(-20, 0), (0, 10), (25, 0)],
    size=(96, 120),
    crop=False,
    color=True,
    random_state=0,
)
RGB = HEADS.images
RGB.flags.writeable = False


def as_objects(images):
    objects = np.empty(len(images), object)
    objects[:] = list(images)
    return objects


def run(estimator, X):
    if isinstance(estimator, HeadCropper):
        assert len(estimator.transform(X)) == len(X)
        return estimator.find_heads(X).boxes
    if isinstance(estimator, skpose.CropRefiner):
        crops = estimator.transform(X).reshape(len(X), *estimator.size_)
        return PixelFeatures().fit_transform(crops)
    return (
        estimator.transform(X)
        if hasattr(estimator, "transform")
        else estimator.predict(X)
    )


FORMS = {
    "list": list,
    "tuple": tuple,
    "nested lists": lambda X: X.tolist(),
    "object array": as_objects,
    "series": lambda X: pd.Series(list(X), index=range(9, 9 + len(X))),
    "one-column frame": lambda X: pd.DataFrame({"image": as_objects(X)}),
    "nothing masked": np.ma.array,
    "pillow": lambda X: [Image.fromarray(image) for image in X],
    "bgr view": lambda X: X[..., ::-1],
    "fortran order": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=2)[:, :, ::2],
    "rgba": lambda X: np.concatenate([X, X[..., :1] // 2], axis=3),
    "rows": lambda X: X.reshape(len(X), -1),
    "0..1": lambda X: X / 255,
    "float32": lambda X: X.astype(np.float32) / 255,
    "float16": lambda X: X.astype(np.float16),
    "16 bits": lambda X: X.astype(np.uint16) * 257,
    "thermal": lambda X: X.astype(np.uint16) + 3000,
    "big-endian": lambda X: X.astype(">u2"),
    "int64": lambda X: X.astype(np.int64),
    "int8": lambda X: (X.astype(int) - 128).astype(np.int8),
    "mixed dtypes": lambda X: [X[0] / 255, *X[1:]],
}


@every
def test_every_form_gives_the_same_answer(estimator, tmp_path):
    fitted = clone(estimator).set_params(image_shape=(96, 120)).fit(RGB, HEADS.angles)
    expected = run(fitted, RGB)
    assert np.isfinite(expected).mean() > 0.8
    np.save(tmp_path / "images.npy", RGB)
    forms = {
        **FORMS,
        "memmap": lambda X: np.load(tmp_path / "images.npy", mmap_mode="r"),
    }
    # OpenCV's HOG takes 8 bits, so a rounding error can move a pixel by one level.
    tolerance = (
        0.05 if "HOG" in repr(estimator) or "Refiner" in repr(estimator) else 2e-3
    )
    if isinstance(estimator, skpose.PoseRegressor):  # so do its refined crops
        tolerance = 0.2
    for name, form in forms.items():
        assert_allclose(run(fitted, form(RGB)), expected, atol=tolerance, err_msg=name)


@every
def test_grey_in_any_layout(estimator):
    grey = RGB[..., 1]
    fitted = clone(estimator).fit(grey, HEADS.angles)
    for X in (grey[..., None], np.stack([grey] * 3, axis=3)):
        assert_allclose(run(fitted, X), run(fitted, grey), atol=1e-4)


@every
def test_sizes_may_differ_and_change(estimator):
    ragged = [RGB[0], RGB[1, 8:, 4:], RGB[2, :, :, 0], *RGB[3:]]
    fitted = clone(estimator).fit(ragged, HEADS.angles)
    assert_allclose(run(fitted, ragged)[1:2], run(fitted, RGB[1:2, 8:, 4:]), atol=1e-3)


@every
def test_real_images_through_pickle_clone_threads_and_batches(
    estimator, pointing_frames
):
    X, y = pointing_frames.images[40:54], pointing_frames.angles[40:54]
    fitted = clone(estimator).fit(X, y)
    expected = run(fitted, X)
    assert_array_equal(run(pickle.loads(pickle.dumps(fitted)), X), expected)
    assert_array_equal(run(clone(fitted).set_params(n_jobs=2).fit(X, y), X), expected)
    assert_allclose(run(fitted, X[::-1])[::-1], expected, atol=1e-3)
    assert_allclose(run(fitted, X[5:6]), expected[5:6], atol=1e-3)


@every
@pytest.mark.filterwarnings("ignore:.* are blank")
@given(
    X=hnp.arrays(
        st.sampled_from(["?", "u1", "i2", "u4", "f2", "f4", "f8"]),
        st.tuples(st.just(3), st.integers(1, 40), st.integers(5, 40)).flatmap(
            lambda shape: st.sampled_from(
                [shape, (*shape, 1), (*shape, 3), (*shape, 4)]
            )
        ),
        elements={"allow_nan": False, "allow_infinity": False},
    )
)
def test_any_small_image_gives_a_row(estimator, X):
    if X.dtype.kind == "f":
        X = X.clip(-6e4, 6e4)
    # A regressor needs images that are not blank.
    fitted = clone(estimator).fit([*X, *RGB[:2]], [0, 10, 30, 0, 10])
    result = run(fitted, X)
    assert len(result) == 3
    assert np.isfinite(result).all() or isinstance(
        estimator, skpose.EllipsoidYawEstimator
    )


@every
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (RGB[0], r"one colour image.*\[image\]"),
        (RGB[0, :, :, 0], r"image_shape.*\[image\]"),
        (RGB.reshape(6, -1), "image_shape"),
        (RGB[0].ravel(), "image_shape"),
        (Image.fromarray(RGB[0]), r"\[image\]"),
        (np.moveaxis(RGB, 3, 1), "moveaxis"),
        (list(np.moveaxis(RGB, 3, 1)), "moveaxis"),
        (np.ma.masked_greater(RGB, 200), "filled"),
        (list(np.ma.masked_greater(RGB, 200)), "filled"),
        (b"\xff\xd8", r"PIL\.Image\.open"),
        ([io.BytesIO()] * 6, r"PIL\.Image\.open"),
        (list(zip(RGB, HEADS.angles, strict=True)), r"zip\(\*X\)"),
        ([], "no images"),
        (RGB[:0], "no images"),
        (RGB[:, :0], "empty"),
        ([RGB[0], None], r"X\[1\] is None"),
        (["a.jpg", "b.jpg"], "load_images"),
        (pd.Series(["a.jpg", "b.jpg"]), "load_images"),
        (
            np.where(np.arange(6)[:, None, None, None] == 4, np.nan, RGB),
            r"X\[4\] .* NaN",
        ),
        ([RGB[0], RGB[1] + np.inf], r"X\[1\] .* infinity"),
        (RGB * 1j, "integers or floats"),
        (np.broadcast_to(0.0, (2, 40000, 40000)), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_fix(estimator, X, message):
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(X, HEADS.angles)


def test_rows_must_match_image_shape_and_keep_their_width():
    rows = RGB.reshape(6, -1)
    with pytest.raises(ValueError, match="Correct image_shape"):
        PixelFeatures(image_shape=(100, 120)).fit(rows)
    with pytest.raises(ValueError, match="is expecting 34560"):
        PixelFeatures(image_shape=(96, 120)).fit(rows).transform(rows[:, ::3])


def test_without_resizing_the_size_is_fixed():
    with pytest.raises(ValueError, match="differ in size"):
        PixelFeatures(size=None).fit([RGB[0], RGB[1, 1:]])
    with pytest.raises(ValueError, match="was fitted"):
        PixelFeatures(size=None).fit(RGB).transform(RGB.swapaxes(1, 2))


@pytest.mark.parametrize("mode", ["P", "CMYK", "LA", "1"])
def test_pillow_modes_give_their_colours(mode):
    image = Image.fromarray(RGB[0]).convert(mode)
    step = PixelFeatures().fit(RGB)
    assert_allclose(
        step.transform([image]), step.transform([image.convert("RGB")]), atol=1e-5
    )


@pytest.mark.parametrize("level", [0, 77, 0.1, 1e6 / 3])
def test_blank_images_give_zeros(level):
    assert not PixelFeatures().fit_transform(np.full((2, 75, 53, 3), level)).any()


@pytest.mark.parametrize("form", ["pillow", "object array", "series"])
def test_lists_inside_cross_validation(form):
    heads = make_heads(4, poses=[(-60, 0), (0, 0), (60, 0)], random_state=0)
    X, y = FORMS[form](heads.images), heads.angles[:, 0]
    expected = cross_validate(make_lde_pipeline(), heads.images, y, cv=4)["test_score"]
    search = GridSearchCV(make_lde_pipeline(), {}, cv=4, error_score="raise").fit(X, y)
    assert search.best_score_ == expected.mean()


def test_a_large_photo_is_read_in_strips():
    photo = np.random.default_rng(0).integers(0, 256, (1, 3000, 4000, 3), np.uint8)
    tracemalloc.start()
    features = PixelFeatures(size=(30, 40), normalize=False).fit_transform(photo)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(
        features[0], photo.reshape(30, 100, 40, 300).mean((1, 3)).ravel(), rtol=1e-4
    )
    assert peak < photo.nbytes / 4


def test_three_grey_images_are_a_batch(pointing):
    rng, step = np.random.default_rng(0), PixelFeatures().fit(RGB)
    still = scenes.portrait().mean(axis=2)
    video = [gain * still + rng.normal(0, 2, still.shape) for gain in (1, 0.9, 1.1)]
    for X in (np.array(video), *np.split(pointing.images[:600], 200)):
        assert len(step.transform(X)) == 3


def test_angles_in_place_of_images_get_a_warning():
    with pytest.warns(UserWarning, match="pass the images instead"):
        PixelFeatures().fit(HEADS.angles)


def test_a_nan_in_a_later_chunk_is_named():
    X = np.zeros((200, 128, 128), np.float32)
    X[150, 3, 4] = np.nan
    with pytest.raises(ValueError, match=r"X\[150\] contains NaN"):
        PixelFeatures().transform(X)


def test_three_exposures_of_one_scene_are_three_images():
    grey = scenes.portrait().mean(axis=2) / 255
    exposures = np.stack([grey**gamma for gamma in (0.5, 1, 2)])
    assert np.isfinite(skpose.HeadPoseEstimator().predict(exposures)).sum() == 9
