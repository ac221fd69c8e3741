"""Histograms of oriented gradients."""

from collections.abc import Iterator, Sequence
from numbers import Integral

import cv2
import numpy as np

from skpose._utils._opencv import require_opencv
from skpose._utils._sklearn import Interval
from skpose._utils._typing import Array, Size
from skpose.features._contexts import ContextFeatures

# OpenCV takes 8 bits: this many grey levels make one standard deviation.
_LEVELS_PER_DEVIATION = 40


class HOGFeatures(ContextFeatures):
    """Histograms of oriented gradients of concentric parts of the image.

    Each context is resized to ``size`` and described by OpenCV's HOG, with blocks of
    2x2 cells that overlap by one cell. See :ref:`pose-pipeline`.

    Parameters
    ----------
    size : (height, width) or None, default=(48, 48)
        Size to which each context is resized. None keeps the images' size. Pixels
        beyond the last whole cell are left out.
    contexts : sequence of float, default=(0.92, 0.62, 0.42)
        Shares of the height and width to describe. For a loose crop, the defaults
        are the head, the face and its inner part.
    cell : int, default=8
        Side of a cell in pixels.
    n_bins : int, default=12
        Number of orientations.
    signed : bool, default=True
        Tell dark-to-light edges from light-to-dark ones.
    center_crop : float, default=1.0
        Share of the height and width that is kept, around the centre.
    normalize : bool, default=True
        Give each image zero mean and unit variance first, so that brightness and
        dtype do not matter. Otherwise pixels are rounded and clipped to 0..255.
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
    >>> from skpose.features import HOGFeatures
    >>> images = np.random.default_rng(0).random((2, 128, 128))
    >>> HOGFeatures().fit_transform(images).shape
    (2, 3600)
    """

    _parameter_constraints = {
        **ContextFeatures._parameter_constraints,
        "cell": [Interval(Integral, 2, None, closed="left")],
        "n_bins": [Interval(Integral, 2, 180, closed="both")],
        "signed": ["boolean"],
    }

    def __init__(
        self,
        *,
        size: Size | None = (48, 48),
        contexts: Sequence[float] = (0.92, 0.62, 0.42),
        cell: int = 8,
        n_bins: int = 12,
        signed: bool = True,
        center_crop: float = 1.0,
        normalize: bool = True,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.size = size
        self.contexts = contexts
        self.cell = cell
        self.n_bins = n_bins
        self.signed = signed
        self.center_crop = center_crop
        self.normalize = normalize
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _prepare(self) -> None:
        require_opencv("HOGDescriptor")
        super()._prepare()
        if min(self.size_) < 2 * self.cell:
            raise ValueError(
                f"Images of size {self.size_} do not hold 2x2 cells of {self.cell} "
                "pixels. Raise size, or lower cell."
            )

    def extract(self, grey: Array) -> Array:
        n_images, height, width = grey.shape
        gain, offset = (_LEVELS_PER_DEVIATION, 128) if self.normalize else (1, 0)
        rows = grey.reshape(n_images, -1)
        pixels = cv2.addWeighted(rows, gain, rows, 0, offset, dtype=cv2.CV_8U)
        # One call on the images placed below each other. A mirrored row above and
        # below each keeps their gradients apart.
        stacked = pixels.reshape(grey.shape)[:, [1, *range(height), height - 2]]
        corners = [(0, top) for top in range(1, n_images * (height + 2), height + 2)]
        features = self._descriptor().compute(
            stacked.reshape(-1, width), locations=corners
        )
        return features.reshape(n_images, -1)

    def _descriptor(self) -> cv2.HOGDescriptor:
        cell = self.cell
        return require_opencv("HOGDescriptor")(
            _winSize=[side // cell * cell for side in self.size_[::-1]],
            _blockSize=(2 * cell, 2 * cell),
            _blockStride=(cell, cell),
            _cellSize=(cell, cell),
            _nbins=self.n_bins,
            _gammaCorrection=False,
            _signedGradient=bool(self.signed),
        )

    def feature_names(self) -> Iterator[str]:
        n_rows, n_columns = (side // self.cell - 1 for side in self.size_)
        # OpenCV lists blocks, and the cells in them, column by column.
        layout = len(self.contexts), n_columns, n_rows, 2, 2, self.n_bins
        for context, column, row, x, y, orientation in np.ndindex(layout):
            yield f"context{context}_r{row}_c{column}_cell{y}{x}_bin{orientation}"
