"""Teach the proposal network on patches of scenes, with faces pasted in."""

import math

import numpy as np
import torch
from torch.nn import functional

from skpose._networks._proposals import STRIDE, TAUGHT_SIDES, UNIT_SIDE, prepare_level
from skpose._utils._typing import Array
from skpose._windows import Window, cut
from training.augment import blend, degrade, random_blob, relight
from training.label import SURE_SCORE
from training.models import MirrorNetwork
from training.optimize import STEPS_PER_CHECKPOINT, Losses
from training.sampling import Material, Mix, Sampler
from training.tiles import FACE, TILE_PIXELS, Scene

_MIX = Mix(
    in_scenes=0.25, avatars=0.15, hosted=0.9, dressed=0.4, covered=0.2, with_backs=False
)
_PATCH = 96
# A patch takes longer to make than to learn from, so each is shown about four times.
_BATCH, _N_FRESH = 32, 8
_CELLS = STRIDE * (np.arange(_PATCH // STRIDE) + 0.5)
_CELL_X, _CELL_Y = np.meshgrid(_CELLS, _CELLS)
_IGNORED = -1
# In radians. Four searches, a quarter of a turn apart, then cover every roll.
_MAX_TILT = 0.9
_PASTED_RADII, _FACE_RADII = (0.7, 1.1), (0.5, 0.55)


class ProposalTask:
    """Makes batches, and says how wrong the network is on them."""

    def __init__(self, scenes: list[Scene], material: Material) -> None:
        self._scenes, self._sampler = scenes, Sampler(material, _MIX)
        self._examples: list[tuple[Array, Array]] = []

    def start_round(self, network: MirrorNetwork, rng: np.random.Generator) -> None:
        """Make the patches that are shown until the next checkpoint."""
        n_patches = _N_FRESH * STEPS_PER_CHECKPOINT
        self._examples = [self.example(rng) for _ in range(n_patches)]

    def __call__(self, network: MirrorNetwork, rng: np.random.Generator) -> Losses:
        examples = [
            self._examples[i] for i in rng.integers(len(self._examples), size=_BATCH)
        ]
        patches, targets = (
            torch.from_numpy(np.array(x)) for x in zip(*examples, strict=True)
        )
        output, labels = network(patches), targets[:, 0]
        logits, is_face = output[:, 0], labels == 1
        n_faces = is_face.sum().clamp(min=1)
        # Focal loss (Lin et al., 2017): the many easy cells count for little.
        wrong = torch.where(is_face, -logits, logits)
        focal = torch.sigmoid(wrong) ** 2 * functional.softplus(wrong)
        errors = (output - targets)[:, 1:].permute(0, 2, 3, 1)[is_face].abs()
        return {
            "face": focal[labels != _IGNORED].sum() / n_faces,
            "window": (errors * torch.tensor([0.3, 0.3, 1, 0.5])).sum() / n_faces / 3,
        }

    def example(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a prepared patch, and each cell's label and window."""
        scene = self._scenes[rng.integers(len(self._scenes))]
        view = _choose_view(scene, rng)
        patch = cut(scene.grey, view, _PATCH)
        targets = np.zeros((5, *_CELL_X.shape), np.float32)
        placed, free = [], np.ones_like(patch)
        for face, is_sure in _faces_in_view(scene, view):
            _mark(targets, face, is_sure)
            placed.append(face)
            left, top = (max(round(value - face.side / 2), 0) for value in face[:2])
            right, bottom = (max(round(value + face.side / 2), 0) for value in face[:2])
            free[top:bottom, left:right] = 0

        # The coarsest levels of a pyramid are small, and a face may fill one.
        size = np.full(2, _PATCH)
        if rng.uniform() < 0.2 and not placed:
            size = 2 * (
                rng.integers(13, 30) + rng.integers(0, 12, 2) * rng.integers(0, 2, 2)
            )
        for _ in range(rng.integers(9) if size.min() == _PATCH else 1):
            side = math.exp(rng.uniform(*np.log(TAUGHT_SIDES)))
            if size.min() < 40:
                side = rng.uniform(14, TAUGHT_SIDES[1])
            room = np.maximum(size / 2 - 0.25 * side, 0)
            y, x = np.rint(_PATCH / 2 + rng.uniform(-room, room)).tolist()
            if all(
                math.hypot(x - other.x, y - other.y) > 0.55 * (side + other.side)
                for other in placed
            ):
                placed.append(Window(x, y, side))
                self._paste(patch, free, targets, placed[-1], rng)
        patch = degrade(relight(patch, rng), 2.0, 0.5, rng)
        top, left = (_PATCH - size) // 2
        inner = patch[top : _PATCH - top, left : _PATCH - left]
        return prepare_level(np.ascontiguousarray(inner), patch.shape), targets

    def _paste(
        self,
        patch: Array,
        free: Array,
        targets: Array,
        place: Window,
        rng: np.random.Generator,
    ) -> None:
        """Paste a face, or sometimes a decoy, so that the seam gives nothing away."""
        is_face = rng.uniform() < 0.75
        tile = self._sampler.head(rng)[0] if is_face else self._sampler.background(rng)
        is_tilted = rng.uniform() < 0.25
        tilt = rng.uniform(-_MAX_TILT, _MAX_TILT) if is_tilted else rng.normal(0, 0.2)
        half = math.ceil(place.side * TILE_PIXELS / FACE.side / 2)
        view = Window(FACE.x, FACE.y, 2 * half * FACE.side / place.side, -tilt)
        x, y = int(place.x), int(place.y)
        there = np.s_[max(y - half, 0) : y + half, max(x - half, 0) : x + half]
        shown = np.s_[
            max(half - y, 0) : _PATCH + half - y, max(half - x, 0) : _PATCH + half - x
        ]
        pixels, share, face = (
            cut(layer, view, 2 * half)[shown]
            for layer in (
                tile,
                random_blob(_PASTED_RADII, rng),
                random_blob(_FACE_RADII, rng),
            )
        )
        pixels *= rng.uniform(0.6, 1.1)
        patch[there] = blend(pixels, patch[there], share * free[there])
        free[there] *= 1 - face
        if is_face:
            _mark(targets, place._replace(tilt=tilt), True)


def _choose_view(scene: Scene, rng: np.random.Generator) -> Window:
    """Draw a random square of the scene, or often one that shows a face well."""
    sure = scene.windows[scene.photo.faces["score"] >= SURE_SCORE]
    if not len(sure) or rng.uniform() < 0.35:
        view = scene.random_window((_PATCH, 900), rng)
        quarters = rng.integers(4) * (rng.uniform() < 0.2)
        return view.moved(0, 0, 0, quarters * math.pi / 2)
    face = Window(*rng.choice(sure)[:3])
    log_zoom = math.log(_PATCH) - rng.uniform(*np.log(TAUGHT_SIDES))
    view = face.moved(0, 0, log_zoom, rng.normal(0, 0.2))
    return view.moved(*rng.uniform(-0.4, 0.4, 2), 0, 0)


def _faces_in_view(scene: Scene, view: Window) -> list[tuple[Window, bool]]:
    """Return the scene's own faces in the patch's pixels, and whether each is sure."""
    zoom, turn = _PATCH / view.side, np.exp(-1j * view.tilt)
    faces = []
    for (x, y, side, tilt), score in zip(
        scene.windows.tolist(), scene.photo.faces["score"], strict=True
    ):
        offset = zoom * turn * complex(x - view.x, y - view.y)
        if max(abs(offset.real), abs(offset.imag)) < (_PATCH + zoom * side) / 2:
            x, y = _PATCH / 2 + offset.real, _PATCH / 2 + offset.imag
            face = Window(x, y, zoom * side, tilt - view.tilt)
            faces.append((face, score >= SURE_SCORE and abs(face.tilt) < _MAX_TILT))
    return faces


def _mark(targets: Array, face: Window, is_sure: bool) -> None:
    """Label the cells at a face's centre, and ignore those round them."""
    right, down = face.x - _CELL_X, face.y - _CELL_Y
    distance = np.maximum(np.abs(right), np.abs(down))
    near = distance < max(0.45 * face.side, 1.1 * STRIDE)
    targets[0, near & (targets[0] == 0)] = _IGNORED
    if is_sure and TAUGHT_SIDES[0] <= face.side <= TAUGHT_SIDES[1]:
        central = distance <= max(0.17 * face.side, 0.6 * STRIDE)
        targets[0, central] = 1
        targets[1, central] = right[central] / STRIDE
        targets[2, central] = down[central] / STRIDE
        targets[3, central] = math.log(face.side / UNIT_SIDE)
        targets[4, central] = face.tilt
