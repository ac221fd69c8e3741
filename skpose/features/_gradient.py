"""Small blurred images of the edges that face each way."""

from collections.abc import Iterator, Sequence
from numbers import Integral

import numpy as np

from skpose._intake import check_size
from skpose._utils._sklearn import Interval
from skpose._utils._typing import Array, Size
from skpose.features._base import ImageFeatures, position_names

# The blur's standard deviation, in cells. Like the defaults, it was chosen on
# Pointing'04 and QMUL together.
_BLUR = 0.5
# A chunk's images of all directions should stay in the cache.
_CHUNK_VALUES = 2**18


class GradientFeatures(ImageFeatures):
    """The image's gradient, split by direction, blurred and made small.

    Each pixel's gradient is shared between the two nearest of ``n_directions`` images.
    The features are the square roots of those images' Gaussian means on a grid. Unlike
    pixels, they change little if the face lies a little off. They are like HOG without
    its blocks, and work with any OpenCV. See :ref:`embeddings`.

    Parameters
    ----------
    size : (height, width) or None, default=(48, 48)
        Size to which images are resized. None keeps their size.
    n_directions : int, default=12
        Number of directions round the whole circle. The first is for edges that get
        brighter to the right, and the others follow clockwise.
    pool : (rows, columns), default=(8, 8)
        Cells of the grid, at most one per pixel.
    center_crop : float, default=1.0
        Share of the height and width that is kept, around the centre.
    normalize : bool, default=True
        Give each image zero mean and unit variance first, so that brightness and
        dtype do not matter.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers. None means 1, outside a joblib context.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    size_ : (height, width)
        Size at which images are described.

    References
    ----------
    N. Dalal and B. Triggs, "Histograms of oriented gradients for human detection", CVPR
    2005.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.features import GradientFeatures
    >>> images = np.random.default_rng(0).random((2, 128, 128))
    >>> GradientFeatures().fit_transform(images).shape
    (2, 768)
    """

    _parameter_constraints = {
        **ImageFeatures._parameter_constraints,
        "n_directions": [Interval(Integral, 2, 360, closed="both")],
        "pool": ["array-like"],
    }

    def __init__(
        self,
        *,
        size: Size | None = (48, 48),
        n_directions: int = 12,
        pool: Size = (8, 8),
        center_crop: float = 1.0,
        normalize: bool = True,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.size = size
        self.n_directions = n_directions
        self.pool = pool
        self.center_crop = center_crop
        self.normalize = normalize
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _prepare(self) -> None:
        rows, columns = check_size(self.pool, "pool")
        self._cells = min(rows, self.size_[0]), min(columns, self.size_[1])

    def _chunk_length(self) -> int:
        height, width = self.size_
        return max(_CHUNK_VALUES // (self.n_directions * height * width), 1)

    def extract(self, grey: Array) -> Array:
        n_images, height, width = grey.shape
        padded = np.pad(grey, [(0, 0), (1, 1), (1, 1)], "edge")
        right = (padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]).reshape(n_images, -1)
        down = (padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]).reshape(n_images, -1)
        strength = np.sqrt(right**2 + down**2)
        direction = np.arctan2(down, right) * (int(self.n_directions) / (2 * np.pi))
        before = np.floor(direction)
        share_of_next = strength * (direction - before)

        # Indices wrap within each image's own maps, as negative directions should.
        maps = np.zeros((n_images, self.n_directions, height * width), grey.dtype)
        starts = np.arange(self.n_directions) * height * width
        pixels = np.arange(n_images)[:, None] * maps[0].size + np.arange(height * width)
        for step, share in enumerate([strength - share_of_next, share_of_next]):
            own_map = starts.take(before.astype(np.intp) + step, mode="wrap")
            maps.reshape(-1)[pixels + own_map] = share

        rows, columns = (
            _cell_weights(side, n_cells).astype(grey.dtype)
            for side, n_cells in zip((height, width), self._cells, strict=True)
        )
        means = rows @ maps.reshape(-1, height, width) @ columns.T
        return np.sqrt(means).reshape(n_images, -1)

    def feature_names(self) -> Iterator[str]:
        for direction in range(self.n_directions):
            yield from position_names(f"direction{direction}", self._cells)


def _cell_weights(n_pixels: int, n_cells: int) -> Array:
    """Return, for each cell along a side, Gaussian weights of the pixels."""
    in_cells = (np.arange(n_pixels) + 0.5) * n_cells / n_pixels - 0.5
    distances = (in_cells - np.arange(n_cells)[:, None]) / _BLUR
    # Far smaller weights would be subnormal, which slows every product with them.
    weights = np.exp(-(distances**2) / 2) * (np.abs(distances) < 6)
    return weights / weights.sum(axis=1, keepdims=True)
