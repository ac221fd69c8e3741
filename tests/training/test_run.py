"""A tiny run of the whole training, with stand-ins for the teachers and avatars."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpose._finding._finder import N_COLORS, as_cells
from skpose._finding._networks import read_networks
from skpose._finding._runtime import Network
from skpose._finding._search import Finder
from skpose._windows import Window
from skpose.angles import to_rotation
from skpose.datasets import make_heads

torch = pytest.importorskip("torch")
for module in ("meshoptimizer", "moderngl", "onnx", "onnxruntime"):
    pytest.importorskip(module)

from tests.training import dolls  # noqa: E402
from training import __main__ as command  # noqa: E402
from training import models, optimize  # noqa: E402
from training.avatars.figure import Figure, apply  # noqa: E402
from training.avatars.shots import look_at  # noqa: E402
from training.avatars.studio import shared_studio  # noqa: E402
from training.teachers import Head  # noqa: E402

MARKS = np.array([[-25, -15], [25, -15], [0, 10], [-20, 35], [20, 35]])


class CentralFace:
    """Stands in for YuNet, which sees no face in a decoy."""

    def __call__(self, bgr, zoom=1):
        if len(bgr) < 200:
            return np.empty((0, 15))
        center = np.array(bgr.shape[1::-1]) / 2
        return np.r_[center - (60, 70), 120, 140, (center + MARKS).ravel(), 0.9][None]

    def closer_looks(self, bgr, place):
        return [0.9]


def frontal(grey, window, mirror=False):
    """Stand in for the pose teacher."""
    return Head(np.eye(3), np.subtract(window[:2], (0, 15)), 85.0, window)


def five_marks(bgr, head):
    """Stand in for Face Mesh."""
    return head.window[:2] + MARKS, to_rotation([1, 2, 1])


@pytest.fixture
def data(tmp_path, monkeypatch):
    for name, value in {
        "label.YuNet": lambda *_: CentralFace(),
        "label.Opentrack": lambda *_: frontal,
        "label.FaceMesh": lambda *_: five_marks,
        "__main__.YuNet": lambda *_: CentralFace(),
        "__main__._STEPS": dict.fromkeys(command._STEPS, 16_000),  # two checkpoints
        "material._N_HEAD_VIEWS": 100_000,
        "optimize.STEPS_PER_CHECKPOINT": 2,
        "finder.STEPS_PER_CHECKPOINT": 2,
        "pose.STEPS_PER_CHECKPOINT": 2,
        "windows._N_SCORED": 8,
    }.items():
        monkeypatch.setattr(f"training.{name}", value)
    heads = make_heads(6, poses=[(0, 0)], size=(224, 224), random_state=0).images
    names = ["fairface/train/1", "fairface/train/2", "fairface/val/1"]
    names += ["scenes/00", "scenes/0c", "scenes/0f"]
    for name, head in zip(names, heads, strict=True):
        path = tmp_path / "data" / f"{name}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), np.pad(head, 90 * ("scenes" in name), "wrap"))
    for person in "abcd":
        dolls.write_doll(tmp_path / "data" / "avatars" / f"{person}_plain.glb")
    return tmp_path / "data"


def test_a_tiny_run_writes_files_that_the_package_runs(data, tmp_path, monkeypatch):
    def run(work):
        command.train(data, tmp_path / work, seed=0, share=2.5e-4, distil=True)
        return {p.name: p.read_bytes() for p in (tmp_path / work / "weights").iterdir()}

    def save_and_stop(*arguments, save=torch.save):
        if arguments[1].with_suffix(".pt").exists() and next(stops):
            raise KeyboardInterrupt
        save(*arguments)

    whole, stops = run("whole"), iter([True, False] * 3)
    monkeypatch.setattr(torch, "save", save_and_stop)
    for _ in range(3):  # in the middle of each network
        with pytest.raises(KeyboardInterrupt):
            run("resumed")
    assert run("resumed") == whole
    head = make_heads(1, poses=1, random_state=0).images[0]
    reader = read_networks(tmp_path / "whole" / "weights").reader
    assert (
        Finder.read(tmp_path / "whole" / "weights", reader).search(0 * head, 1, 9) == []
    )
    face = reader.read(head, Window(32, 32, 40))
    assert_allclose(face.matrix, 0.7 * np.eye(3), atol=0.1)
    assert face.matrix[0, 1] != 0


def test_an_avatar_is_drawn_where_its_labels_say(tmp_path):
    figure, rng = Figure(dolls.write_doll(tmp_path / "a.glb")), np.random.default_rng(0)
    studio, posture = shared_studio(), figure.posture(rng)
    studio.dress(figure)
    studio.pose(posture)
    camera = look_at(figure.eyes, to_rotation([40, -30]), 2)
    shown = studio.draw(camera, 400, (100, 140), rng)[2]
    x, y, z = apply(camera @ posture.head, dolls.HEAD_CENTER * (1, -1, -1))
    rows, columns = np.nonzero(shown > 127)
    middle = columns.mean() + 0.5, rows.mean() + 0.5
    assert_allclose(middle, (70 + 400 * x / z, 50 + 400 * y / z), atol=0.7)
    assert_allclose(len(rows), np.pi * (400 * dolls.HEAD_RADIUS / z) ** 2, rtol=0.06)


def test_the_optimiser_learns(tmp_path):
    torch.manual_seed(0)
    pixels, targets = torch.randn(16, 8, 8), torch.randn(16, 1, 1, 1)
    network = models.MirrorNetwork([(32, 8, 1, 0)], [1])

    class Squares(optimize.Task):
        def __call__(self, network, rng):
            return {"square": (network(pixels) - targets).square().mean()}

    losses = Squares()
    optimize.optimize(network, losses, 500, tmp_path / "net.pt", seed=0)
    assert losses(network, None)["square"] < 0.1 * targets.var()


def shaken(network, *inputs):
    """Give a network outputs and statistics that are not trivial."""
    network.head.data.normal_(std=0.1)
    network(*inputs)
    return network.eval()


def test_the_exported_pose_networks_are_the_same_and_mirror_symmetric():
    torch.manual_seed(0)
    pixels = torch.randn(8, 64, 64)
    tutor = shaken(models.tutor_network(), pixels)
    read_back = models.Tutor(models.to_onnx(tutor, 64))
    pupil = shaken(models.pose_network(read_back), pixels)
    assert_allclose(
        read_back.read(pupil.begin(pixels)),
        tutor.read(tutor.begin(pixels)).detach(),
        atol=0.1,  # it runs in bfloat16 where the processor has that
    )
    for network in (tutor, pupil):
        expected = network(pixels).flatten(1).detach().numpy()
        exported = Network(models.to_onnx(network, 64))
        plain, mirrored = (
            exported(x.numpy())[:, : expected.shape[1]]
            for x in (pixels, pixels.flip(2))
        )
        assert_allclose(plain, expected, atol=0.03)
        mirror = network.sums * network.signs @ network.sums.inverse()
        assert_allclose(mirrored @ mirror.numpy().T, plain, atol=1e-3)


def test_the_exported_finder_is_the_same_and_mirror_symmetric():
    torch.manual_seed(0)
    inputs = torch.randn(1, 48, 64), torch.randn(1, N_COLORS, 12, 16)
    network = shaken(models.finder_network(), *inputs)
    exported = Network(models.to_onnx(network))
    plain = as_cells(exported(*(x.numpy() for x in inputs)))
    mirrored = as_cells(exported(*(x.flip(-1).numpy() for x in inputs)))
    assert_allclose(plain, as_cells(network(*inputs)).detach(), atol=0.01)
    signs = np.reshape([1, -1, 1, 1, -1], (5, 1, 1))
    assert_allclose(signs * mirrored[..., ::-1], plain, atol=1e-3)
