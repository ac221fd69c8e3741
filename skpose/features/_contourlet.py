"""Contourlet coefficients as features."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from numbers import Integral, Real

import numpy as np

from skpose._intake import check_size
from skpose._utils._sklearn import Interval, StrOptions
from skpose._utils._typing import Array, Size
from skpose._windows import resize
from skpose.contourlet._sizes import (
    band_shapes,
    check_levels,
    check_splittable,
    nearest_size,
)
from skpose.contourlet._transform import FILTER_CONSTRAINTS, analyze
from skpose.features._base import join_bands, position_names
from skpose.features._contexts import ContextFeatures

_PAPER_SIZE, _PAPER_LEVELS = (120, 90), (0, 1)
_CHUNK_PIXELS = 2**18


class ContourletFeatures(ContextFeatures):
    """Bands of the contourlet transform.

    The defaults give the 2760 features of Tofighi, Kalbkhani, Shayesteh and
    Ghasemzadeh (2012): the four 30x23 bands. See :ref:`contourlets`.

    Parameters
    ----------
    size : (height, width) or None, default=(120, 90)
        Size to which images are resized. None keeps their size. The default moves to
        the nearest size that ``levels`` can split.
    levels : sequence of int, default=(0, 1)
        Directional depth per scale, coarse to fine, as in
        :func:`~skpose.contourlet.decompose`.
    pyramid : {"9-7", "5-3"}, default="9-7"
        Filters of the multiscale stage.
    directional : {"pkva", "cd", "haar"}, default="pkva"
        Filters of the directional stage.
    scales : sequence of int, "all", "bands" or "auto", default="auto"
        Scales to keep: 0 is the lowpass, 1 the coarsest bands and ``len(levels)``
        the finest. The others are not computed. "bands" is all but the lowpass. "auto"
        is the paper's (0, 1) for the paper's levels, and "all" for any others.
    output : {"coefficients", "magnitude", "energy"}, default="coefficients"
        The coefficients, their absolute values, or their root mean square in each
        cell of ``pool``. The lowpass keeps its sign, and is averaged in each cell.
    pool : (rows, columns), default=(8, 8)
        Cells per band for ``output="energy"``, at most one per coefficient.
    power : float, default=1.0
        Exponent for magnitudes and energies. 0.5 keeps a few strong edges, such as
        the outline of the hair, from outweighing the face.
    contexts : sequence of float, default=(1.0,)
        Shares of the height and width to describe, around the centre. Each is resized
        to ``size``, and their features are joined.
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
    M. Tofighi, H. Kalbkhani, M. G. Shayesteh and M. Ghasemzadeh, "Robust head pose
    estimation using contourlet transform", arXiv:1204.5431, 2012.

    M. N. Do and M. Vetterli, "The contourlet transform: an efficient directional
    multiresolution image representation", IEEE Transactions on Image Processing 14(12),
    2005.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.features import ContourletFeatures
    >>> images = np.random.default_rng(0).random((2, 128, 128))
    >>> features = ContourletFeatures().fit(images)
    >>> features.transform(images).shape
    (2, 2760)
    >>> features.get_feature_names_out()[[0, -1]]
    array(['scale0_band0_r0_c0', 'scale1_band2_r29_c22'], dtype=object)
    """

    _parameter_constraints = {
        **ContextFeatures._parameter_constraints,
        **FILTER_CONSTRAINTS,
        "levels": ["array-like"],
        "scales": ["array-like", StrOptions({"all", "bands", "auto"})],
        "output": [StrOptions({"coefficients", "magnitude", "energy"})],
        "pool": ["array-like"],
        "power": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        *,
        size: Size | None = _PAPER_SIZE,
        levels: Sequence[int] = _PAPER_LEVELS,
        pyramid: str = "9-7",
        directional: str = "pkva",
        scales: Sequence[int] | str = "auto",
        output: str = "coefficients",
        pool: Size = (8, 8),
        power: float = 1.0,
        contexts: Sequence[float] = (1.0,),
        center_crop: float = 1.0,
        normalize: bool = True,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.size = size
        self.levels = levels
        self.pyramid = pyramid
        self.directional = directional
        self.scales = scales
        self.output = output
        self.pool = pool
        self.power = power
        self.contexts = contexts
        self.center_crop = center_crop
        self.normalize = normalize
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _prepare(self) -> None:
        super()._prepare()
        levels = check_levels(self.levels)
        # Only the default size moves to fit the levels. Any other has to fit as it is.
        if self.size is not None and self.size_ == _PAPER_SIZE:
            self.size_ = nearest_size(self.size_, levels, self.directional)
        check_splittable(self.size_, levels, self.directional)
        check_size(self.pool, "pool")
        available = range(len(levels) + 1)
        auto = available[:2] if levels == _PAPER_LEVELS else available
        named = {"all": available, "bands": available[1:], "auto": auto}
        scales = named[self.scales] if isinstance(self.scales, str) else self.scales
        if len(scales) == 0 or not all(
            isinstance(scale, Integral) and scale in available for scale in scales
        ):
            raise ValueError(
                f"With levels={levels}, scales must list integers from 0 (the lowpass) "
                f"to {len(levels)} (the finest bands); got {self.scales!r}."
            )
        self._scales = sorted(set(scales))

    def _chunk_length(self) -> int:
        # The finest bands need many arrays of the full size, which should stay cached.
        length = super()._chunk_length()
        if len(self.levels) in self._scales:
            return max(min(_CHUNK_PIXELS // math.prod(self.size_), length), 1)
        return length

    def extract(self, grey: Array) -> Array:
        bands = analyze(grey, self.levels, self.pyramid, self.directional, self._scales)
        return join_bands(
            [
                self._summarize(band, scale)
                for scale in self._scales
                for band in bands[scale]
            ]
        )

    def _summarize(self, band: Array, scale: int) -> Array:
        if self.output != "energy":
            signed = self.output == "coefficients" or scale == 0
            return band if signed else np.abs(band) ** float(self.power)
        cells = self._output_shape(band.shape[1:])
        # Cells never straddle two images, so the stack shrinks as one tall image.
        tall = (band**2 if scale else band).reshape(-1, band.shape[2])
        means = resize(tall, (len(band) * cells[0], cells[1])).reshape(-1, *cells)
        return means ** float(self.power / 2) if scale else means

    def _output_shape(self, shape: Size) -> Size:
        if self.output != "energy":
            return shape
        return min(shape[0], self.pool[0]), min(shape[1], self.pool[1])

    def feature_names(self) -> Iterator[str]:
        shapes = band_shapes(self.size_, self.levels)
        for context, scale in product(range(len(self.contexts)), self._scales):
            part = f"context{context}_" if len(self.contexts) > 1 else ""
            for band, shape in enumerate(shapes[scale]):
                prefix = f"{part}scale{scale}_band{band}"
                yield from position_names(prefix, self._output_shape(shape))
