"""Axes, and sheets of small pictures on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._utils._typing import Array
from skpose._windows import resize, to_grey

_THUMBNAIL_SIDE = 256


def start(ax: Any, figsize: tuple[float, float] | None = None) -> Bunch:
    """Return the axes to draw on, and their figure."""
    ax = new_axes(1, figsize) if ax is None else ax
    return Bunch(ax=ax, figure=ax.figure)


def new_axes(n_rows: int, figsize: tuple[float, float] | None) -> Any:
    """Return the axes of a new figure, one above the other."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "skpose.plot needs matplotlib. Install it with: pip install matplotlib"
        ) from error
    return plt.subplots(n_rows, sharex=True, figsize=figsize, layout="constrained")[1]


def draw_sheet(
    images: Sequence[Array] | Array,
    captions: Sequence[str],
    n_columns: int | None,
    ax: Any,
) -> Bunch:
    """Lay images out in unit squares, with captions below. Also returns ``centers``."""
    n_columns = min(
        n_columns or max(math.ceil(math.sqrt(2 * len(images))), 4), len(images)
    )
    n_rows = math.ceil(len(images) / n_columns)
    n_lines = max(len(caption.splitlines()) for caption in captions)
    spacing = np.array([1.06, 1.06 + 0.11 * n_lines])
    extent = spacing * (n_columns, n_rows)
    sheet = start(ax, (1.4 * extent[0] + 0.2, 1.4 * extent[1] + 0.4))
    rows, columns = np.divmod(np.arange(len(images)), n_columns)
    sheet.update(images=[], captions=[], centers=np.c_[columns, rows] * spacing + 0.5)
    for image, caption, (x, y) in zip(images, captions, sheet.centers, strict=True):
        dy, dx = np.array(image.shape[:2]) / max(image.shape[:2]) / 2
        box = x - dx, x + dx, y + dy, y - dy
        sheet.images.append(sheet.ax.imshow(_thumbnail(image), "gray", extent=box))
        # File names may hold dollar signs, which are not mathematics.
        style = {"ha": "center", "va": "top", "size": 8, "parse_math": False}
        sheet.captions.append(sheet.ax.text(x, y + dy + 0.02, caption, **style))
    sheet.ax.set(xlim=(-0.03, extent[0] - 0.03), ylim=(extent[1] - 0.03, -0.03))
    sheet.ax.set_axis_off()
    return sheet


def _thumbnail(image: Array) -> Array:
    """Return a small picture in 0..1, whatever the dtype and brightness scale."""
    zoom = min(_THUMBNAIL_SIDE / max(image.shape[:2]), 1)
    height, width = (max(round(side * zoom), 1) for side in image.shape[:2])
    small = resize(image, (height, width)).astype(np.float64)
    small = small[..., :3] if small.shape[2:] > (1,) else to_grey(small)
    return (small - small.min()) / (np.ptp(small) or 1)
