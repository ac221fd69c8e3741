"""Long hair, which few avatars have, and many backs of heads."""

import numpy as np

from skpose._utils._typing import Array
from training.avatars.figure import apply

_N_ROWS, _N_COLUMNS, _N_CROWN_ROWS = 16, 33, 8
# The middle of the skull from between the eyeballs, and its radii with hair, in metres.
_SKULL, _RADII = np.array([0, -0.02, 0.065]), np.array([0.086, 0.112, 0.108])
_CORNERS = np.arange(_N_ROWS * _N_COLUMNS).reshape(_N_ROWS, -1)[:-1, :-1].ravel()
_CELL = np.array([[0, 1, _N_COLUMNS], [1, _N_COLUMNS + 1, _N_COLUMNS]])
TRIANGLES = (_CORNERS[:, None, None] + _CELL).reshape(-1, 3).astype(np.int32)


def random_wig(eyes: Array, head: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    """Return the points, normals and texture coordinates of a wig on a moved head."""
    polar = np.linspace(0, np.pi / 2, _N_CROWN_ROWS)
    fall = np.linspace(0, 1, _N_ROWS - _N_CROWN_ROWS + 1)[1:]
    length, flare = rng.uniform(0.08, 0.3), rng.uniform(-0.3, 0.25)
    radius = np.r_[np.sin(polar), 1 + flare * fall][:, None]
    # Measured from the back. Below the hairline, the wig leaves the face free.
    reach = np.interp(range(_N_ROWS), (4, 7), (np.pi, rng.uniform(1.5, 2.2)))
    azimuth = reach[:, None] * np.linspace(-1, 1, _N_COLUMNS)
    up = np.r_[np.cos(polar), 0 * fall][:, None] + 0 * azimuth
    normals = np.dstack([radius * np.sin(azimuth), -up, radius * np.cos(azimuth)])
    points = normals * _RADII * rng.uniform(1, 1.15)
    points *= 1 + rng.normal(0, 0.02, (1, _N_COLUMNS, 1)) * (1 - up[..., None])
    hanging = np.r_[0 * polar, fall][:, None]
    points[..., 1] += length * hanging * rng.uniform(0.85, 1, _N_COLUMNS)
    points += eyes + _SKULL
    # The ends lie on the shoulders, and follow the head only in part.
    moved = apply(head, points)
    moved += 2 * length * hanging[..., None] * (points - moved)
    along = np.linspace(0, 1, _N_ROWS)[:, None] + 0 * azimuth
    uv = np.dstack([azimuth / 7 + rng.normal(0, 0.004, azimuth.shape), along])
    columns = moved, normals @ head[:3, :3].T, uv + rng.uniform(size=2)
    return tuple(column.reshape(azimuth.size, -1) for column in columns)
