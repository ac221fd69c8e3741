"""The camera that took a picture, for positions and for angles about its axes."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Camera"]

# The lengths that OpenCV's distortion models have.
_N_COEFFICIENTS = (4, 5, 8, 12, 14)
# A lens's axis meets the frame within this share of each side from its middle. With a
# matrix made for 1280 x 720 and a frame of 1920 x 1080, it would be 0.17.
_MAX_OFF_CENTER = 0.15
# A narrower field of view, in degrees, is taken for one given in radians.
_MIN_FOV = math.pi


class Camera:
    """A camera, from its field of view or from OpenCV's calibration.

    Given one, :class:`~skpose.head.HeadPoseEstimator` and
    :class:`~skpose.video.PoseTracker` add each head's position, and give angles about
    the camera's axes. See :ref:`camera`.

    Parameters
    ----------
    fov : float, default=None
        Degrees across the width of the frame, above 3.14 and below 180. It suits frames
        of any size. For a longer lens, give ``matrix``.
    matrix : array-like of shape (3, 3), default=None
        Instead of ``fov``: the camera matrix from ``cv2.calibrateCamera``, for frames
        of the size that was calibrated.
    distortion : array-like, default=None
        With ``matrix``: the 4, 5, 8, 12 or 14 distortion coefficients of the same
        calibration. Those of ``cv2.fisheye`` mean something else, and do not fit here.

    Examples
    --------
    >>> from skpose import Camera
    >>> Camera(90).matrix_for((480, 640)).round(1)
    array([[320. ,   0. , 319.5],
           [  0. , 320. , 239.5],
           [  0. ,   0. ,   1. ]])
    """

    def __init__(
        self,
        fov: float | None = None,
        *,
        matrix: ArrayLike | None = None,
        distortion: ArrayLike | None = None,
    ) -> None:
        if (fov is None) == (matrix is None):
            raise ValueError(
                "Give either fov, as in Camera(70), or a calibration, as in "
                "Camera(matrix=matrix, distortion=distortion)."
            )
        if fov is not None and not (isinstance(fov, Real) and _MIN_FOV < fov < 180):
            raise ValueError(
                "fov must be the degrees, not radians, across the frame's width: above "
                f"3.14 and below 180, such as 70; got {fov!r}. A calibration is passed "
                "as matrix=."
            )
        if distortion is not None and matrix is None:
            raise ValueError("distortion needs the matrix of the same calibration.")
        self.fov = fov
        self.matrix = None if matrix is None else _check_matrix(matrix)
        self.distortion = None if distortion is None else _check_distortion(distortion)

    def matrix_for(self, size: tuple[int, ...]) -> NDArray[np.float64]:
        """Return the camera matrix for frames of a size, if the camera fits them.

        Parameters
        ----------
        size : (height, width)
            The size of a frame. Its channels may follow.

        Returns
        -------
        matrix : ndarray of shape (3, 3)
            As in OpenCV, where the middle of the first pixel is (0, 0).
        """
        height, width = size[:2]
        x, y = (width - 1) / 2, (height - 1) / 2
        if self.matrix is None:
            assert self.fov is not None
            focal = width / 2 / math.tan(math.radians(self.fov) / 2)
            return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])
        axis_x, axis_y = self.matrix[:2, 2].tolist()
        if max(abs(axis_x - x) / width, abs(axis_y - y) / height) > _MAX_OFF_CENTER:
            raise ValueError(
                f"The camera matrix is for frames about {2 * axis_x:.0f} pixels wide "
                f"and {2 * axis_y:.0f} high, but this one is {width} by {height}. Use "
                "frames of the calibrated size, scale the matrix's first two rows as "
                "the frames were scaled, or give Camera(fov)."
            )
        return self.matrix

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in self._given().items())
        return f"Camera({', '.join(given)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._given() == other._given()

    def __hash__(self) -> int:
        return hash(self.fov)

    def _given(self) -> dict[str, Any]:
        values = vars(self).items()
        return {name: np.asarray(v).tolist() for name, v in values if v is not None}


def _check_matrix(matrix: ArrayLike) -> NDArray[np.float64]:
    array = np.array(matrix, np.float64)
    if (
        array.shape != (3, 3)
        or not np.isfinite(array).all()
        or min(array[0, 0], array[1, 1]) <= 0
        or [array[0, 1], array[1, 0], *array[2]] != [0, 0, 0, 0, 1]
    ):
        raise ValueError(
            "matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels, with "
            f"positive fx and fy, as from cv2.calibrateCamera; got {array.tolist()}."
        )
    return array


def _check_distortion(distortion: ArrayLike) -> NDArray[np.float64]:
    array = np.array(distortion, np.float64).ravel()
    if len(array) not in _N_COEFFICIENTS or not np.isfinite(array).all():
        raise ValueError(
            "distortion must be 4, 5, 8, 12 or 14 finite coefficients, as "
            f"cv2.calibrateCamera gives them; got {array.tolist()}."
        )
    return array
