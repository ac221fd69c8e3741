"""The loaders of data sets that cannot be passed on, on generated trees."""

import bz2

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from skpose.datasets import load_aflw2000, load_facepix, load_feret, make_heads


def write(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    packed = path.suffix == ".bz2"
    content = cv2.imencode(".ppm" if packed else path.suffix, image)[1].tobytes()
    path.write_bytes(bz2.compress(content) if packed else content)


def spot(size, x, y):
    image = np.zeros((*size, 3), np.uint8)
    return cv2.circle(image, (x, y), 12, (255, 255, 255), -1)


def assert_spot_is_central(crop):
    assert_allclose(
        np.argwhere(crop > 128).mean(axis=0), np.array(crop.shape) / 2, atol=1.5
    )


@pytest.fixture
def feret(tmp_path):
    names = [
        "00002_940128_fb_a.ppm.bz2",
        "00002_940128_ql.ppm",
        "00002_940128_ql.ppm.bz2",
    ]
    for dvd, name in [
        *(("dvd1", name) for name in names),
        ("dvd2", "00740_941205_hr.ppm"),
    ]:
        data = tmp_path / "colorferet" / dvd / "data"
        for copy in ("images", "smaller", "thumbnails"):
            write(data / copy / name[:5] / name, spot((768, 512), 200, 400))
        truth = (
            data / "ground_truths/name_value" / name[:5] / f"{name.split('.')[0]}.txt"
        )
        truth.parent.mkdir(parents=True, exist_ok=True)
        truth.write_bytes(
            b"pose=ql\r\nleft_eye_coordinates=250 350\r\n"
            b"right_eye_coordinates=150 350\r\n"
            b"nose_coordinates=190 400\r\nmouth_coordinates=200 450\r\n"
        )
    write(
        tmp_path / "colorferet/dvd2/gray_feret_cd1/00001fa010.tif",
        spot((9, 9), 0, 0),
    )
    return tmp_path


def test_feret(feret, monkeypatch):
    monkeypatch.setenv("SKPOSE_DATA", str(feret))
    data = load_feret()
    assert data.target.tolist() == ["fa", "ql", "hr"]
    assert_array_equal(data.angles, [[0, 0], [22.5, 0], [-67.5, 0]])
    assert_array_equal(data.subjects, [2, 2, 740])
    assert_spot_is_central(data.images[0])
    assert load_feret(feret, poses=["fb"], crop=False).images.shape == (1, 768, 512, 3)
    with pytest.raises(ValueError, match="codes among"):
        load_feret(feret, poses="fa")


@pytest.mark.cascade
def test_feret_without_landmarks(tmp_path):
    head = make_heads(1, poses=[(90, 0)], size=(768, 512), crop=False, random_state=0)
    write(
        tmp_path / "dvd1/data/images/00001/00001_930831_pl.ppm",
        np.dstack([head.images[0]] * 3),
    )
    (box,), (truth,) = load_feret(tmp_path).boxes, head.boxes
    face = truth[:2] + truth[2:] / 2
    assert ((box[:2] < face) & (face < box[:2] + box[2:])).all()
    assert 0.7 < box[3] / truth[3] < 1.4


def test_facepix(tmp_path):
    for subset, subject, angle in [
        ("pose", 20, 90),
        ("pose", 1, 5),
        ("pose", 1, -10),
        ("darklight", 1, -10),
        ("light", 1, 3),
    ]:
        path = tmp_path / subset / f"Clip{subject:02}_{subset}_{angle}.png"
        write(path, np.full((128, 128, 3), 100 + angle, np.uint8))
    data = load_facepix(tmp_path)
    assert_array_equal(data.angles, [[-10, 0], [5, 0], [90, 0]])
    assert_array_equal(data.images[:, 0, 0, 0], [90, 105, 190])
    assert_array_equal(data.subjects, [1, 1, 20])
    assert_array_equal(load_facepix(tmp_path, yaw_sign=-1).angles, -data.angles)
    lit = load_facepix(tmp_path, subset="light")
    assert (lit.angles.tolist(), lit.light_angles.tolist()) == ([[0, 0]], [3])


def test_aflw2000(tmp_path):
    points = np.linspace([100, 250, 0], [200, 350, 9], 68).T
    for name, pose in [("image00002", (10, -20, 5)), ("image00004", (0, 120, 0))]:
        write(tmp_path / f"{name}.jpg", spot((450, 450), 150, 300))
        label = {
            "Pose_Para": np.r_[np.radians(pose), 0, 0, 0, 1][None],
            "pt3d_68": points,
        }
        savemat(tmp_path / f"{name}.mat", label)
    write(tmp_path / "Code" / "image00002.jpg", spot((9, 9), 0, 0))
    data = load_aflw2000(tmp_path)
    published = Rotation.from_euler("XYZ", [-10, -20, 5], degrees=True)
    assert_allclose(
        np.c_[data.angles, data.roll], [published.as_euler("YXZ", True) * [1, -1, 1]]
    )
    data = load_aflw2000(tmp_path, convention="300w-lp")
    assert_allclose(
        np.c_[data.angles, data.roll, data.boxes], [[-20, 10, 5, 100, 250, 100, 100]]
    )
    assert_spot_is_central(data.images[0])
    assert load_aflw2000(tmp_path, max_angle=None, crop=False).images.shape == (
        2,
        450,
        450,
        3,
    )
    (tmp_path / "image00004.mat").write_bytes(b"")
    with pytest.raises(ValueError, match=r"image00004\.mat"):
        load_aflw2000(tmp_path)


@pytest.mark.parametrize("load", [load_aflw2000, load_facepix, load_feret])
def test_a_wrong_folder_is_named(load, tmp_path):
    for folder in (tmp_path, tmp_path / "absent"):
        with pytest.raises(FileNotFoundError, match=folder.name):
            load(folder)


@pytest.mark.parametrize("thumbnails", ["a_thumbs", "thumbs"])
def test_facepix_takes_the_real_file_and_not_its_thumbnail(tmp_path, thumbnails):
    rng = np.random.default_rng(0)
    for folder, side in [("pose", 128), (thumbnails, 32)]:
        (tmp_path / folder).mkdir()
        pixels = rng.integers(0, 256, (side, side), np.uint8)
        cv2.imwrite(str(tmp_path / folder / "Clip01_pose_0.png"), pixels)
    assert load_facepix(tmp_path).images.shape == (1, 128, 128, 3)
