import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skpose import HeadCropper
from skpose.datasets import make_heads


def centers(boxes):
    return boxes[..., :2] + boxes[..., 2:] / 2


def contain(boxes, points):
    return ((boxes[..., :2] < points) & (points < boxes[..., :2] + boxes[..., 2:])).all(
        axis=-1
    )


def find(X, masks=False, **params):
    return HeadCropper(**params).fit(X).find_heads(X, masks=masks)


@pytest.mark.parametrize("grey", [False, True])
def test_real_heads_in_every_pose(pointing_frames, grey):
    frames, faces = pointing_frames.images[::17], pointing_frames.boxes[::17]
    heads = find(frames.mean(axis=3) if grey else frames)
    assert heads.found.mean() > 0.98
    assert contain(heads.boxes, centers(faces)).mean() > 0.93


@pytest.mark.parametrize(
    ("scale", "roll", "yaw"), [(0.4, 0, 0), (1, 20, 15), (0.8, 0, -75)]
)
def test_small_rolled_and_profile_heads_off_centre_in_clutter(
    pointing_frames, paste, scale, roll, yaw
):
    data, place = pointing_frames, np.array([480, 160])
    chosen = np.flatnonzero((data.angles == (yaw, 0)).all(axis=1))[::2]
    heads = find(
        [paste(data.images[i], data.boxes[i], place, scale, roll) for i in chosen]
    )
    fits = heads.found & contain(heads.boxes, place) & (heads.boxes[:, 3] < 330 * scale)
    assert fits.mean() > 0.85


@pytest.mark.parametrize("large", [(150, 250), (480, 200)])
def test_the_largest_face_wins(level, paste, large):
    frames, _, boxes = level
    scene = paste(frames[3], boxes[3], np.array([630 - large[0], 250]), 0.7)
    scene = paste(frames[24], boxes[24], np.array(large), 1.2, scene=scene)
    assert contain(find([scene]).boxes, np.array(large)).all()


@pytest.mark.parametrize("locate", ["auto", "grabcut"])
def test_masks_are_repeatable_and_hold_the_face(level, locate):
    frames, faces = level[0][::7], level[2][::7]
    heads = find(frames, masks=True, locate=locate)
    for mask, (x, y) in zip(heads.masks, centers(faces).astype(int), strict=True):
        assert mask[y, x]
        assert 0.05 < mask.mean() < 0.6
    again = find(frames[::-1, :, :, ::-1], masks=True, locate=locate, n_jobs=2)
    assert_array_equal(again.masks[::-1], heads.masks)


@pytest.mark.parametrize("locate", ["auto", "grabcut"])
def test_no_head_gives_a_blank_crop(locate):
    ramp = np.tile(np.arange(90.0), (60, 1))
    cropper = HeadCropper(size=(60, 60), locate=locate).fit([ramp])
    heads = cropper.find_heads([0 * ramp, ramp.T[:, :9], ramp[:3, :5]], masks=True)
    assert not heads.found.any()
    assert not any(mask.any() for mask in heads.masks)
    assert_array_equal(cropper.transform([ramp.T[:, :9]])[0], np.zeros((60, 60)))
    if locate == "auto":
        cropper.set_params(missing="center").fit([ramp])
        assert_array_equal(cropper.transform([ramp])[0], ramp[:, 15:75])


def test_the_layout_is_kept():
    frames = make_heads(2, poses=1, crop=False, color=True, random_state=0).images
    cropper = HeadCropper(size=(20, 30), image_shape=(240, 320)).fit(frames)
    stack = cropper.transform(frames)
    assert (stack.shape, stack.dtype) == ((2, 20, 30, 3), np.uint8)
    assert isinstance(cropper.transform(list(frames)), list)
    assert_array_equal(cropper.transform(frames.reshape(2, -1)), stack.reshape(2, -1))


class Corner:
    """A detector of the user's, which finds a face in every frame but black ones."""

    def detect(self, X):
        index = [index for index, frame in enumerate(X) if frame.any()]
        boxes = [(10, 20, 30, 30)] * len(index)
        return {"image_index": index, "boxes": boxes, "scores": [1] * len(index)}


def test_another_detectors_boxes_are_taken_as_they_are():
    frame = np.random.default_rng(0).random((80, 90))
    cropper = HeadCropper(detector=Corner(), size=(30, 30), scale=1, around="face")
    crops = cropper.fit_transform([frame, 0 * frame])
    assert_array_equal(crops[0], frame[20:50, 10:40])
    assert cropper.find_heads([frame, 0 * frame]).found.tolist() == [True, False]


def test_the_head_lies_behind_a_turned_face():
    frames = make_heads(1, poses=[(60, 0), (-60, 0)], crop=False, random_state=0).images
    heads, faces = (centers(find(frames, around=a).boxes) for a in ("head", "face"))
    assert_array_equal(np.sign(heads - faces)[:, 0], [1, -1])


@pytest.mark.parametrize("change", ["border", "timestamp"])
def test_a_border_or_a_timestamp_loses_no_head(pointing_frames, change):
    frames = pointing_frames.images[::23].copy()
    if change == "border":
        frames = np.pad(frames, [(0, 0), (16, 16), (16, 16), (0, 0)])
    for frame in frames[: len(frames) * (change == "timestamp")]:
        cv2.putText(frame, "2024-03-01 12:00:59", (5, 20), 0, 0.6, (255, 255, 255), 2)
    assert find(frames).found.mean() > 0.97
