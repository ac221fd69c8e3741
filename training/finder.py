"""Teach the finder on fresh patches of scenes, and on its own false faces."""

import math

import cv2
import numpy as np
import torch
from torch.nn import functional

from skpose._finding._finder import (
    CELL,
    COLOR_STEP,
    TAUGHT_SIDES,
    UNIT_SIDE,
    Level,
    as_cells,
    paste,
    prepare_level,
)
from skpose._utils._typing import Array
from skpose._windows import Window
from training.augment import blend, degrade, glare, random_blob, recolor, relight
from training.decoys import false_faces
from training.models import MirrorNetwork
from training.optimize import STEPS_PER_CHECKPOINT, Losses, Task
from training.sampling import Material, Mix, Sampler
from training.tiles import FACE, TILE_PIXELS, Scene, cut_from, halvings
from training.windows import tensor

_MIX = Mix(in_scenes=0.2, avatars=0.08, hosted=0.8, dressed=0.3, covered=0.15, backs=0)
_PATCH, _BATCH = 96, 32
# The shares of the patches that show a scene's own face, one of the network's false
# faces, any part of a scene, and a whole level that is smaller than a patch.
_ON_FACE, _ON_FALSE_FACE, _ANYWHERE, _SMALL_LEVEL = range(4)
_SHARES = (0.45, 0.28, 0.1, 0.17)
_GREY_SHARE, _GLARE_SHARE, _PASTED_SHARE = 0.26, 0.04, 0.3
# For each step of a round, so many heads are composed and so many views are searched.
# Of the false faces in those, the best are remembered for some rounds.
_HEADS_PER_STEP, _VIEWS_PER_STEP, _FALSE_PER_STEP, _REMEMBERED_ROUNDS = 5, 0.6, 0.8, 12
_CELLS = CELL * (np.arange(_PATCH // CELL) + 0.5)
_CELL_X, _CELL_Y = np.meshgrid(_CELLS, _CELLS)
_IGNORED = -1
# In radians. Four searches, a quarter of a turn apart, then cover every roll. A face
# beyond the second tilt, or of more than this side, counts as none: another turn or
# level finds it, and should win.
_MAX_TILT, _WRONG_TILT, _WRONG_SIDE = 0.9, 1.35, 66
_PASTED_RADII, _PASTED_FACES = (0.7, 1.1), 0.6


class FinderTask(Task):
    """Makes batches, and says how wrong the network is on them."""

    def __init__(self, scenes: list[Scene], material: Material) -> None:
        self._scenes, self._sampler = scenes, Sampler(material, _MIX)
        self._faces = [
            (scene, Window(*row))
            for scene in scenes
            for row in scene.windows[scene.is_sure].tolist()
        ]
        # Faces in crowds are alike, and those that are enlarged a lot are blurred.
        weights = [
            min(face.side / UNIT_SIDE, 1) ** 2 * scene.is_sure.sum() ** -0.25
            for scene, face in self._faces
        ]
        self._cumulative = np.cumsum(weights)[:-1] / sum(weights)
        self.memory = []  # of false faces: each scene's number, and a window

    def start_round(self, network: MirrorNetwork, rng: np.random.Generator) -> None:
        """Compose heads to paste, and look for new false faces."""
        n_heads, n_views, n_false = (
            math.ceil(rate * STEPS_PER_CHECKPOINT)
            for rate in (_HEADS_PER_STEP, _VIEWS_PER_STEP, _FALSE_PER_STEP)
        )
        self._heads = [halvings(self._sampler.head(rng)[0]) for _ in range(n_heads)]
        found = false_faces(network, self._scenes, n_views, n_false, rng)
        self.memory += [(index, *map(float, window)) for index, window in found]
        del self.memory[: -_REMEMBERED_ROUNDS * n_false]

    def __call__(self, network: MirrorNetwork, rng: np.random.Generator) -> Losses:
        kinds = rng.choice(len(_SHARES), _BATCH, p=_SHARES)
        examples = [self.example(kind, rng) for kind in kinds]
        detail, colors, targets = map(tensor, zip(*examples, strict=True))
        output, labels = as_cells(network(detail, colors)), targets[:, 0]
        logits, is_face = output[:, 0], labels == 1
        n_faces = is_face.sum().clamp(min=1)
        # Focal loss (Lin et al., 2017): the many easy cells count for little.
        wrong = torch.where(is_face, -logits, logits)
        focal = torch.sigmoid(wrong) ** 2 * functional.softplus(wrong)
        errors = (output - targets)[:, 1:].permute(0, 2, 3, 1)[is_face].abs()
        return {
            "face": focal[labels != _IGNORED].sum() / n_faces,
            "window": (errors * torch.tensor([0.4, 0.4, 1, 0.6])).sum() / n_faces / 3,
        }

    def example(self, kind: int, rng: np.random.Generator) -> tuple[Array, ...]:
        """Return a patch as the network gets it, and each cell's label and window."""
        pixels, corner, targets = self.picture(kind, rng)
        level = prepare_level(pixels)
        if level.detail.shape == (_PATCH, _PATCH):
            return *level, targets
        return _on_sheet(level, corner, targets, rng)

    def picture(self, kind: int, rng: np.random.Generator) -> tuple[Array, ...]:
        """Return a patch or a part of one, its corner, and the patch's targets."""
        scene, view, subject = self._view(kind, rng)
        patch = cut_from(scene.copies, view, _PATCH)
        targets = np.zeros((5, *_CELL_X.shape), np.float32)
        faces, size = _faces_in_view(scene, view), np.full(2, _PATCH)
        for face, is_sure in faces:
            _mark(targets, face, is_sure)
        taken, places, corner = [face for face, _ in faces], [], np.zeros(2, int)
        if kind == _ON_FALSE_FACE:
            taken += [subject]
        if kind == _SMALL_LEVEL and not taken:
            size = rng.choice([24, 24, 48, 48, 72]) * np.ones(2, int)
            size[rng.integers(2)] += CELL * rng.integers(4) * rng.integers(2)
            corner += COLOR_STEP * rng.integers(2, size=2) * (size < _PATCH)
            if rng.uniform() < 0.92:
                places = [_random_place(corner, size, rng)]
        elif rng.uniform() < _PASTED_SHARE:
            n_places = rng.integers(1, 5)
            places = [_random_place(corner, size, rng) for _ in range(n_places)]
        for place in places:
            if all(place.distance(other) > 0.85 for other in taken):
                self._paste(patch, targets, place, taken, rng)
                taken.append(place)
        (top, left), (bottom, right) = corner, corner + size
        pixels = np.float32(patch[top:bottom, left:right])
        pixels = relight(recolor(pixels, _GREY_SHARE, rng), rng)
        if taken and rng.uniform() < _GLARE_SHARE:
            x, y, side, tilt = taken[-1]
            pixels = glare(pixels, Window(x - left, y - top, side, tilt), rng)
        pixels = degrade(pixels, 1.8, 0.33, rng)
        if size.min() == _PATCH and rng.uniform() < 0.7:
            # A whole level mostly has a darker pixel than any one patch of it has.
            pixels[0, 0] = max(pixels.min(), 0) * rng.uniform() ** 2
        return pixels, corner, targets

    def _view(
        self, kind: int, rng: np.random.Generator
    ) -> tuple[Scene, Window, Window]:
        """Draw a scene, the square that a patch shows, and what it is chosen for."""
        if kind == _ON_FACE:
            scene, face = self._faces[self._cumulative.searchsorted(rng.uniform())]
            side, turn = _random_side(rng), rng.normal(0, 0.17) - face.tilt
            if rng.uniform() < 0.1:
                turn = rng.uniform(-np.pi, np.pi)
        elif kind == _ON_FALSE_FACE:
            index, *window = self.memory[rng.integers(len(self.memory))]
            scene, face = self._scenes[index], Window(*window)
            side, turn = _random_side(rng), rng.normal(0, 0.15)
        else:
            scene = self._scenes[rng.integers(len(self._scenes))]
            view = scene.random_window((0.8 * _PATCH, 600), rng)
            quarters = rng.integers(4) * (rng.uniform() < 0.2)
            return scene, view.moved(0, 0, 0, quarters * math.pi / 2), view
        right, down = rng.uniform(-0.36, 0.36, 2)
        subject = Window(_PATCH * (0.5 - right), _PATCH * (0.5 - down), side)
        view = face.moved(0, 0, math.log(_PATCH / side), turn)
        return scene, view.moved(right, down, 0, 0), subject

    def _paste(
        self,
        patch: Array,
        targets: Array,
        place: Window,
        spared: list[Window],
        rng: np.random.Generator,
    ) -> None:
        """Paste a face, or sometimes a decoy, so that the seam gives nothing away."""
        kind, tilt = rng.uniform(), rng.normal(0, 0.2)
        if is_face := kind < _PASTED_FACES:
            copies = self._heads[rng.integers(len(self._heads))]
        else:
            copies = halvings(self._sampler.background(rng))
        if kind < 0.12:
            tilt = rng.uniform(-1, 1) * (np.pi if kind < 0.035 else _MAX_TILT)
        half = math.ceil(place.side * TILE_PIXELS / FACE.side / 2)
        view = Window(FACE.x, FACE.y, 2 * half * FACE.side / place.side, -tilt)
        x, y = int(place.x), int(place.y)
        left, top = max(x - half, 0), max(y - half, 0)
        there = np.s_[top : y + half, left : x + half]
        shown = np.s_[
            max(half - y, 0) : _PATCH + half - y, max(half - x, 0) : _PATCH + half - x
        ]
        pixels, share = (
            cut_from(layer, view, 2 * half)[shown].copy()
            for layer in (copies, [random_blob(_PASTED_RADII, rng)])
        )
        for other in spared:
            center = round(other.x) - left, round(other.y) - top
            cv2.circle(share, center, round(0.55 * other.side), 0, -1)
        pixels = cv2.convertScaleAbs(pixels, None, rng.uniform(0.6, 1.1))
        patch[there] = blend(pixels, patch[there], share)
        if is_face:
            _mark(targets, place._replace(tilt=tilt), True)


def _random_side(rng: np.random.Generator) -> float:
    least, most = TAUGHT_SIDES
    # The smallest are mere blobs. Too many would teach that every blob is a face.
    return least * (most / least) ** rng.beta(1.5, 1.25)


def _on_sheet(
    level: Level, corner: Array, targets: Array, rng: np.random.Generator
) -> tuple[Array, ...]:
    """Lay a small level out as a search does: at an edge, or beside another."""
    sheet = Level.blank(_PATCH, _PATCH)
    cells = -(-(corner + level.detail.shape) // CELL)
    room = _PATCH // CELL - cells
    starts = [np.array([rng.choice([0, n, rng.integers(n + 1)]) for n in room])]
    step = (cells + 1) * rng.permutation([1, 0])
    starts += [
        s for s in (starts[0] - step, starts[0] + step) if all(s == s.clip(0, room))
    ]
    moved, (rows, columns) = np.zeros_like(targets), cells
    for row, column in starts[:2]:
        paste(level, sheet, corner[0] + CELL * row, corner[1] + CELL * column)
        own = targets[:, :rows, :columns]
        moved[:, row : row + rows, column : column + columns] = own
    return *sheet, moved


def _random_place(corner: Array, size: Array, rng: np.random.Generator) -> Window:
    """Draw a place in a part of a patch. A face may fill a small level."""
    side = _random_side(rng)
    if size.min() <= 48 and rng.uniform() < 0.6:
        side = min(rng.uniform(0.6, 1.2) * size.min(), rng.uniform(34, TAUGHT_SIDES[1]))
    room = np.maximum(size / 2 - 0.35 * side, 1.5)
    y, x = np.rint(corner + size / 2 + rng.uniform(-room, room)).tolist()
    return Window(x, y, side)


def _faces_in_view(scene: Scene, view: Window) -> list[tuple[Window, bool]]:
    """Return the scene's own faces in the patch's pixels, and whether each is sure."""
    zoom, turn = _PATCH / view.side, complex(np.exp(-1j * view.tilt))
    faces = []
    for (x, y, side, tilt), is_sure in zip(
        scene.windows.tolist(), scene.is_sure, strict=True
    ):
        offset = zoom * turn * complex(x - view.x, y - view.y)
        beyond = max(abs(offset.real), abs(offset.imag)) - _PATCH / 2
        if beyond < zoom * side / 2:
            x, y = _PATCH / 2 + offset.real, _PATCH / 2 + offset.imag
            tilt = math.remainder(tilt - view.tilt, math.tau)
            faces.append((Window(x, y, zoom * side, tilt), is_sure and beyond < 0))
    return faces


def _mark(targets: Array, face: Window, is_sure: bool) -> None:
    """Label the cells at a face's centre, and ignore those round them."""
    if face.side > _WRONG_SIDE or (is_sure and abs(face.tilt) > _WRONG_TILT):
        return
    right, down = face.x - _CELL_X, face.y - _CELL_Y
    distance = np.maximum(np.abs(right), np.abs(down))
    near = distance < max(0.45 * face.side, 1.1 * CELL)
    targets[0, near & (targets[0] == 0)] = _IGNORED
    is_taught = TAUGHT_SIDES[0] <= face.side <= TAUGHT_SIDES[1]
    if is_sure and is_taught and abs(face.tilt) < _MAX_TILT:
        central = distance <= max(0.2 * face.side, 0.65 * CELL)
        targets[0, central] = 1
        targets[1, central] = right[central] / CELL
        targets[2, central] = down[central] / CELL
        targets[3, central] = math.log(face.side / UNIT_SIDE)
        targets[4, central] = face.tilt
