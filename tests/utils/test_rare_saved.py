"""What ``saved/make_rare.py`` saved: other detectors, and old models saved again."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skpose import Camera, HeadCropper
from tests.saved.make_rare import N_INPUTS, answer
from tests.utils.test_upgrade import FOLDER, RELEASES, load_all

pytestmark = pytest.mark.cascade

RARE = load_all(FOLDER / "rare")
AGAIN = [(again, name) for again in RARE for name in RARE[again] if " of " in name]
FRAMES = RELEASES["0.2.0"]["inputs"]["frames"][:N_INPUTS]


@pytest.mark.parametrize(("again", "name"), AGAIN)
def test_an_old_model_that_was_saved_again_answers_as_its_first_file(again, name):
    release, kind, model, expected = RARE[again][name]
    first_name = name.partition(" of ")[0]
    if first_name in RARE["0.2.0"]:
        first = RARE["0.2.0"][first_name][2]
    else:
        first = RELEASES[release]["models"][first_name][1]
    X = RELEASES[release]["inputs"][kind][:N_INPUTS]
    for own in (model, pickle.loads(pickle.dumps(model))):
        assert_array_equal(answer(own, X), answer(first, X))
    assert answer(model, X).shape == expected.shape


def test_a_detector_of_the_second_release_keeps_its_boxes_and_its_pose_network():
    *_, model, expected = RARE["0.2.0"]["detector"]
    assert model.min_size == 0.2
    assert_allclose(model.transform(FRAMES), expected, atol=2)
    assert np.isnan(model.detect(FRAMES).readings).any()  # it gives no landmarks
    assert np.isfinite(clone(model).detect(FRAMES).readings).all()


def test_a_wrapped_detector_of_the_second_release_tells_only_of_boxes_until_a_fit():
    *_, model, _ = RARE["0.2.0"]["wrapped detector"]

    class Boxes:
        def detect(self, X):
            found = model.detector.detect(X)
            return {key: found[key] for key in ("image_index", "boxes", "scores")}

    from_boxes = HeadCropper(size=(8, 8), detector=Boxes()).transform(FRAMES)
    twin = pickle.loads(pickle.dumps(model))
    assert_array_equal(twin.transform(FRAMES), from_boxes)
    assert not np.array_equal(twin.fit_transform(FRAMES), from_boxes)


@pytest.mark.parametrize("release", list(RARE)[1:])
def test_a_saved_camera_is_the_camera_of_today(release):
    *_, model, _ = RARE[release]["camera"]
    assert (model.camera, model.camera.across) == (Camera(60), "width")
    assert np.isfinite(model.predict_faces(FRAMES).positions).all()
