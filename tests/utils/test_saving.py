"""What an estimator saves does not depend on where skpose keeps its code."""

import io
import pickle
from copy import copy, deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import is_classifier
from sklearn.model_selection import GridSearchCV

import skpose
from skpose._intake import ImageEstimator
from skpose._utils._saving import FORMAT
from skpose.datasets import make_heads
from skpose.metrics import make_angle_scorer
from tests.saved.make_rare import answer
from tests.test_contract import ESTIMATORS, each

POSES = [(yaw, pitch) for yaw in (-30, 0, 30) for pitch in (-20, 20)]
HEADS = make_heads(6, poses=POSES, size=(48, 48), random_state=0)
TABLE = skpose.PixelFeatures(size=(4, 4)).transform(HEADS.images)


def private_names(model):
    """Return the private modules, classes and functions of skpose in a pickle."""
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Noting(io.BytesIO(pickle.dumps(model))).load()
    return {name for name in names if name.startswith("skpose") and "._" in name}


def check(model, X, y):
    assert private_names(model) == set()
    expected = answer(model.fit(X, y), X[:4])
    assert private_names(model) == set()
    for twin in (pickle.loads(pickle.dumps(model)), copy(model), deepcopy(model)):
        assert type(twin) is type(model)
        assert_array_equal(answer(twin, X[:4]), expected)


@each(ESTIMATORS)
def test_an_estimator_names_nothing_private_and_answers_the_same(cls):
    X = HEADS.images if issubclass(cls, ImageEstimator) else TABLE
    check(cls(), X, HEADS.angles[:, 0] if is_classifier(cls()) else HEADS.angles)


@pytest.mark.cascade
@pytest.mark.parametrize(
    "model",
    [
        skpose.make_pose_pipeline(locate=True, detector=skpose.FaceDetector()),
        skpose.make_lde_pipeline(),
        skpose.make_contourlet_pipeline(),
        skpose.papers.lde_pipeline(),
        skpose.papers.contourlet_pipeline(),
        skpose.papers.ellipsoid_estimator().set_params(step=15, grabcut_size=48),
        skpose.HeadPoseEstimator(camera=skpose.Camera(60)),
    ],
)
def test_nor_does_what_the_factories_make(model):
    frames = make_heads(4, poses=POSES, crop=False, random_state=0)
    check(model, frames.images, frames.angles)


def test_nor_does_a_search_with_a_scorer():
    scorer = make_angle_scorer("exact", angle="pitch", grid=[-20, 20])
    model = skpose.LabelDistributionRegressor(calibrate=False)
    search = GridSearchCV(model, {}, scoring=scorer, cv=2)
    check(search, TABLE, HEADS.angles)
    twin = pickle.loads(pickle.dumps(search))
    assert twin.score(TABLE, HEADS.angles) == search.score(TABLE, HEADS.angles) > 0


class PixelFeatures(skpose.PixelFeatures):
    def feature_names(self):
        return [f"own{i}" for i in range(self.transform([np.eye(8)]).shape[1])]


def test_a_subclass_stays_itself_even_with_the_name_of_its_base():
    twin = pickle.loads(pickle.dumps(PixelFeatures(size=(1, 2))))
    assert twin.get_feature_names_out().tolist() == ["own0", "own1"]


def test_a_state_says_its_format_and_a_later_one_is_refused():
    state = skpose.PixelFeatures().__getstate__()
    assert state["_format"] == FORMAT
    with pytest.raises(ValueError, match="Upgrade skpose"):
        skpose.PixelFeatures().__setstate__({**state, "_format": FORMAT + 1})
