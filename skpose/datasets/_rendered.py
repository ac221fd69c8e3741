"""Rendered heads with exact angles."""

from functools import partial
from numbers import Integral, Real
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch, check_array, check_random_state

from skpose._geometry import head_rotation
from skpose._intake import check_size
from skpose._labels import encode_labels
from skpose._parallel import map_chunks
from skpose._pixels import crop_box, resize
from skpose._sklearn import Interval, validate_params
from skpose._typing import Array, Size
from skpose.datasets._head_model import Surface, make_person

_ANGLE_LIMITS = np.array([90, 60])
# Heads are drawn on a square canvas this many half head widths across.
_CANVAS_UNITS = 5.4
_MAX_CANVAS = 256
_CROP_UNITS = 4.0
_FACE_CENTER = np.array([0, -0.25, 0.45])
_FACE_SIDES = np.array([1.8, 2.2])
_IMAGES_PER_CHUNK = 256

_DESCR = """\
Rendered heads (synthetic)

Each person is a random 3-D head, drawn at exact angles under random light against a
random background. Results on them say little about accuracy on photographs.
"""


@validate_params(
    {
        "n_subjects": [Interval(Integral, 1, None, closed="left")],
        "poses": [Interval(Integral, 1, None, closed="left"), "array-like", None],
        "size": ["array-like", None],
        "crop": ["boolean"],
        "color": ["boolean"],
        "noise": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    },
    prefer_skip_nested_validation=True,
)
def make_heads(
    n_subjects: int = 10,
    *,
    poses: int | ArrayLike | None = None,
    size: Size | None = None,
    crop: bool = True,
    color: bool = False,
    noise: float = 2.0,
    random_state: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Render heads at exact angles, with varying identity, light and background.

    Parameters
    ----------
    n_subjects : int, default=10
        Number of people.
    poses : int or array-like of shape (n_poses, 2), default=None
        The (yaw, pitch) pairs in which everyone is drawn, within ±90 and ±60 degrees;
        or a number of random poses per person. None is a grid of 65: yaw in steps of
        15 and pitch in steps of 30.
    size : (height, width), default=None
        Size of the images. None is (64, 64) for crops and (240, 320) for frames.
    crop : bool, default=True
        Frame the head as Pointing'04 crops do, or else place it, smaller and off
        centre, in a whole frame.
    color : bool, default=False
        Return RGB instead of grey images.
    noise : float, default=2.0
        Standard deviation of the sensor noise, in grey levels.
    random_state : int or RandomState instance, default=None
        Pass an integer for the same images on every call.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    data : :class:`~sklearn.utils.Bunch`
        uint8 ``images``, ``angles`` of shape (n, 2), ``target`` (the pose class),
        ``subjects``, ``boxes`` (the face in each image) and ``DESCR``.

    Examples
    --------
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(2, poses=[(0, 0), (45, -15)], random_state=0)
    >>> heads.images.shape, heads.angles[1]
    ((4, 64, 64), array([ 45., -15.]))
    """
    if size is None:
        size = (64, 64) if crop else (240, 320)
    size = check_size(size)
    seed = check_random_state(random_state).randint(2**31 - 1)
    rng = np.random.default_rng(seed)
    angles = _list_poses(poses, n_subjects, rng)
    n_poses = len(angles) // n_subjects
    subjects = np.repeat(np.arange(n_subjects), n_poses)

    # Pixels per unit, and the position of the face's centre, in each image.
    zoom, jitter = ((0.95, 1.05), 0.02) if crop else ((0.55, 0.75), 0.12)
    scales = min(size) / _CROP_UNITS * rng.uniform(*zoom, (len(angles), 1))
    centers = rng.uniform(0.5 - jitter, 0.5 + jitter, (len(angles), 2)) * size[::-1]
    boxes = np.hstack([centers - scales * _FACE_SIDES / 2, scales * _FACE_SIDES])

    canvas = int(
        np.clip(_CANVAS_UNITS * min(size) / _CROP_UNITS * zoom[1], 64, _MAX_CANVAS)
    )
    render = partial(
        _render_chunk, seed=seed, size=size, canvas=canvas, color=color, noise=noise
    )
    starts = np.flatnonzero(np.arange(len(angles)) % n_poses % _IMAGES_PER_CHUNK == 0)
    images = map_chunks(
        render,
        np.arange(len(angles)),
        subjects,
        angles,
        boxes,
        bounds=[*starts.tolist(), len(angles)],
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return Bunch(
        images=images,
        angles=angles,
        target=encode_labels(angles),
        subjects=subjects,
        boxes=boxes,
        DESCR=_DESCR,
    )


def _list_poses(poses: Any, n_subjects: int, rng: np.random.Generator) -> Array:
    if isinstance(poses, Integral):
        return rng.uniform(-_ANGLE_LIMITS, _ANGLE_LIMITS, (n_subjects * int(poses), 2))
    if poses is None:
        poses = [(y, p) for y in range(-90, 91, 15) for p in range(-60, 61, 30)]
    poses = check_array(poses, ensure_2d=False, dtype=np.float64, input_name="poses")
    if poses.shape[1:] != (2,) or (np.abs(poses) > _ANGLE_LIMITS).any():
        raise ValueError(
            "poses must be (yaw, pitch) pairs, with yaw within ±90 and pitch within "
            "±60 degrees."
        )
    return np.tile(poses, (n_subjects, 1))


def _render_chunk(
    indices: Array,
    subjects: Array,
    angles: Array,
    boxes: Array,
    *,
    seed: int,
    size: Size,
    canvas: int,
    color: bool,
    noise: float,
) -> Array:
    """Render images of one person."""
    person_rng = np.random.default_rng([seed, 0, subjects[0]])
    head, body = make_person(person_rng, spacing=0.62 * _CANVAS_UNITS / canvas)
    body_depth, body_normals, body_colors = _draw(body, np.eye(3), canvas)
    images = []
    for index, pose, box in zip(indices, angles, boxes, strict=True):
        rng = np.random.default_rng([seed, 1, index])
        rotation = head_rotation(*pose)
        depth, normals, colors = _draw(head, rotation, canvas)
        behind = depth < body_depth
        cv2.copyTo(body_normals, behind.view(np.uint8), normals)
        cv2.copyTo(body_colors, behind.view(np.uint8), colors)
        coverage = (np.maximum(depth, body_depth) > 0).astype(np.float32)
        lit = colors * (coverage * _shading(normals, rng))[..., None]
        layer = cv2.merge([lit if color else lit @ np.full(3, 1 / 3, "f4"), coverage])
        image = _compose(layer, _view(rotation, box, size, canvas), size, rng)
        image += noise * rng.standard_normal(image.shape, np.float32)
        images.append(np.rint(image.clip(0, 255)).astype(np.uint8))
    return np.stack(images) if color else np.stack(images)[..., 0]


def _draw(surface: Surface, rotation: Array, canvas: int) -> tuple[Array, Array, Array]:
    """Return each pixel's depth (0 where empty), normal and colour."""
    rotation = rotation.astype(np.float32)
    to_canvas = rotation * np.array([[1], [-1], [1]], "f4") * (canvas / _CANVAS_UNITS)
    column, row, depth = to_canvas @ surface.points.T + canvas / 2
    pixel = row.astype(np.int32).clip(0, canvas - 1) * canvas + column.astype(np.int32)
    # Depth above the point's number in one integer makes a maximum the z-buffer.
    keys = (depth * 256).astype(np.int64) << 32 | np.arange(len(depth))
    buffer = np.zeros(canvas**2, np.int64)
    np.maximum.at(buffer, pixel, keys)
    nearest = (buffer & 0xFFFFFFFF).reshape(canvas, canvas)
    return (
        (buffer >> 32).reshape(canvas, canvas),
        cv2.transform(surface.normals.take(nearest, axis=0), rotation),
        surface.colors.take(nearest, axis=0),
    )


def _shading(normals: Array, rng: np.random.Generator) -> Array:
    """Lambertian shading from ambient light and one lamp, mostly in front and above."""
    lamp = rng.uniform((-0.6, 0.1, 1), (0.6, 0.7, 1))
    diffuse = np.maximum(normals @ (lamp / np.linalg.norm(lamp)).astype(np.float32), 0)
    ambient = rng.uniform(0.3, 0.5)
    return 255 * rng.uniform(0.85, 1.1) * (ambient + (1 - ambient) * diffuse)


def _view(rotation: Array, box: Array, size: Size, canvas: int) -> Array:
    """Return the box of the canvas that the image shows, given where its face is."""
    unit = canvas / _CANVAS_UNITS
    face = canvas / 2 + unit * (rotation @ _FACE_CENTER)[:2] * (1, -1)
    step = unit * _FACE_SIDES[0] / box[2]
    return np.array([*(face - step * (box[:2] + box[2:] / 2)), *(step * np.flip(size))])


def _compose(layer: Array, view: Array, size: Size, rng: np.random.Generator) -> Array:
    """Lay the figure, whose last channel is its coverage, over a smooth background."""
    figure = crop_box(cv2.GaussianBlur(layer, (3, 3), 0.55), view, size)
    tint = rng.uniform(50, 220) * rng.uniform(0.85, 1.1, layer.shape[2] - 1)
    blotches = tint * rng.uniform(0.85, 1.15, (3, 3, 1))
    background = resize(blotches.astype(np.float32), size)
    return figure[..., :-1] + (1 - figure[..., -1:]) * background
