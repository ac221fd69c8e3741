import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skpose import LDE, LDECV, EllipsoidYawEstimator, plot
from skpose.contourlet import decompose
from skpose.datasets import make_heads

IMAGES = np.random.default_rng(0).integers(0, 60000, (4, 20, 30, 3))


@pytest.fixture(autouse=True)
def _render_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


def test_the_nose_axis_follows_the_conventions():
    _, ax = plt.subplots()
    artists = plot.plot_poses(IMAGES[:3], [[30, 0], [0, 30], [np.nan] * 2], ax=ax)
    left, up, _ = (
        np.diff(line.get_xydata(), axis=0)[0] for line in artists.lines[2::3]
    )
    assert artists.ax is ax
    assert ax.yaxis_inverted()
    assert_allclose([left, up], [[-0.21, 0], [0, -0.21]], atol=1e-9)
    assert [text.get_text() for text in artists.captions] == [
        "30°, 0°",
        "0°, 30°",
        "no face",
    ]


def test_positive_roll_turns_the_axes_clockwise():
    side, up, _ = (
        np.diff(line.get_xydata(), axis=0)[0]
        for line in plot.plot_poses(IMAGES[:1], [[0, 0, 90]]).lines
    )
    assert_allclose([side, up], [[0, 0.25], [0.25, 0]], atol=1e-9)
    artists = plot.plot_error_by_angle([[0, 0, 0]], [[1, 2, 3]])
    assert artists.lines[2].get_label() == "roll"


def test_worst_predictions_come_first_and_names_stay_text():
    names = ["a", r"$\nonsense$.jpg", "c", "d"]
    artists = plot.plot_worst_predictions(
        IMAGES, [0, 0, 0, 0], [5, -40, np.nan, 1], n_images=2, names=names
    )
    assert_array_equal(artists.indices, [2, 1])
    assert artists.captions[1].get_text() == f"{names[1]}\ntrue 0°\npredicted -40°"


def test_error_by_angle():
    truth = np.c_[np.tile([0, 30], 50), np.linspace(-60, 60, 100)]
    yaw, pitch = plot.plot_error_by_angle(truth, truth * [1.1, 1] + [0, 2]).lines
    assert_allclose(yaw.get_xydata(), [[0, 0], [30, 3]])
    assert_allclose(pitch.get_ydata(), [2] * 12)


@pytest.mark.parametrize("projection", [None, "3d"])
def test_embedding(projection):
    ax = plt.figure().add_subplot(projection=projection)
    artists = plot.plot_embedding(np.eye(4), [0, 10, 20, 30], ax=ax)
    assert_array_equal(artists.scatter.get_array(), [0, 10, 20, 30])


def test_contourlet_bands():
    coefficients = decompose(np.eye(64), (0, 2))
    artists = plot.plot_contourlet_bands(coefficients)
    assert len(artists.images) == 8
    assert_array_equal(artists.images[-1].get_array(), coefficients[-1][-1])


@pytest.mark.cascade
def test_ellipsoid_sweep():
    frames = make_heads(1, poses=[(20, 0)], crop=False, random_state=0).images
    estimator = EllipsoidYawEstimator().fit(frames)
    artists = plot.plot_ellipsoid_sweep(estimator, frames[0])
    assert_array_equal(artists.bars.datavalues, estimator.sweep(frames).detections[0])
    assert (
        plot.plot_ellipsoid_sweep(estimator, 0 * frames[0]).line.get_label()
        == "no face"
    )


def test_both_searches_give_the_same_heat_map():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = rng.normal(size=(90, 5)) + y[:, None]
    grid = {"k1": [2, 9], "k2": [1, 4, 20], "n_components": [1, 2]}
    pipeline = make_pipeline(LDE(), KNeighborsClassifier(1))
    searches = (
        LDECV(**grid),
        GridSearchCV(pipeline, {f"lde__{k}": v for k, v in grid.items()}),
    )
    fast, slow = (
        plot.plot_neighborhood_scores(s.fit(X, y)).image.get_array() for s in searches
    )
    assert fast.shape == (2, 3)
    assert fast.max() == searches[0].best_score_
    assert_allclose(fast, slow)


def test_without_matplotlib(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib.pyplot", None)
        with pytest.raises(ImportError, match="pip install matplotlib"):
            plot.plot_error_by_angle([0], [0])


def test_draw_poses_needs_no_matplotlib_and_leaves_the_frame(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    frame = np.zeros((200, 300, 3), np.uint8)
    faces = {"boxes": [[100, 50, 100, 100]], "angles": [[90, 0, 0]]}
    picture = plot.draw_poses(frame, faces)
    assert not frame.any()
    assert picture[50, 100:200].any(axis=1).all()
    assert_array_equal(picture[100, 90], [0, 190, 255])
    assert not picture[100, 210].any()
    assert not picture[:48].any()
    assert plot.draw_poses(frame, {**faces, "track": [7]})[:48].any()


def test_draw_poses_takes_any_image_and_one_of_a_batch():
    frame = np.linspace(1000, 5000, 60 * 80).astype(np.uint16).reshape(60, 80)
    faces = {"image_index": [0, 2], "boxes": [[9, 9, 30, 30]] * 2}
    with pytest.raises(ValueError, match="image_index"):
        plot.draw_poses(frame, faces)
    plain, drawn = (plot.draw_poses(frame, faces, image_index=i) for i in (1, 2))
    assert (plain.shape, plain.min(), plain.max()) == ((60, 80, 3), 0, 255)
    assert np.ptp(plain, axis=2).max() == 0 < np.ptp(drawn, axis=2).max()


def test_landmarks_are_drawn_unless_the_head_faces_away():
    frame, box = np.zeros((100, 100), np.uint8), [[5, 5, 90, 90]]
    front = np.array([[30, 35], [70, 35], [50, 55], [35, 75], [65, 75]])
    behind = front * (-1, 1) + (100, 0)
    for landmarks, level in [(front, 255), (behind, 0), (front * np.nan, 0)]:
        picture = plot.draw_poses(frame, {"boxes": box, "landmarks": [landmarks]})
        assert (picture[front[:, 1], front[:, 0]] == level).all()
