"""Wavelet coefficients as features."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from numbers import Integral, Real

import cv2
import numpy as np
import pywt
from scipy.sparse import csr_array, eye_array, vstack

from skpose._utils._sklearn import Interval, StrOptions
from skpose._utils._typing import Array, Size
from skpose.contourlet._banded import Banded, filter_matrix
from skpose.features._base import ImageFeatures, join_bands, position_names

_BANDS = ("approximation", "horizontal", "vertical", "diagonal")
# The contourlet paper does not give its comparator's width, so this is skpose's choice.
_BILATERAL_SIGMA_PIXELS = 2.0


class WaveletFeatures(ImageFeatures):
    """The coarsest bands of a separable wavelet transform, with periodic borders.

    With ``bilateral`` set and :class:`~skpose.embedding.IsoProjection` after it, this
    is the method that the contourlet paper compares itself with.

    Parameters
    ----------
    size : (height, width) or None, default=(120, 90)
        Size to which images are resized. None keeps their size.
    wavelet : str, default="bior4.4"
        Any discrete wavelet of PyWavelets.
    level : int, default=2
        Number of steps, each of which halves the size.
    details : bool, default=True
        Keep the three detail bands of the last step beside the approximation.
    bilateral : float, default=None
        First smooth with a bilateral filter, which spares edges higher than this
        many standard deviations of the image. 0.5 is a good start.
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
    S. G. Mallat, "A theory for multiresolution signal decomposition: the wavelet
    representation", TPAMI 11(7), 1989.

    M. Tofighi, H. Kalbkhani, M. G. Shayesteh and M. Ghasemzadeh, "Robust head pose
    estimation using contourlet transform", arXiv:1204.5431, 2012.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.features import WaveletFeatures
    >>> images = np.random.default_rng(0).random((2, 128, 128))
    >>> WaveletFeatures(details=False, bilateral=0.5).fit_transform(images).shape
    (2, 690)
    """

    _parameter_constraints = {
        **ImageFeatures._parameter_constraints,
        "wavelet": [StrOptions(set(pywt.wavelist(kind="discrete")))],
        "level": [Interval(Integral, 1, 30, closed="both")],
        "details": ["boolean"],
        "bilateral": [Interval(Real, 0, None, closed="neither"), None],
    }

    def __init__(
        self,
        *,
        size: Size | None = (120, 90),
        wavelet: str = "bior4.4",
        level: int = 2,
        details: bool = True,
        bilateral: float | None = None,
        center_crop: float = 1.0,
        normalize: bool = True,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.size = size
        self.wavelet = wavelet
        self.level = level
        self.details = details
        self.bilateral = bilateral
        self.center_crop = center_crop
        self.normalize = normalize
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def extract(self, grey: Array) -> Array:
        if self.bilateral is not None:
            for image in grey:
                edge = self.bilateral * float(image.std())
                image[:] = cv2.bilateralFilter(
                    image.astype(np.float32), -1, edge, _BILATERAL_SIGMA_PIXELS
                )
        rows, columns = (
            _analysis(side, self.wavelet, self.level, bool(self.details))
            for side in grey.shape[1:]
        )
        bands = columns.along_rows(rows.down_columns(grey))
        if not self.details:
            return join_bands([bands])
        halves = np.split(bands, 2, axis=2)
        return join_bands([band for own in halves for band in np.split(own, 2, axis=1)])

    def feature_names(self) -> Iterator[str]:
        shape = tuple(-(-side // 2**self.level) for side in self.size_)
        for band in _BANDS if self.details else _BANDS[:1]:
            yield from position_names(band, shape)


@lru_cache(maxsize=64)
def _analysis(length: int, wavelet: str, level: int, details: bool) -> Banded:
    """Join the steps along one axis, which are linear: the lowpass rows, then the high.

    Each is PyWavelets' ``dwt`` with the mode "periodization".
    """
    low, high = (np.array(taps[::-1]) for taps in pywt.Wavelet(wavelet).filter_bank[:2])
    matrix = eye_array(length, format="csr")
    for filters in [[low]] * (level - details) + [[low, high]] * details:
        if (length := matrix.shape[0]) % 2:  # an odd side repeats its last pixel
            matrix = matrix[[*range(length), length - 1]]
        first = np.arange(0, length, 2) + 1 - len(low) // 2
        steps = [filter_matrix(taps, first, matrix.shape[0]) for taps in filters]
        matrix = csr_array(vstack(steps)) @ matrix
    return Banded(matrix)
